#include "restride/cpu/elementwise.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "restride/cpu/block_writer.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/mover.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/shuffle.h"
#include "restride/cpu/stream.h"
#include "restride/cpu/tiling.h"
#include "restride/kernels/data_errors.h"
#include "restride/kernels/plan/nest.h"
#include "restride/shape/status.h"

namespace restride::cpu {
namespace {

// Prefetches run this far ahead of the work, to cover the latency of memory.
constexpr int64_t kLookaheadBytes = 8 << 10;
constexpr int64_t kMaxLookaheadBlocks = 31;

// From this length on, a row repays a call of its own.
constexpr int64_t kLongRowBytes = 256;
constexpr int64_t kFewRows = 32;

template <int N>
bool Apply(const Operation& operation, const Pointers<N>& at, int64_t count) {
  if constexpr (N == 2) {
    return operation.binary(at.from[0], at.from[1], at.to, count);
  } else {
    operation.convert(at.from[0], at.to, count);
    return true;
  }
}

// A nest as the tiling wants it: by operand, the destination first.
template <int N>
struct Space {
  Space(const plan::Nest<N>& nest, const Operation& operation) {
    for (int i = 0; i < nest.rank; ++i) {
      extents.push_back(nest.axes[i].extent);
      strides[0].push_back(nest.axes[i].to);
      for (int s = 0; s < N; ++s)
        strides[s + 1].push_back(nest.axes[i].from[s]);
    }
    accesses[0] = {strides[0], operation.to_width, /*written=*/true};
    for (int s = 1; s <= N; ++s) {
      accesses[s] = {strides[s], operation.from_width, /*written=*/false};
    }
  }
  Space(const Space&) = delete;
  Space& operator=(const Space&) = delete;

  // The copy of one block from a source to the destination.
  Loops BlockLoops(const Region& region, int source) const {
    Loops loops;
    for (size_t i = 0; i < extents.size(); ++i) {
      if (region.block[i] == 1) continue;
      loops.push_back(
          {region.block[i], strides[0][i], {strides[source + 1][i]}});
    }
    return loops;
  }

  PerLoop extents;
  std::array<PerLoop, N + 1> strides;
  std::array<Access, N + 1> accesses;
};

bool IsDense(LoopSpan loops, int64_t width) {
  for (const Loop& loop : loops) {
    if (loop.to != width || loop.from[0] != width) return false;
    width *= loop.extent;
  }
  return true;
}

// Runs the blocks of one region.
template <int N>
class BlockProgram {
 public:
  BlockProgram(const Space<N>& space, const Region& region,
               const Operation& operation, const Worker& worker, int64_t uses)
      : operation_(operation), scratch_(worker.scratch) {
    Loops loops;
    for (int s = 0; s < N; ++s) {
      loops = space.BlockLoops(region, s);
      if (worker.prefetch)
        sources_[s].lines = ListSourceLines(loops, operation.from_width);
      if (operation.copies()) continue;
      const Loops staged = ToStage(loops, operation.from_width);
      if (IsDense(staged, operation.from_width)) continue;
      sources_[s].mover.emplace(staged, operation.from_width, Gaps::kOurs,
                                uses);
    }
    points_ = NumIterations(loops);
    if (!operation.copies()) {
      loops = FromStage(loops, operation.to_width);
      if (!worker.stream && IsDense(loops, operation.to_width)) return;
    }
    writer_.emplace(loops, operation.to_width, worker, uses);
  }

  int64_t points() const { return points_; }

  void Foresee(const Pointers<N>& at, Lookahead& lookahead) {
    for (int s = 0; s < N; ++s) {
      Source& source = sources_[s];
      if (at.from[s] != source.foreseen)
        lookahead.Add(at.from[s], source.lines);
      source.foreseen = at.from[s];
    }
    if (writer_) writer_->Foresee(at.to, lookahead);
  }

