#include "restride/cpu/indexing.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include "absl/base/optimization.h"
#include "absl/numeric/int128.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "restride/cpu/elementwise.h"
#include "restride/cpu/list_mover.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/many.h"
#include "restride/cpu/mover.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/walk.h"
#include "restride/kernels/data_errors.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/plan/join.h"
#include "restride/kernels/plan/nest.h"
#include "restride/shape/dtype.h"
#include "restride/shape/status.h"

namespace restride::cpu {
namespace {

// A slice with this much in one place is a copy in its own right.
constexpr int64_t kLargeSliceBytes = 512;
constexpr int64_t kLargeRowBytes = 2048;

// The positions whose offsets are listed at a time. Between passes over the
// list, the lines that it points to should stay in cache: a line each at worst,
// but far fewer where the indexed axis is the table's innermost.
constexpr int64_t kListLength = 2 << 10;
constexpr int64_t kInnermostListLength = 16 << 10;

// A shorter list is repeated for several runs of the slices.
constexpr int64_t kLeastListLength = 256;

constexpr int64_t kSlicesPerJoin = 1 << 10;

constexpr int64_t kBad = -1;

int64_t LoadIndex(const IndexOp& op, int64_t offset) {
  const std::byte* const at = op.plan.positions.from[0] + offset;
  if (op.index_dtype == DType::kI32) {
    int32_t index;
    std::memcpy(&index, at, sizeof(index));
    return index;
  }
  int64_t index;
  std::memcpy(&index, at, sizeof(index));
  return index;
}

// The place along the axis that an index stands for, or kBad.
int64_t Resolve(const IndexOp& op, int64_t index) {
  const int64_t extent = op.plan.extent;
  if (index < 0 && op.indexing.wrap_negative) index += extent;
  if (index >= 0 && index < extent) return index;
  if (op.indexing.bad_index != BadIndex::kClamp || extent == 0) return kBad;
  return index < 0 ? 0 : extent - 1;
}

// The bytes of a slice that lie closer together than two slices do, on both
// sides.
int64_t CompactBytes(const IndexOp& op) {
  int64_t table = op.plan.extent > 1 ? std::abs(op.plan.stride) : INT64_MAX;
  int64_t listed = INT64_MAX;
  for (const Loop& loop : LoopsOf(op.plan.positions)) {
    if (loop.to != 0) listed = std::min(listed, std::abs(loop.to));
  }
  if (table == 0) table = INT64_MAX;
  int64_t bytes = SizeOf(op.dtype);
  for (const Loop& loop : LoopsOf(op.plan.slice)) {
    if (loop.to < (op.scatters ? table : listed) &&
        std::abs(loop.from[0]) < (op.scatters ? listed : table)) {
      bytes *= loop.extent;
    }
  }
  return bytes;
}

// Takes at most `most` iterations out of the innermost loop of `slice`, as a
// loop of their own.
Loop TakeGroup(plan::Nest<1>& slice, int64_t most) {
  if (slice.rank == 0 || most < 2) return {1, 0, {0}};
  Loop& inner = slice.axes[0];
  const Loop group = {
      LargestDivisor(inner.extent, most), inner.to, {inner.from[0]}};
  if (group.extent == inner.extent) {
    slice.Erase(0);
  } else {
    inner = {inner.extent / group.extent,
             inner.to * group.extent,
             {inner.from[0] * group.extent}};
  }
  return group;
}

// One task's part of the op.
class IndexWalk {
 public:
  IndexWalk(const IndexOp& op, const Worker& worker)
      : op_(op),
        plan_(op.plan),
        width_(SizeOf(op.dtype)),
        worker_(worker),
        positions_{0, op.plan.positions.NumElements()},
        places_{0, op.plan.extent} {}

  bool saw_bad_index() const { return saw_bad_index_; }

  void Run(Share share) {
    if (plan_.extent == 0) {
      saw_bad_index_ = true;
    } else if (CompactBytes(op_) >= (LoopsOf(plan_.slice).size() > 1
                                         ? kLargeSliceBytes
                                         : kLargeRowBytes)) {
      MoveSlices(share);
    } else {
      MoveRuns(share);
    }
  }

