#include "restride/cpu/index_walk.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "absl/base/optimization.h"
#include "absl/types/span.h"
#include "restride/cpu/columns.h"
#include "restride/cpu/element_mover.h"
#include "restride/cpu/elementwise.h"
#include "restride/cpu/index_op.h"
#include "restride/cpu/list_mover.h"
#include "restride/cpu/list_sums.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/mover.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/shuffle_compiler.h"
#include "restride/cpu/walk.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/plan/nest.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {
namespace {

// The positions whose offsets are listed at a time. Between passes over the
// list, the lines that it points to should stay in cache: a line each at worst,
// but far fewer where the indexed axis is the table's innermost.
constexpr int64_t kListLength = 2 << 10;
constexpr int64_t kInnermostListLength =
    sizeof(Scratch::room) / (sizeof(Offsets)) - ListMover::kSpareEntries;

// A shorter list is repeated for several runs of the slices.
constexpr int64_t kLeastListLength = 256;
static_assert((std::max(kFewPositions, kLeastListLength) +
               ListMover::kSpareEntries) *
                  sizeof(Offsets) <=
              kRoomOfFewPositions);

// Fewer rows do not repay compiling their indices.
constexpr int64_t kManyRows = 256;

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
    } else if (SlicesAreCopies(op_)) {
      MoveSlices(share);
    } else {
      MoveRuns(share);
    }
  }

 private:
  // Where the slice of a position goes, unless it is not this task's to move.
  bool Locate(Offsets position, Offsets& at) {
    const int64_t place = Resolve(op_, LoadIndex(op_, position.from));
    if (place < places_.begin || place >= places_.end) {
      saw_bad_index_ |= place == kBad;
      return false;
    }
    at = SliceAt(op_, place, position);
    return true;
  }

  void MoveSlices(Share share) {
    if (op_.MayRepeat()) {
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
      RunElementwise(slice, Operation::Copy(width_), batch, worker_, share);
      return;
    }
    plan::Nest<2> sum;
    for (const Loop& loop : LoopsOf(slice))
      sum.Push({loop.extent, loop.to, {loop.to, loop.from[0]}});
    worker_.stream = false;
    RunElementwise(sum, Operation::Binary(BinaryOp::kAdd, op_.dtype), batch,
                   worker_, share);
  }

  // Returns false, having moved nothing, unless the slices are the columns of
  // many short rows.
  bool MoveColumns(const plan::Nest<1>& rows, int64_t run, Share share) {
    if (op_.mode.add || rows.NumElements() < kManyRows ||
        positions_.size() > kMaxPatternBytes / run)
      return false;
    Offsets* const end = List(positions_);
    return end != list_ && ShuffleColumns(rows, run, absl::MakeSpan(list_, end),
                                          worker_, share);
  }

  // Lists the offsets of some positions, then moves one run of each of their
  // slices at a time.
  void MoveRuns(Share share) {
    plan::Nest<1> slice = plan_.slice;
    const int64_t run = slice.rank > 0 ? plan::FoldRun(slice, width_) : width_;
    if (MoveColumns(slice, run, share)) return;
    const Loop group = TakeGroup(slice, kLeastListLength / positions_.size());
    Range runs = {0, slice.NumElements()};
    const bool innermost =
        std::abs(plan_.stride) < kLineBytes && slice.rank > 0;
    if (runs.size() >= 64 ||
        (runs.size() > positions_.size() && !op_.MayRepeat())) {
      runs = share.Of(runs.size());
    } else if (op_.MayRepeat()) {
      places_ = share.Of(plan_.extent);
    } else {
      positions_ = share.Of(positions_.size());
    }

    // Such an op has one task if its indices may repeat, and so all the places.
    if (SuitsElements(op_)) positions_.begin = MoveElements(op_, positions_);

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
    ListMover mover(
        slice, run,
        {plan_.extent,
         plan_.stride,
         {group.extent, 0, {op_.scatters ? group.to : group.from[0]}},
         op_.scatters},
        op_.mode.add ? FindAddList(op_.dtype, run) : nullptr, worker_);
    for (int64_t first = positions_.begin; first < positions_.end;
         first += length) {
      const Range range = {first, std::min(first + length, positions_.end)};
      const int64_t count = List(range) - list_;
      for (int64_t i = count; i < count * group.extent; ++i)
        list_[i] = {list_[i - count].to + group.to,
                    list_[i - count].from + group.from[0]};
      if (count > 0)
        mover.Run(runs, absl::MakeSpan(list_, count * group.extent),
                  dense && count == range.size());
    }
  }

  // Locate, for a range of positions. Returns the end of the list.
  Offsets* List(Range range) {
    const bool all = places_.size() == plan_.extent;
    if (op_.index_dtype == DType::kI32)
      return all ? List<int32_t, true>(range) : List<int32_t, false>(range);
    return all ? List<int64_t, true>(range) : List<int64_t, false>(range);
  }

  template <typename Index, bool kAllPlaces>
  Offsets* List(Range range) {
    Offsets* list = list_;
    const LoopSpan loops = LoopsOf(plan_.positions);
    const Loop row = loops.empty() ? Loop{1, 0, {0}} : loops[0];
    const std::byte* const indices = plan_.positions.from[0];
    const int64_t stride = plan_.stride;
    const Range places = places_;
    const Resolver resolve(op_);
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
        const int64_t place =
            resolve(LoadIndex<Index>(indices + start.from + i * row.from[0]));
        if (ABSL_PREDICT_FALSE(static_cast<uint64_t>(place) >= extent)) {
          saw_bad_index_ = true;
          continue;
        }
        list->*in_table = place * stride;
        list->*in_list = start.to + i * row.to;
        if constexpr (kAllPlaces) {
          ++list;
        } else {
          // No branch, since whose a place is cannot be foreseen.
          list += static_cast<uint64_t>(place - places.begin) <
                          static_cast<uint64_t>(places.size())
                      ? 1
                      : 0;
        }
      }
    }
    return list;
  }

  const IndexOp& op_;
  const plan::IndexPlan& plan_;
  const int64_t width_;
  Worker worker_;
  Offsets* const list_ = reinterpret_cast<Offsets*>(worker_.scratch.room);
  Range positions_;
  Range places_;
  bool saw_bad_index_ = false;
};

}  // namespace

bool MoveIndexed(const IndexOp& op, const Worker& worker, Share share) {
  IndexWalk walk(op, worker);
  walk.Run(share);
  return !walk.saw_bad_index();
}

void FillBadSlices(const IndexOp& op, Share share) {
  plan::Nest<1> fill = op.plan.slice;
  for (int i = 0; i < fill.rank; ++i) fill.axes[i].from[0] = 0;
  const Mover mover(LoopsOf(fill), SizeOf(op.dtype), Gaps::kForeign, 0);
  const Range range = share.Of(op.plan.positions.NumElements());
  LoopCursor position(LoopsOf(op.plan.positions), range.begin);
  for (int64_t i = range.begin; i < range.end; ++i, position.Next()) {
    if (Resolve(op, LoadIndex(op, position.at().from)) != kBad) continue;
    mover.Run(fill.to + position.at().to,
              reinterpret_cast<const std::byte*>(op.fill.bytes));
  }
}

}  // namespace restride::cpu