  bool Run(const Pointers<N>& at, Lookahead& lookahead) {
    if (operation_.copies()) {
      writer_->Write(at.to, at.from[0], lookahead.Take());
      return true;
    }
    Pointers<N> dense = at;
    for (int s = 0; s < N; ++s) {
      Source& source = sources_[s];
      if (!source.mover) continue;
      std::byte* const stage = scratch_.sources[s].bytes;
      dense.from[s] = stage;
      // A broadcast source is staged once, unless it is also being written.
      if (at.from[s] == source.staged && at.from[s] != at.to) continue;
      source.mover->Run(stage, at.from[s]);
      source.staged = at.from[s];
    }
    if (!writer_) {
      Prefetch(lookahead.Take());
      return Apply(operation_, dense, points_);
    }
    dense.to = scratch_.result.bytes;
    const bool ok = Apply(operation_, dense, points_);
    writer_->Write(at.to, dense.to, lookahead.Take());
    return ok;
  }

 private:
  struct Source {
    std::optional<Mover> mover;  // Unless it is dense where it lies.
    std::vector<int64_t> lines;
    const std::byte* foreseen = nullptr;
    const std::byte* staged = nullptr;
  };

  const Operation& operation_;
  Scratch& scratch_;
  int64_t points_;
  std::array<Source, N> sources_;
  std::optional<BlockWriter> writer_;  // Unless results are computed in place.
};

// A range of the blocks of a region, counted through all places of a batch.
template <int N>
class BlockSequence {
 public:
  BlockSequence(const Space<N>& space, const Region& region,
                const Batch<N>& batch, Range range)
      : space_(space),
        batch_(batch),
        cursor_(region, range.begin % region.NumBlocks()),
        place_(range.begin / region.NumBlocks()),
        remaining_(range.size()) {}

  bool Next(Pointers<N>& at) {
    while (remaining_-- > 0) {
      if (!located_) present_ = batch_.locate(place_, first_);
      if (present_) {
        at.to = first_.to + cursor_.Offset(space_.strides[0].data());
        for (int s = 0; s < N; ++s) {
          at.from[s] =
              first_.from[s] + cursor_.Offset(space_.strides[s + 1].data());
        }
      }
      located_ = cursor_.Next();
      if (!located_) ++place_;
      if (present_) return true;
    }
    return false;
  }

