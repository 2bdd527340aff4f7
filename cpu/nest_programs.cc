#include "restride/cpu/nest_programs.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "absl/types/span.h"
#include "restride/cpu/block_io.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/machine.h"
#include "restride/cpu/mover_cache.h"
#include "restride/cpu/operation.h"
#include "restride/cpu/row_loops.h"
#include "restride/cpu/rows.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/shuffle.h"
#include "restride/cpu/stream.h"
#include "restride/cpu/tiling.h"
#include "restride/cpu/walk.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {
namespace {

// A stream of this length that is copied at an even pace is best left to the
// hardware's prefetch, which ours into L2 would crowd out.
constexpr int64_t kLongStreamBytes = 32 << 10;

// A run of results this long is streamed as it is computed, with no stage.
constexpr int64_t kLongRunBytes = 1024;

// From this length on, starting a row costs next to nothing.
constexpr int64_t kWideRowBytes = 256;

// Where nothing is staged, a block in cache may as well be this large, if that
// leaves a task enough of them.
constexpr int64_t kUnstagedBlockBytes = 64 << 10;
constexpr int64_t kBlocksPerTask = 8;
// Slow reads pause between two blocks, so a long row is cut into few.
constexpr int64_t kLongRowBlockBytes = 16 << 10;

// What the programs of one walk share. Operands count from the destination.
template <int N>
struct Space {
  Space(const plan::Nest<N>& nest, const Operation& operation,
        const Worker& worker, bool one_place)
      : operation(operation), worker(worker), one_place(one_place) {
    for (int i = 0; i < nest.rank; ++i) {
      extents.push_back(nest.axes[i].extent);
      strides[0].push_back(nest.axes[i].to);
      for (int s = 0; s < N; ++s)
        strides[s + 1].push_back(nest.axes[i].from[s]);
    }
    accesses[0] = {nest.to, strides[0], operation.to_width, /*written=*/true};
    for (int s = 0; s < N; ++s) {
      accesses[s + 1] = {nest.from[s], strides[s + 1], operation.from_width,
                         /*written=*/false};
    }
  }
  Space(const Space&) = delete;
  Space& operator=(const Space&) = delete;

  // The copy of one block from an operand to the destination.
  Loops BlockLoops(const BlockShape& shape, int operand) const {
    Loops loops;
    for (size_t i = 0; i < extents.size(); ++i) {
      if (shape.lengths[i] > 1)
        loops.push_back(
            {shape.lengths[i], strides[0][i], {strides[operand][i]}});
    }
    return loops;
  }

  BlockLines SourceLines(const BlockShape& shape, int operand) const {
    const Access& access = accesses[operand];
    if (!worker.prefetch ||
        (one_place && access.Bytes(extents) < kResidentBytes))
      return {};
    return LinesToFetch(BlockLoops(shape, operand), access.unit,
                        shape.Step(access.strides), worker);
  }

  // Whether the blocks read a source in the destination's order, with no gap
  // for a long way.
  bool IsLongStream(const BlockShape& shape, int operand) const {
    int64_t bytes = operation.from_width;
    for (size_t i = 0; i < extents.size() && strides[operand][i] == bytes; ++i)
      bytes *= extents[i];
    return bytes >= kLongStreamBytes && !Stays(shape, operand);
  }

  // Whether the next block has the same part of an operand.
  bool Stays(const BlockShape& shape, int operand) const {
    return shape.next_along >= 0 && shape.Step(strides[operand]) == 0;
  }

  BlockWriter Writer(const BlockShape& shape, LoopSpan loops) const {
    return {loops, operation.to_width, shape.Step(strides[0]), shape, worker};
  }

  const Operation& operation;
  const Worker& worker;
  const bool one_place;
  PerLoop extents;
  std::array<PerLoop, N + 1> strides;
  std::array<Access, N + 1> accesses;

  bool ok = true;
  // What is in each source's stage: by which program, and from where.
  std::array<std::pair<const void*, const std::byte*>, N> staged = {};
  Seam seam = {};
};

// Puts the blocks of source `s` in the destination's order, in its stage.
template <int N>
class Reader {
 public:
  Reader(Space<N>& space, int s, const BlockShape& shape)
      : stage_(space.worker.scratch.sources[s].bytes),
        staged_(space.staged[s]),
        mover_(FindMover(
            ToStage(space.BlockLoops(shape, s + 1), space.operation.from_width),
            space.operation.from_width, Gaps::kOurs, shape.uses,
            absl::MakeSpan(space.worker.scratch.spare))) {}

  // A broadcast source is staged once, unless it is also being written.
  std::byte* Read(const std::byte* from, const std::byte* to,
                  Fetches& fetches) {
    if (staged_.first != this || staged_.second != from || from == to)
      mover_->Run(stage_, from, fetches);
    staged_ = {this, from};
    return stage_;
  }

