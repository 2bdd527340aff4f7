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
#include "restride/cpu/mover_cache.h"
#include "restride/cpu/operation.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/shuffle.h"
#include "restride/cpu/stores.h"
#include "restride/cpu/stream.h"
#include "restride/cpu/tiling.h"
#include "restride/cpu/walk.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {
namespace {

// A stream of this length that is copied at an even pace is best left to the
// hardware's prefetch, which ours would crowd out.
constexpr int64_t kLongStreamBytes = 32 << 10;

// A run of results this long is streamed as it is computed, with no stage.
constexpr int64_t kLongRunBytes = 1024;

// What a call of a row function takes between two turns of the prefetches.
constexpr int64_t kBytesPerReport = 2048;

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

class CopyProgram : public BlockProgram {
 public:
  CopyProgram(Space<1>& space, const BlockShape& shape)
      : space_(space),
        writer_(space.Writer(shape, space.BlockLoops(shape, 1))) {
    Prefetch(0, writer_.lines());
    if (writer_.unstaged() && SourceStream() >= kLongStreamBytes) return;
    source_lines_ = space.SourceLines(shape, 1);
    Prefetch(1, source_lines_);
  }

  void Run(Addresses at, Fetches& fetches) override {
    writer_.Write(at[0], at[1], space_.worker.scratch.result.bytes, space_.seam,
                  fetches);
  }

 private:
  // The bytes of the source that lie in the destination's order with no gap.
  int64_t SourceStream() const {
    int64_t bytes = space_.operation.from_width;
    for (size_t i = 0;
         i < space_.extents.size() && space_.strides[1][i] == bytes; ++i)
      bytes *= space_.extents[i];
    return bytes;
  }

  Space<1>& space_;
  const BlockWriter writer_;
  BlockLines source_lines_;
};

template <int N>
class ComputeProgram : public BlockProgram {
 public:
  ComputeProgram(Space<N>& space, const BlockShape& shape)
      : space_(space),
        operation_(space.operation),
        per_report_(kBytesPerReport /
                    std::max(operation_.to_width, operation_.from_width)) {
    const Loops out =
        FromStage(space.BlockLoops(shape, 0), operation_.to_width);
    points_ = NumIterations(out);
    const bool overlaps = shape.overlap.follows || shape.overlap.halo_bytes > 0;
    unstaged_ = IsDense(out, operation_.to_width) && !overlaps &&
                (!space.worker.stream ||
                 points_ * operation_.to_width >= kLongRunBytes);
    if (!unstaged_ || space.worker.prefetch) {
      writer_.emplace(space.Writer(shape, out));
      Prefetch(0, writer_->lines());
    }
    for (int s = 0; s < N; ++s) {
      source_lines_[s] = space.SourceLines(shape, s + 1);
      Prefetch(s + 1, source_lines_[s]);
      const Loops in =
          ToStage(space.BlockLoops(shape, s + 1), operation_.from_width);
      if (IsDense(in, operation_.from_width)) continue;
      readers_[s] =
          FindMover(in, operation_.from_width, Gaps::kOurs, shape.uses,
                    absl::MakeSpan(space.worker.scratch.spare));
    }
  }

  void Run(Addresses at, Fetches& fetches) override {
    Pointers<N> dense = {at[0]};
    for (int s = 0; s < N; ++s) dense[s + 1] = Staged(s, at, fetches);
    if (unstaged_ && !space_.worker.stream)
      return Compute(dense, points_, Stores::kCached, fetches);
    // Widths are powers of two.
    const auto address = reinterpret_cast<uintptr_t>(at[0]);
    if (unstaged_ && (address & (operation_.to_width - 1)) == 0)
      return StreamRun(dense, fetches);

    std::byte* const result = dense[0] = space_.worker.scratch.result.bytes;
    Compute(dense, points_, Stores::kCached, fetches);
    // The result is in the destination's order, and so needs no further stage.
    writer_->Write(at[0], result, nullptr, space_.seam, fetches);
  }

 private:
  // Returns where the block of a source lies dense.
  std::byte* Staged(int s, Addresses at, Fetches& fetches) {
    if (!readers_[s]) return at[s + 1];
    std::byte* const stage = space_.worker.scratch.sources[s].bytes;
    // A broadcast source is staged once, unless it is also being written.
    const std::pair<const void*, const std::byte*> wanted = {this, at[s + 1]};
    if (space_.staged[s] != wanted || at[s + 1] == at[0])
      readers_[s]->Run(stage, at[s + 1], fetches);
    space_.staged[s] = wanted;
    return stage;
  }

  // Computes `count` elements, and moves `at` past them.
  void Compute(Pointers<N>& at, int64_t count, Stores stores,
               Fetches& fetches) {
    const bool streams = stores == Stores::kStreamed;
    const int64_t work = N * operation_.from_width + 2 * operation_.to_width;
    while (count > 0) {
      const int64_t part = streams || fetches.wants_reports()
                               ? std::min(count, per_report_)
                               : count;
      if (streams) {
        fetches.ReportStreamed(part * operation_.to_width / kLineBytes);
      } else {
        fetches.Report(part * work / kLineBytes);
      }
      space_.ok &= operation_.Apply<N>(at, part, stores);
      at[0] += part * operation_.to_width;
      for (int s = 1; s <= N; ++s) at[s] += part * operation_.from_width;
      count -= part;
    }
  }

  // An end of the run with a partial line goes through the stage, with a whole
  // line beside it, so that the seam can join it to the next run.
  void StreamRun(Pointers<N>& at, Fetches& fetches) {
    const auto width = static_cast<uint32_t>(operation_.to_width);
    const uint32_t head = -reinterpret_cast<uintptr_t>(at[0]) % kLineBytes;
    const uint32_t tail = (points_ * width - head) % kLineBytes;
    const auto with_a_line = [&](uint32_t bytes) -> int64_t {
      return bytes == 0 ? 0 : (bytes + uint32_t{kLineBytes}) / width;
    };
    const int64_t first = with_a_line(head);
    const int64_t last = with_a_line(tail);
    StreamEnd(at, first, fetches);
    Compute(at, points_ - first - last, Stores::kStreamed, fetches);
    StreamEnd(at, last, fetches);
  }

  void StreamEnd(Pointers<N>& at, int64_t count, Fetches& fetches) {
    if (count == 0) return;
    std::byte* const stage = space_.worker.scratch.result.bytes;
    std::byte* const to = std::exchange(at[0], stage);
    Compute(at, count, Stores::kCached, fetches);
    ends_.Stream(to, stage, at[0] - stage, space_.seam, fetches);
    at[0] = to + (at[0] - stage);
  }

  Space<N>& space_;
  const Operation& operation_;
  const int64_t per_report_;  // Elements.
  int64_t points_;
  bool unstaged_;  // The results are one run, computed where it lies.

  std::array<BlockLines, N> source_lines_;
  std::array<SharedMover, N> readers_;  // Unless dense where it lies.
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
