#include "restride/cpu/compute_program.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>

#include "restride/cpu/block_io.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/footprint.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/machine.h"
#include "restride/cpu/nest_space.h"
#include "restride/cpu/operation.h"
#include "restride/cpu/row_loops.h"
#include "restride/cpu/rows.h"
#include "restride/cpu/stream.h"
#include "restride/cpu/tiling.h"
#include "restride/cpu/walk.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {
namespace {

// A run of results this long is streamed as it is computed, with no stage.
constexpr int64_t kLongRunBytes = 1024;

// How an operand lies along some loops.
enum class Lie { kScattered, kDense, kStill };

// `loops` have dense destinations.
Lie LieOfSource(LoopSpan loops) {
  if (std::all_of(loops.begin(), loops.end(),
                  [](const Loop& loop) { return loop.from[0] == loop.to; }))
    return Lie::kDense;
  return std::all_of(loops.begin(), loops.end(),
                     [](const Loop& loop) { return loop.from[0] == 0; })
             ? Lie::kStill
             : Lie::kScattered;
}

// Computes on rows. An operand that lacks them goes through a stage.
template <int N>
class ComputeProgram : public BlockProgram {
 public:
  ComputeProgram(Space<N>& space, const BlockShape& shape)
      : space_(space), operation_(space.operation) {
    Block block;
    for (int i = 0; i <= N; ++i) block[i] = space.BlockLoops(shape, i);
    ChooseOrder(block, shape);
    const Loops out = FromStage(block[0], operation_.to_width);
    const bool streams = space.worker.stream;
    const bool overlaps = shape.overlap.follows || shape.overlap.halo_bytes > 0;
    one_run_ =
        IsDense(out, operation_.to_width) && !overlaps &&
        (!streams || NumIterations(out) * operation_.to_width >= kLongRunBytes);
    const size_t row_rank = streams && one_run_ ? out.size() : RowRank(out);

    plan::Nest<N> nest;
    for (const Loop& loop : out) nest.Push({loop.extent, loop.to, {}});
    bool repeats = N == 1;
    for (int s = 0; s < N; ++s) {
      const bool followed = ThisMachine().slow_reads && one_run_ &&
                            space.IsLongStream(shape, s + 1);
      if (!followed) source_lines_[s] = space.SourceLines(shape, s + 1);
      Prefetch(s + 1, source_lines_[s]);
      const Loops in = ToStage(block[s + 1], operation_.from_width);
      // One that is staged once for many blocks need not cut the rows short.
      const bool stays =
          space.Stays(shape, s + 1) &&
          NumIterations(LoopSpan(in).first(row_rank)) * operation_.from_width <
              kWideRowBytes;
      const Lie lie =
          LieOfSource(LoopSpan(in).first(stays ? in.size() : row_rank));
      if (lie == Lie::kScattered ||
          (lie == Lie::kStill && std::exchange(repeats, true))) {
        readers_[s].emplace(space, s, in, shape.uses);
      }
      for (size_t i = 0; i < in.size(); ++i)
        nest.axes[i].from[s] = readers_[s] ? in[i].to : in[i].from[0];
    }

    if (!overlaps &&
        IsDense(LoopSpan(out).first(row_rank), operation_.to_width))
      direct_.emplace(operation_, Merged(nest));
    if (streams && !one_run_ && direct_ && !direct_->FillsLines())
      direct_.reset();
    if (!direct_ || space.worker.prefetch || streams) {
      for (size_t i = 0; i < out.size(); ++i) nest.axes[i].to = out[i].from[0];
      to_stage_.emplace(operation_, Merged(nest));
      writer_.emplace(space.Writer(shape, out));
      Prefetch(0, writer_->lines());
    }
  }

  void Run(Addresses at, Fetches& fetches) override {
    Pointers<N> rows = {at[0]};
    for (int s = 0; s < N; ++s) {
      rows[s + 1] = readers_[s] ? readers_[s]->Read(at[s + 1], at[0], fetches)
                                : at[s + 1];
    }
    if (direct_) {
      if (!space_.worker.stream)
        return Compute(*direct_, rows, Stores::kCached, fetches);
      // Widths are powers of two.
      const auto address = reinterpret_cast<uintptr_t>(at[0]);
      if (one_run_ && (address & (operation_.to_width - 1)) == 0)
        return StreamRun(rows, fetches);
      if (address % kLineBytes == 0)
        return Compute(*direct_, rows, Stores::kStreamed, fetches);
    }
    // Results in the destination's order need no further stage.
    rows[0] = writer_->Stage(fetches);
    if (lead_ >= 0) {
      rows[0] = space_.worker.scratch.sources[lead_].bytes;
      space_.staged[lead_] = {};
    }
    Compute(*to_stage_, rows, Stores::kCached, fetches);
    writer_->Write(at[0], rows[0], space_.seam, fetches);
  }

