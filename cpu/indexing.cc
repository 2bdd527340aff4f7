#include "restride/cpu/indexing.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "restride/cpu/element_mover.h"
#include "restride/cpu/footprint.h"
#include "restride/cpu/index_op.h"
#include "restride/cpu/index_slabs.h"
#include "restride/cpu/index_walk.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/many.h"
#include "restride/cpu/mover_cache.h"
#include "restride/cpu/runs.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/tiling.h"
#include "restride/kernels/data_errors.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/plan/join.h"
#include "restride/kernels/plan/nest.h"
#include "restride/shape/dtype.h"
#include "restride/shape/status.h"

namespace restride::cpu {
namespace {

// A call for each of so few slices costs less than listing them.
constexpr int64_t kFewSlices = 64;

// Their views count against a thread's memory.
constexpr int64_t kSlicesPerJoin = 256;

std::optional<int64_t> FirstBadIndex(const IndexOp& op) {
  LoopCursor position(LoopsOf(op.plan.positions));
  do {
    const int64_t index = LoadIndex(op, position.at().from);
    if (Resolve(op, index) == kBad) return index;
  } while (position.Next());
  return std::nullopt;
}

// Whether slices that lie apart in the table interleave in the `listed` tensor.
// The op is then a stack or an unstack of them, and has to go through a stage
// as those do.
bool Interleaves(const IndexOp& op, const ConstView& table,
                 const ConstView& listed) {
  const plan::Nest<1>& positions = op.plan.positions;
  return positions.rank == 1 && listed.rank() == table.rank() &&
         listed.shape()[op.indexing.axis] == positions.axes[0].extent &&
         listed.num_elements() ==
             positions.axes[0].extent * op.plan.slice.NumElements() &&
         positions.axes[0].to != 0 &&
         std::abs(positions.axes[0].to) < kLineBytes &&
         std::abs(op.plan.stride) >= kLineBytes &&
         op.plan.slice.NumElements() * SizeOf(op.dtype) >= kLargeSliceBytes &&
         !FirstBadIndex(op);
}

// `plan_of` makes the join of some slices of the table and their part of
// `listed`.
template <typename Table, typename Listed, typename PlanOf>
absl::Status RunAsJoin(const IndexOp& op, const Table& table,
                       const Listed& listed, PlanOf plan_of,
                       const Scheduler& scheduler) {
  const int axis = op.indexing.axis;
  const Loop positions = op.plan.positions.axes[0];
  const int64_t joins = CeilDiv(positions.extent, kSlicesPerJoin);
  const int64_t bytes = listed.num_elements() * SizeOf(op.dtype);
  return scheduler.Run(
      {AsTraffic(2 * static_cast<double>(bytes), /*rearranges=*/true),
       op.plan.slice.to},
      [&](Worker worker, Share share) {
        // Tasks share out the joins if there are enough, and otherwise each
        // join.
        Range range = {0, positions.extent};
        if (joins >= share.total)
          range = std::exchange(share, {}).Of(range.end);
        std::vector<Table> slices;
        slices.reserve(std::min(kSlicesPerJoin, range.size()));
        for (int64_t first = range.begin; first < range.end;
             first += kSlicesPerJoin) {
          const int64_t end = std::min(range.end, first + kSlicesPerJoin);
          slices.clear();
          for (int64_t i = first; i < end; ++i)
            slices.push_back(table.Select(
                axis, Resolve(op, LoadIndex(op, i * positions.from[0]))));
          RunJoin(
              plan_of(slices, JoinAxis{axis, /*stacked=*/true, /*alike=*/true},
                      listed.Slice(axis, {first, end})),
              worker, share);
        }
      });
}

// Runs a small op with no list and no scheduler. Returns false if it is not
// small or at a bad index, and the op can then be run again from its start.
bool MoveFewSlices(const IndexOp& op) {
  const plan::Nest<1>& positions = op.plan.positions;
  const int64_t width = SizeOf(op.dtype);
  if (op.mode.add || positions.NumElements() > kFewSlices) return false;
  plan::Nest<1> slice = op.plan.slice;
  const int64_t run = plan::FoldRun(slice, width);
  if (slice.NumElements() * run >
      (run < kLineBytes ? kOneBlockBytes : kResidentBytes) /
          positions.NumElements())
    return false;
  const RunsFn copy = FindCopyRuns(run);
  LoopCursor position(LoopsOf(positions));
  do {
    const int64_t place = Resolve(op, LoadIndex(op, position.at().from));
    if (place == kBad) return false;
    const Offsets at = SliceAt(op, place, position.at());
    copy(slice.to + at.to, slice.from[0] + at.from, run, LoopsOf(slice));
  } while (position.Next());
  return true;
}

// About the bytes of the lines that it touches. Each slice brings in its lines
// of the table, until all of that is there.
int64_t TrafficOf(const IndexOp& op) {
  const int64_t width = SizeOf(op.dtype);
  const auto positions = static_cast<double>(op.plan.positions.NumElements());
  const double listed =
      positions * static_cast<double>(op.plan.slice.NumElements() * width +
                                      SizeOf(op.index_dtype));
  if (listed < kOneBlockBytes || op.plan.extent == 0)
    return AsTraffic(2 * listed, /*rearranges=*/false);
  Loops table = op.scatters ? Reversed(LoopsOf(op.plan.slice))
                            : Loops(op.plan.slice.axes,
                                    op.plan.slice.axes + op.plan.slice.rank);
  const double slice = BytesRead(table, width);
  table.push_back({op.plan.extent, 0, {op.plan.stride}});
  return AsTraffic(
      listed + std::min(positions * slice, BytesRead(table, width)),
      /*rearranges=*/false);
}

// Tasks that divide the table among them each read all the indices, and to pass
// over another task's element takes as long as to move it.
Tasks TasksOf(const IndexOp& op) {
  if (!op.MayRepeat()) return Tasks::kBalanced;
  return SuitsElements(op) ? Tasks::kOne : Tasks::kFew;
}

absl::Status RunIndexing(const IndexOp& op, const Scheduler& scheduler) {
  if (MoveFewSlices(op)) return absl::OkStatus();
  const Load load = {TrafficOf(op), op.plan.slice.to};
  if (load.traffic > kResidentBytes && SuitsSlabs(op) && !FirstBadIndex(op)) {
    return scheduler.Run(load, [&](Worker worker, Share share) {
      MoveSlabs(op, worker, share);
    });
  }
  std::atomic<bool> bad = false;
  RESTRIDE_RETURN_IF_ERROR(scheduler.Run(
      load,
      [&](Worker worker, Share share) {
        if (!MoveIndexed(op, worker, share)) bad = true;
      },
      TasksOf(op)));
  if (!bad || op.indexing.bad_index == BadIndex::kSkip) return absl::OkStatus();
  if (op.indexing.bad_index != BadIndex::kFill) {
    return BadIndexError(op.scatters ? "Scatter" : "Gather",
                         FirstBadIndex(op).value_or(0), op.plan.extent);
  }
  // Its time says nothing of the op's.
  return scheduler.Run({load.traffic, /*destination=*/nullptr},
                       [&](Worker, Share share) { FillBadSlices(op, share); });
}

}  // namespace

absl::Status RunGather(const IndexOp& op, const ConstView& table,
                       const View& out, const Scheduler& scheduler) {
  if (!Interleaves(op, table, out)) return RunIndexing(op, scheduler);
  return RunAsJoin(op, table, out, plan::PlanJoin, scheduler);
}

absl::Status RunScatter(const IndexOp& op, const View& table,
                        const ConstView& values, const Scheduler& scheduler) {
  if (op.mode.add || !op.mode.distinct || !Interleaves(op, table, values))
    return RunIndexing(op, scheduler);
  const auto plan_of = [](absl::Span<const View> slices, JoinAxis along,
                          const ConstView& whole) {
    return plan::PlanSplit(whole, along, slices);
  };
  return RunAsJoin(op, table, values, plan_of, scheduler);
}

}  // namespace restride::cpu