  // Writes the fill value to the slices of a gather's bad indices.
  void FillBad(Share share) {
    plan::Nest<1> fill = plan_.slice;
    for (int i = 0; i < fill.rank; ++i) fill.axes[i].from[0] = 0;
    const Mover mover(LoopsOf(fill), width_, Gaps::kForeign, 0);
    const Range range = share.Of(positions_.size());
    LoopCursor position(LoopsOf(plan_.positions), range.begin);
    for (int64_t i = range.begin; i < range.end; ++i, position.Next()) {
      if (Resolve(op_, LoadIndex(op_, position.at().from)) != kBad) continue;
      mover.Run(fill.to + position.at().to,
                reinterpret_cast<const std::byte*>(op_.fill.bytes));
    }
  }

 private:
  // Where indices may repeat, each place must be left to one task, which then
  // meets its positions in order.
  bool MayRepeat() const { return op_.scatters && !op_.mode.distinct; }

  // Where the slice of a position goes, unless it is not this task's to move.
  bool Locate(Offsets position, Offsets& at) {
    const int64_t place = Resolve(op_, LoadIndex(op_, position.from));
    if (place < places_.begin || place >= places_.end) {
      saw_bad_index_ |= place == kBad;
      return false;
    }
    const int64_t in_table = place * plan_.stride;
    at = op_.scatters ? Offsets{in_table, position.to}
                      : Offsets{position.to, in_table};
    return true;
  }

  void MoveSlices(Share share) {
    if (MayRepeat()) {
      places_ = share.Of(plan_.extent);
      share = {};
    }
    const plan::Nest<1>& slice = plan_.slice;
    // The values come last, and a sum also reads its destination.
    const auto locate = [&](int64_t i, Addresses at) {
      Offsets offsets;
      if (!Locate(LoopCursor(LoopsOf(plan_.positions), i).at(), offsets))
        return false;
      at[0] = at[1] = slice.to + offsets.to;
      at.back() = const_cast<std::byte*>(slice.from[0]) + offsets.from;
      return true;
    };
    const Batch batch = {positions_.size(), locate};
    if (!op_.mode.add) {
      RunElementwise(slice, Operation::Copy(op_.dtype), batch, worker_, share);
      return;
    }
    plan::Nest<2> sum;
    for (const Loop& loop : LoopsOf(slice))
      sum.Push({loop.extent, loop.to, {loop.to, loop.from[0]}});
    worker_.stream = false;
    RunElementwise(sum, Operation::Binary(BinaryOp::kAdd, op_.dtype), batch,
                   worker_, share);
  }

  // Lists the offsets of some positions, then moves one run of each of their
  // slices at a time.
  void MoveRuns(Share share) {
    plan::Nest<1> slice = plan_.slice;
    const int64_t run = slice.rank > 0 ? plan::FoldRun(slice, width_) : width_;
    const Loop group = TakeGroup(slice, kLeastListLength / positions_.size());
    Range runs = {0, slice.NumElements()};
    const bool innermost =
        std::abs(plan_.stride) < kLineBytes && slice.rank > 0;
    if (runs.size() >= 64 ||
        (runs.size() > positions_.size() && !MayRepeat())) {
      runs = share.Of(runs.size());
    } else if (MayRepeat()) {
      places_ = share.Of(plan_.extent);
    } else {
      positions_ = share.Of(positions_.size());
    }

    // Whether the positions, in their order, lie run after run.
    bool dense = true;
    int64_t next = run;
    for (const Loop& loop : LoopsOf(plan_.positions)) {
      dense = dense && loop.to == next;
      next *= loop.extent;
    }
    dense = dense && (group.extent == 1 ||
                      ((op_.scatters ? group.from[0] : group.to) == next &&
                       positions_.size() * run == next));

    const int64_t length = innermost ? kInnermostListLength : kListLength;
    const std::unique_ptr<Offsets[]> list(
        new Offsets[std::min(length, positions_.size()) * group.extent]);
    ListMover mover(
        slice, run,
        {plan_.extent,
         plan_.stride,
         {group.extent, 0, {op_.scatters ? group.to : group.from[0]}},
         op_.scatters},
        op_.mode.add ? FindBinary(BinaryOp::kAdd, op_.dtype) : nullptr, width_,
        worker_);
    for (int64_t first = positions_.begin; first < positions_.end;
         first += length) {
      const Range range = {first, std::min(first + length, positions_.end)};
      Offsets* const end = op_.index_dtype == DType::kI32
                               ? List<int32_t>(range, list.get())
                               : List<int64_t>(range, list.get());
      const int64_t count = end - list.get();
      for (int64_t i = count; i < count * group.extent; ++i)
        list[i] = {list[i - count].to + group.to,
                   list[i - count].from + group.from[0]};
      if (count > 0)
        mover.Run(runs, absl::MakeConstSpan(list.get(), count * group.extent),
                  dense && count == range.size());
    }
  }