 private:
  // The copy from each operand to the destination.
  using Block = std::array<Loops, N + 1>;

  // How an operand lies along the rows of a block.
  Lie LieOf(const Loops& loops, int64_t width) const {
    return LieOfSource(LoopSpan(ToStage(loops, width)).first(RowRank(loops)));
  }

  // The bytes of each point that have to be put in another order.
  int64_t BytesReordered(const Block& block, const BlockShape& shape) const {
    int64_t bytes = 0;
    for (int i = 0; i <= N; ++i) {
      const int64_t width = space_.accesses[i].unit;
      if (LieOf(block[i], width) == Lie::kScattered && !space_.Stays(shape, i))
        bytes += width;
    }
    return bytes;
  }

  // Turns the loops to the order of a transposed source, if it is less work to
  // transpose the results. They then take that source's stage.
  void ChooseOrder(Block& block, const BlockShape& shape) {
    for (int s = 0; s < N; ++s) {
      const Loops& source = block[s + 1];
      if (!Transposes(source) || space_.Stays(shape, s + 1)) continue;
      PerLoop order(source.size());
      std::iota(order.begin(), order.end(), 0);
      std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
        return std::pair(Nearness(source[a].from[0]), a) <
               std::pair(Nearness(source[b].from[0]), b);
      });
      Block turned;
      for (int i = 0; i <= N; ++i) {
        for (const int64_t loop : order) turned[i].push_back(block[i][loop]);
      }
      if (LieOf(turned[s + 1], operation_.from_width) == Lie::kDense &&
          BytesReordered(turned, shape) < BytesReordered(block, shape)) {
        block = std::move(turned);
        lead_ = s;
        return;
      }
    }
  }

  static plan::Nest<N> Merged(plan::Nest<N> nest) {
    plan::MergeNeighbours(nest);
    return nest;
  }

  // The fewest loops that make a long row, or else all of them.
  size_t RowRank(LoopSpan loops) const {
    int64_t bytes = std::max(operation_.to_width, operation_.row_width());
    size_t rank = 0;
    for (; rank < loops.size() && bytes < kLongRowBytes; ++rank)
      bytes *= loops[rank].extent;
    return rank;
  }

  void Compute(RowLoops<N>& loops, const Pointers<N>& at, Stores stores,
               Fetches& fetches) {
    space_.ok &= loops.Run(at, stores, fetches);
  }

  // An end of the run with a partial line goes through the stage, with a whole
  // line beside it, so that the seam can join it to the next run.
  void StreamRun(const Pointers<N>& at, Fetches& fetches) {
    const plan::Axis<N>& run = direct_->row();
    const auto width = static_cast<uint32_t>(operation_.to_width);
    const uint32_t head = -reinterpret_cast<uintptr_t>(at[0]) % kLineBytes;
    const uint32_t tail = (run.extent * width - head) % kLineBytes;
    const auto with_a_line = [&](uint32_t bytes) -> int64_t {
      return bytes == 0 ? 0 : (bytes + uint32_t{kLineBytes}) / width;
    };
    const int64_t first = with_a_line(head);
    const int64_t last = with_a_line(tail);
    if (first > 0) StreamEnd(at, first, fetches);
    space_.ok &=
        direct_->RunRow(Moved(at, run, first), run.extent - first - last,
                        Stores::kStreamed, fetches);
    if (last > 0) StreamEnd(Moved(at, run, run.extent - last), last, fetches);
  }

  void StreamEnd(Pointers<N> at, int64_t count, Fetches& fetches) {
    std::byte* const stage = writer_->Stage(fetches);
    std::byte* const to = std::exchange(at[0], stage);
    space_.ok &= direct_->RunRow(at, count, Stores::kCached, fetches);
    ends_.Stream(to, stage, count * operation_.to_width, space_.seam, fetches);
  }

  Space<N>& space_;
  const Operation& operation_;
  int lead_ = -1;  // The source whose order the rows have, if any.
  bool one_run_;   // Of results. If they are streamed, it is one row too.
  std::optional<RowLoops<N>>
      direct_;  // If they can be computed where they lie.
  std::optional<RowLoops<N>> to_stage_;

  std::array<BlockLines, N> source_lines_;
  std::array<std::optional<Reader<N>>, N> readers_;
  std::optional<BlockWriter> writer_;
  RunStreamer ends_;
};

}  // namespace

template <int N>
std::unique_ptr<BlockProgram> MakeComputeProgram(Space<N>& space,
                                                 const BlockShape& shape) {
  return std::make_unique<ComputeProgram<N>>(space, shape);
}

template std::unique_ptr<BlockProgram> MakeComputeProgram(Space<1>&,
                                                          const BlockShape&);
template std::unique_ptr<BlockProgram> MakeComputeProgram(Space<2>&,
                                                          const BlockShape&);

}  // namespace restride::cpu
