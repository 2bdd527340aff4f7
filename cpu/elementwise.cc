#include "restride/cpu/elementwise.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "restride/cpu/block_io.h"
#include "restride/cpu/expand.h"
#include "restride/cpu/footprint.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/machine.h"
#include "restride/cpu/mover_cache.h"
#include "restride/cpu/nest_programs.h"
#include "restride/cpu/nest_space.h"
#include "restride/cpu/operation.h"
#include "restride/cpu/row_loops.h"
#include "restride/cpu/runs.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/walk.h"
#include "restride/kernels/data_errors.h"
#include "restride/kernels/plan/nest.h"
#include "restride/shape/status.h"

namespace restride::cpu {
namespace {

// So few rows are used where they lie, however short.
constexpr int64_t kFewRows = 32;

constexpr int64_t kStackStageBytes = 8 << 10;

// This many places divide evenly enough among threads.
constexpr int64_t kManyPlaces = 64;
// So do this many steps of a loop for each.
constexpr int64_t kStepsPerTask = 8;

// Within the cache, rows that need no stage gain nothing by blocks.
template <int N>
bool ApplyToRows(const plan::Nest<N>& nest, const Operation& operation) {
  Fetches none;
  return RowLoops<N>(operation, nest)
      .Run(PointersOf(nest), Stores::kCached, none);
}

// Narrows the nest to a share of its outermost loop that divides evenly enough.
// Returns false if it has none.
template <int N>
bool TakeShare(plan::Nest<N>& nest, Share share) {
  if (share.whole()) return true;
  for (int i = nest.rank - 1; i >= 0; --i) {
    plan::Axis<N>& axis = nest.axes[i];
    if (axis.extent % share.total != 0 &&
        axis.extent < kStepsPerTask * share.total)
      continue;
    // Short rows are not cut, or tasks would share most of their lines.
    if (i == 0 && axis.extent * axis.to < kOneBlockBytes) return false;
    const Range steps = share.Of(axis.extent);
    nest.to += steps.begin * axis.to;
    for (int s = 0; s < N; ++s) nest.from[s] += steps.begin * axis.from[s];
    axis.extent = steps.size();
    if (i > 0 && axis.extent == 1) nest.Erase(i);
    return true;
  }
  return false;
}

// Runs an op of up to kStackStageBytes an operand as one block, with no walk.
template <int N>
bool ApplyOnce(const plan::Nest<N>& nest, const Operation& operation) {
  alignas(kLineBytes) std::byte stages[N + 1][kStackStageBytes];
  Pointers<N> dense = PointersOf(nest);
  // The copy between the stage of operand `i` and the operand itself.
  const auto copy_for = [&](int i, int64_t width) {
    plan::Nest<1> copy;
    for (int a = 0; a < nest.rank; width *= nest.axes[a++].extent) {
      const plan::Axis<N>& axis = nest.axes[a];
      copy.Push(i == 0 ? Loop{axis.extent, axis.to, {width}}
                       : Loop{axis.extent, width, {axis.from[i - 1]}});
    }
    plan::MergeNeighbours(copy);
    return copy;
  };
  for (int i = 1; i <= N; ++i) {
    plan::Nest<1> in = copy_for(i, operation.from_width);
    if (IsDense(LoopsOf(in), operation.from_width)) continue;
    in.from[0] = dense[i];
    in.to = dense[i] = stages[i];
    MoveOnce(in, operation.from_width);
  }
  plan::Nest<1> out = copy_for(0, operation.to_width);
  const bool staged = !IsDense(LoopsOf(out), operation.to_width);
  if (staged) dense[0] = stages[0];
  const bool ok =
      operation.Call<N>(dense, {static_cast<size_t>(nest.NumElements())});
  out.to = nest.to;
  out.from[0] = stages[0];
  if (staged) MoveOnce(out, operation.to_width);
  return ok;
}

// Within the cache, runs of whole lines gain nothing by blocks. Returns false,
// having done nothing, for shorter runs, or if the share is not one of whole
// places.
bool CopyLongRuns(plan::Nest<1> nest, int64_t width, const Batch& batch,
                  const Worker& worker, Share share) {
  const int64_t run = plan::FoldRun(nest, width);
  if (run < (worker.prefetch ? kFollowedStretch : kLineBytes) ||
      (!share.whole() && batch.count < kManyPlaces))
    return false;
  const RunsFn copy = FindCopyRuns(run);
  const Range places = share.Of(batch.count);
  std::byte* at[2];
  for (int64_t i = places.begin; i < places.end; ++i) {
    if (batch.locate(i, absl::MakeSpan(at)))
      copy(at[0], at[1], run, LoopsOf(nest));
  }
  return true;
}

// Whether the destination has short rows with a little padding between them,
// and every operand is passed over in order. Such rows have few whole lines to
// stream, and the hardware's prefetch follows them.
template <int N>
bool FillsPaddedRows(const plan::Nest<N>& nest, const Operation& operation) {
  if (nest.rank < 2) return false;
  const plan::Axis<N>& row = nest.axes[0];
  const plan::Axis<N>& next = nest.axes[1];
  const auto padding = [&](int64_t step, int64_t pitch, int64_t width) {
    const int64_t bytes = pitch - row.extent * width;
    return step == width && bytes < kLineBytes ? bytes : -1;
  };
  for (int s = 0; s < N; ++s) {
    if (padding(row.from[s], next.from[s], operation.from_width) < 0)
      return false;
  }
  return padding(row.to, next.to, operation.to_width) > 0 &&
         row.extent * row.to < kWideRowBytes &&
         next.extent * next.to >= kLongStreamBytes;
}

// Whether long rows have so few bytes of results that streaming those saves
// less than its blocks cost.
template <int N>
bool MostlyReads(const plan::Nest<N>& nest, const Operation& operation) {
  return operation.from_width >= 4 * operation.to_width &&
         HasRows(nest, operation, kLongStreamBytes);
}

}  // namespace

template <int N>
bool RunElementwise(const plan::Nest<N>& nest, const Operation& operation,
                    const Batch& batch, const Worker& worker, Share share) {
  if constexpr (N == 1) {
    if (operation.copies() && !worker.far &&
        CopyLongRuns(nest, operation.to_width, batch, worker, share))
      return true;
  }
  return WalkNest(nest, operation, batch, worker, share);
}

template <int N>
bool RunElementwise(const plan::Nest<N>& nest, const Operation& operation,
                    const Worker& worker, Share share) {
  if (!worker.prefetch && HasRows(nest, operation, kLongRowBytes)) {
    plan::Nest<N> part = nest;
    if (TakeShare(part, share)) {
      if (!operation.copies()) return ApplyToRows(part, operation);
      if constexpr (N == 1) MoveOnce(part, operation.to_width);
      return true;
    }
  }
  const Pointers<N> first = PointersOf(nest);
  const auto locate = [&](int64_t, Addresses at) {
    std::copy(first.begin(), first.end(), at.begin());
    return true;
  };
  return RunElementwise(nest, operation, {1, locate}, worker, share);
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
  const Pointers<N> first = PointersOf(nest);
  const bool few_rows =
      nest.rank == 0 || nest.NumElements() <= kFewRows * nest.axes[0].extent;
  if (!operation.copies() && bytes <= 4 * kOneBlockBytes &&
      HasRows(nest, operation, few_rows ? 0 : kLongRowBytes)) {
    return ApplyToRows(nest, operation) ? absl::OkStatus() : ZeroDivisorError();
  }

  if (nest.NumElements() * std::max(operation.from_width, operation.to_width) <=
          kStackStageBytes &&
      !operation.copies()) {
    return ApplyOnce(nest, operation) ? absl::OkStatus() : ZeroDivisorError();
  }

  // In place, the lines are in cache already and streaming would save nothing.
  const bool in_place = std::count(first.begin(), first.end(), nest.to) > 1;
  std::atomic<bool> ok = true;
  RESTRIDE_RETURN_IF_ERROR(scheduler.Run(
      {Traffic(nest, operation.to_width, operation.from_width), nest.to},
      [&](Worker worker, Share share) {
        worker.stream &= !in_place;
        if (ThisMachine().slow_reads &&
            (FillsPaddedRows(nest, operation) || MostlyReads(nest, operation)))
          worker.prefetch = worker.far = worker.stream = false;
        plan::Nest<N> own = nest;
        Operation rest = operation;
        ExpandSources(own, rest, worker);
        if (!RunElementwise(own, rest, worker, share)) ok = false;
      }));
  return ok ? absl::OkStatus() : ZeroDivisorError();
}

template bool RunElementwise(const plan::Nest<1>&, const Operation&,
                             const Batch&, const Worker&, Share);
template bool RunElementwise(const plan::Nest<2>&, const Operation&,
                             const Batch&, const Worker&, Share);
template bool RunElementwise(const plan::Nest<1>&, const Operation&,
                             const Worker&, Share);
template absl::Status RunElementwise(plan::Nest<1>&, const Operation&,
                                     const Scheduler&);
template absl::Status RunElementwise(plan::Nest<2>&, const Operation&,
                                     const Scheduler&);

}  // namespace restride::cpu