  // Locate, for a range of positions. Returns the end of the list.
  template <typename Index>
  Offsets* List(Range range, Offsets* list) {
    const LoopSpan loops = LoopsOf(plan_.positions);
    const Loop row = loops.empty() ? Loop{1, 0, {0}} : loops[0];
    const std::byte* const indices = plan_.positions.from[0];
    const int64_t stride = plan_.stride;
    const Range places = places_;
    const auto extent = static_cast<uint64_t>(plan_.extent);
    int64_t Offsets::* const in_table =
        op_.scatters ? &Offsets::to : &Offsets::from;
    int64_t Offsets::* const in_list =
        op_.scatters ? &Offsets::from : &Offsets::to;

    LoopCursor rows(loops.subspan(loops.empty() ? 0 : 1),
                    range.begin / row.extent);
    int64_t i = range.begin % row.extent;
    for (int64_t left = range.size(); left > 0; rows.Next(), i = 0) {
      const Offsets start = rows.at();
      const int64_t end = std::min(row.extent, i + left);
      for (left -= end - i; i < end; ++i) {
        Index index;
        std::memcpy(&index, indices + start.from + i * row.from[0],
                    sizeof(index));
        int64_t place = index;
        if (ABSL_PREDICT_FALSE(static_cast<uint64_t>(place) >= extent)) {
          place = Resolve(op_, place);
          saw_bad_index_ |= place == kBad;
        }
        list->*in_table = place * stride;
        list->*in_list = start.to + i * row.to;
        // No branch, since whose a place is cannot be foreseen.
        list += static_cast<uint64_t>(place - places.begin) <
                        static_cast<uint64_t>(places.size())
                    ? 1
                    : 0;
      }
    }
    return list;
  }

  const IndexOp& op_;
  const plan::IndexPlan& plan_;
  const int64_t width_;
  Worker worker_;
  Range positions_;
  Range places_;
  bool saw_bad_index_ = false;
};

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
  std::vector<Table> slices;
  for (int64_t first = 0; first < positions.extent; first += kSlicesPerJoin) {
    const int64_t end = std::min(positions.extent, first + kSlicesPerJoin);
    slices.clear();
    for (int64_t i = first; i < end; ++i)
      slices.push_back(table.Select(
          axis, Resolve(op, LoadIndex(op, i * positions.from[0]))));
    RESTRIDE_RETURN_IF_ERROR(
        RunJoin(plan_of(slices, JoinAxis{axis, /*stacked=*/true},
                        listed.Slice(axis, {first, end})),
                Overflow::kIeee, scheduler));
  }
  return absl::OkStatus();
}

absl::Status RunIndexing(const IndexOp& op, const Scheduler& scheduler) {
  // Each slice brings in a line of the table at least, until all of it is
  // there. Broadcast indices can be more than any memory would hold.
  const absl::int128 slice_bytes =
      op.plan.slice.NumElements() * SizeOf(op.dtype);
  const int64_t positions = op.plan.positions.NumElements();
  const auto traffic = static_cast<int64_t>(std::min<absl::int128>(
      INT64_MAX,
      positions * (2 * slice_bytes + SizeOf(op.index_dtype)) +
          std::min<absl::int128>(
              absl::int128(positions) * kLineBytes,
              absl::int128(op.plan.extent) * std::abs(op.plan.stride))));
  std::atomic<bool> bad = false;
  RESTRIDE_RETURN_IF_ERROR(
      scheduler.Run(traffic, [&](Worker worker, Share share) {
        IndexWalk walk(op, worker);
        walk.Run(share);
        if (walk.saw_bad_index()) bad = true;
      }));
  if (!bad || op.indexing.bad_index == BadIndex::kSkip) return absl::OkStatus();
  if (op.indexing.bad_index != BadIndex::kFill) {
    return BadIndexError(op.scatters ? "Scatter" : "Gather",
                         FirstBadIndex(op).value_or(0), op.plan.extent);
  }
  return scheduler.Run(traffic, [&](Worker worker, Share share) {
    IndexWalk(op, worker).FillBad(share);
  });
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