 private:
  std::byte* const stage_;
  std::pair<const void*, const std::byte*>& staged_;
  const SharedMover mover_;
};

class CopyProgram : public BlockProgram {
 public:
  CopyProgram(Space<1>& space, const BlockShape& shape)
      : space_(space),
        reader_(ReaderFor(space, shape)),
        writer_(space.Writer(shape, reader_
                                        ? FromStage(space.BlockLoops(shape, 1),
                                                    space.operation.to_width)
                                        : space.BlockLoops(shape, 1))) {
    Prefetch(0, writer_.lines());
    if (!reader_ && writer_.unstaged() && space.IsLongStream(shape, 1) &&
        ThisMachine().fetch_into == Level::kL2)
      return;
    source_lines_ = space.SourceLines(shape, 1);
    Prefetch(1, source_lines_);
  }

  void Run(Addresses at, Fetches& fetches) override {
    writer_.Write(at[0], reader_ ? reader_->Read(at[1], at[0], fetches) : at[1],
                  space_.seam, fetches);
  }

 private:
  // Only for a source that is repeated, and that the writer would have to put
  // in order each time.
  static std::optional<Reader<1>> ReaderFor(Space<1>& space,
                                            const BlockShape& shape) {
    if (!space.Stays(shape, 1)) return std::nullopt;
    const int64_t width = space.operation.from_width;
    const Loops loops = ToStage(space.BlockLoops(shape, 1), width);
    if (IsDense(loops, width)) return std::nullopt;
    // In cache, splats and runs of a line are as fast from where they lie.
    const Loop& row = loops[0];
    if (!space.worker.stream &&
        (row.from[0] == 0 ||
         (row.from[0] == width && row.extent * width >= kLineBytes)))
      return std::nullopt;
    return Reader<1>(space, 0, shape);
  }

  Space<1>& space_;
  std::optional<Reader<1>> reader_;
  const BlockWriter writer_;
  BlockLines source_lines_;
};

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
    const Loops out =
        FromStage(space.BlockLoops(shape, 0), operation_.to_width);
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
      const Loops in =
          ToStage(space.BlockLoops(shape, s + 1), operation_.from_width);
      // One that is staged once for many blocks need not cut the rows short.
      const bool stays =
          space.Stays(shape, s + 1) &&
          NumIterations(LoopSpan(in).first(row_rank)) * operation_.from_width <
              kWideRowBytes;
      const Lie lie =
          LieOfSource(LoopSpan(in).first(stays ? in.size() : row_rank));
      if (lie == Lie::kScattered ||
          (lie == Lie::kStill && std::exchange(repeats, true))) {
        readers_[s].emplace(space, s, shape);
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
    std::byte* const result = rows[0] = writer_->Stage(fetches);
    Compute(*to_stage_, rows, Stores::kCached, fetches);
    // The result is in the destination's order, and so needs no further stage.
    writer_->Write(at[0], result, space_.seam, fetches);
  }

 private:
  static plan::Nest<N> Merged(plan::Nest<N> nest) {
    plan::MergeNeighbours(nest);
    return nest;
  }

  // The fewest loops that make a long row, or else all of them.
  size_t RowRank(LoopSpan loops) const {
    int64_t bytes = std::max(operation_.to_width, operation_.from_width);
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
  bool one_run_;  // Of results. If they are streamed, it is one row too.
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
bool WalkNest(const plan::Nest<N>& nest, const Operation& operation,
              const Batch& batch, const Worker& worker, Share share) {
  Space<N> space(nest, operation, worker, batch.count == 1);
  BlockGoals goals = {std::max(operation.to_width, operation.from_width),
                      /*halos=*/true};
  // A stage has to stay in L1 while the other operands pass through.
  if (!operation.copies()) goals.near_bytes /= 2;
  if (HasRows(nest, operation, kWideRowBytes)) {
    if (ThisMachine().slow_reads && nest.rank > 0) {
      goals.far_bytes = std::clamp(nest.axes[0].extent * goals.point_bytes,
                                   goals.far_bytes, kLongRowBlockBytes);
    }
    goals.near_bytes =
        std::clamp(nest.NumElements() * goals.point_bytes /
                       CeilDiv(worker.tasks * kBlocksPerTask, batch.count),
                   goals.near_bytes, kUnstagedBlockBytes);
  }
  Walk(space.extents, space.accesses, goals, batch, worker, share,
       [&](const BlockShape& shape) -> std::unique_ptr<BlockProgram> {
         if constexpr (N == 1) {
           if (operation.copies())
             return std::make_unique<CopyProgram>(space, shape);
         }
         return std::make_unique<ComputeProgram<N>>(space, shape);
       });
  return space.ok;
}

template bool WalkNest(const plan::Nest<1>&, const Operation&, const Batch&,
                       const Worker&, Share);
template bool WalkNest(const plan::Nest<2>&, const Operation&, const Batch&,
                       const Worker&, Share);

}  // namespace restride::cpu
