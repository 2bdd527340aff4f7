// The operands of a copy, a cast or arithmetic, as the programs of its walk see
// them.

#ifndef RESTRIDE_CPU_NEST_SPACE_H_
#define RESTRIDE_CPU_NEST_SPACE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/types/span.h"
#include "restride/cpu/block_io.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/mover_cache.h"
#include "restride/cpu/operation.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/shuffle.h"
#include "restride/cpu/stream.h"
#include "restride/cpu/tiling.h"
#include "restride/cpu/walk.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {

// A stream of this length that is copied at an even pace is best left to the
// hardware's prefetch, which ours into L2 would crowd out.
inline constexpr int64_t kLongStreamBytes = 32 << 10;

// From this length on, starting a row costs next to nothing.
inline constexpr int64_t kWideRowBytes = 256;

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

// Puts the blocks of source `s` in its stage, by `loops` that lead there.
template <int N>
class Reader {
 public:
  Reader(Space<N>& space, int s, LoopSpan loops, int64_t uses)
      : stage_(space.worker.scratch.sources[s].bytes),
        staged_(space.staged[s]),
        mover_(FindMover(loops, space.operation.from_width, Gaps::kOurs, uses,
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

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_NEST_SPACE_H_