 private:
  const Space<N>& space_;
  const Batch<N>& batch_;
  BlockCursor cursor_;
  int64_t place_;
  int64_t remaining_;
  bool located_ = false;
  bool present_ = false;
  Pointers<N> first_ = {};
};

template <int N>
bool RunBlocks(BlockProgram<N>& program, BlockSequence<N>& blocks,
               int64_t depth, Scratch& scratch) {
  constexpr size_t kRing = kMaxLookaheadBlocks + 1;
  Pointers<N> ring[kRing];
  Lookahead lookahead(scratch.lines);
  size_t queued = 0;
  const auto queue = [&] {
    if (!blocks.Next(ring[queued % kRing])) return;
    if (depth > 0) program.Foresee(ring[queued % kRing], lookahead);
    ++queued;
  };
  for (int64_t i = 0; i < depth; ++i) queue();
  Prefetch(lookahead.Take());
  bool ok = true;
  for (size_t done = 0; queue(), done < queued; ++done) {
    ok &= program.Run(ring[done % kRing], lookahead);
  }
  return ok;
}

// Whether the operation can run on each innermost row where it lies, and the
// rows are long enough, or few enough, for a call each.
template <int N>
bool HasDenseRows(const plan::Nest<N>& nest, const Operation& operation) {
  if (nest.rank == 0) return true;
  const plan::Axis<N>& row = nest.axes[0];
  const bool worth_calls = row.extent * operation.from_width >= kLongRowBytes ||
                           nest.NumElements() <= kFewRows * row.extent;
  return worth_calls && row.to == operation.to_width &&
         std::all_of(row.from, row.from + N,
                     [&](int64_t s) { return s == operation.from_width; });
}

template <int N>
bool ApplyToRows(const plan::Nest<N>& nest, int axis, const Pointers<N>& at,
                 const Operation& operation) {
  if (axis <= 0)
    return Apply(operation, at, axis < 0 ? 1 : nest.axes[0].extent);
  const plan::Axis<N>& loop = nest.axes[axis];
  bool ok = true;
  for (int64_t i = 0; i < loop.extent; ++i) {
    Pointers<N> inner = {at.to + i * loop.to, {}};
    for (int s = 0; s < N; ++s) inner.from[s] = at.from[s] + i * loop.from[s];
    ok &= ApplyToRows(nest, axis - 1, inner, operation);
  }
  return ok;
}

// The bytes that a nest reads and writes, about.
template <int N>
int64_t Traffic(const plan::Nest<N>& nest, const Operation& operation) {
  const Space<N> space(nest, operation);
  int64_t traffic = 0;
  for (const Access& access : space.accesses) {
    int64_t bytes = TrafficPerPoint(access);
    for (int i = 0; i < nest.rank; ++i) {
      if (access.strides[i] != 0) bytes *= space.extents[i];
    }
    traffic += bytes;
  }
  return traffic;
}

}  // namespace

template <int N>
bool RunElementwise(const plan::Nest<N>& nest, const Operation& operation,
                    const Batch<N>& batch, const Worker& worker, Share share) {
  const Space<N> space(nest, operation);
  const int64_t width = std::max(operation.to_width, operation.from_width);
  bool ok = true;
  ForEachRegion(
      space.extents, space.accesses, width, [&](const Region& region) {
        const Range range = share.Of(batch.count * region.NumBlocks());
        if (range.size() == 0) return;
        BlockProgram<N> program(space, region, operation, worker, range.size());
        BlockSequence<N> blocks(space, region, batch, range);
        const int64_t depth =
            worker.prefetch ? std::clamp<int64_t>(
                                  kLookaheadBytes / (program.points() * width),
                                  1, kMaxLookaheadBlocks)
                            : 0;
        ok &= RunBlocks(program, blocks, depth, worker.scratch);
      });
  return ok;
}

template <int N>
absl::Status RunElementwise(plan::Nest<N>& nest, const Operation& operation,
                            const Scheduler& scheduler) {
  const int64_t bytes = nest.NumElements() * operation.from_width;
  if constexpr (N == 1) {
    if (operation.copies() && bytes <= kOneBlockBytes) {
      MoveOnce(nest, operation.to_width);
      return absl::OkStatus();
    }
  }
  Pointers<N> first = {nest.to, {}};
  std::copy_n(nest.from, N, first.from);
  if (!operation.copies() && bytes <= 4 * kOneBlockBytes &&
      HasDenseRows(nest, operation)) {
    return ApplyToRows(nest, nest.rank - 1, first, operation)
               ? absl::OkStatus()
               : ZeroDivisorError();
  }

  const auto locate = [&](int64_t, Pointers<N>& at) {
    at = first;
    return true;
  };
  // In place, the lines are in cache already and streaming would save nothing.
  const bool in_place = std::count(nest.from, nest.from + N, nest.to) > 0;
  std::atomic<bool> ok = true;
  RESTRIDE_RETURN_IF_ERROR(
      scheduler.Run(Traffic(nest, operation), [&](Worker worker, Share share) {
        worker.stream &= !in_place;
        if (!RunElementwise<N>(nest, operation, {1, locate}, worker, share))
          ok = false;
      }));
  return ok ? absl::OkStatus() : ZeroDivisorError();
}

template bool RunElementwise(const plan::Nest<1>&, const Operation&,
                             const Batch<1>&, const Worker&, Share);
template bool RunElementwise(const plan::Nest<2>&, const Operation&,
                             const Batch<2>&, const Worker&, Share);
template absl::Status RunElementwise(plan::Nest<1>&, const Operation&,
                                     const Scheduler&);
template absl::Status RunElementwise(plan::Nest<2>&, const Operation&,
                                     const Scheduler&);

}  // namespace restride::cpu
