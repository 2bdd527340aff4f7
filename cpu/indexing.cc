#include "restride/cpu/indexing.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "restride/cpu/elementwise.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/mover.h"
#include "restride/cpu/runs.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/stream.h"
#include "restride/kernels/data_errors.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/plan/nest.h"
#include "restride/shape/dtype.h"
#include "restride/shape/status.h"

namespace restride::cpu {
namespace {

// A slice with this much in one place is a copy in its own right.
constexpr int64_t kLargeSliceBytes = 512;

// The positions whose offsets are listed at a time. Between passes over the
// list, the lines that it points to should stay in cache: a line each at worst,
// but far fewer where the indexed axis is the table's innermost.
constexpr int64_t kListLength = 1 << 10;
constexpr int64_t kInnermostListLength = 16 << 10;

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
    if (CompactBytes(op_) >= kLargeSliceBytes) {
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
    const auto locate = [&](int64_t i, Pointers<1>& at) {
      Offsets offsets;
      if (!Locate(LoopCursor(LoopsOf(plan_.positions), i).at(), offsets))
        return false;
      at = {slice.to + offsets.to, {slice.from[0] + offsets.from}};
      return true;
    };
    if (!op_.mode.add) {
      RunElementwise<1>(slice, Operation::Copy(op_.dtype),
                        {positions_.size(), locate}, worker_, share);
      return;
    }

    plan::Nest<2> sum;
    for (const Loop& loop : LoopsOf(slice)) {
      sum.Push({loop.extent, loop.to, {loop.to, loop.from[0]}});
    }
    const auto locate_sum = [&](int64_t i, Pointers<2>& at) {
      Pointers<1> copy;
      if (!locate(i, copy)) return false;
      at = {copy.to, {copy.to, copy.from[0]}};
      return true;
    };
    worker_.stream = false;
    RunElementwise<2>(sum, Operation::Binary(BinaryOp::kAdd, op_.dtype),
                      {positions_.size(), locate_sum}, worker_, share);
  }

  // Lists the offsets of some positions, then moves one run of each of their
  // slices at a time.
  void MoveRuns(Share share) {
    plan::Nest<1> slice = plan_.slice;
    const int64_t run = plan::FoldRun(slice, width_);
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

    const int64_t length = innermost ? kInnermostListLength : kListLength;
    std::vector<Offsets> list(std::min(length, positions_.size()));
    LoopCursor position(LoopsOf(plan_.positions), positions_.begin);
    for (int64_t left = positions_.size(); left > 0;) {
      size_t count = 0;
      for (; left > 0 && count < list.size(); --left, position.Next()) {
        if (Locate(position.at(), list[count])) ++count;
      }
      if (count > 0)
        MoveListed(slice, run, runs, absl::MakeConstSpan(list).first(count));
    }
  }

  void MoveListed(const plan::Nest<1>& slice, int64_t run, Range runs,
                  absl::Span<const Offsets> list) const {
    // A row of the table that the list uses densely is fetched whole, a row
    // ahead. Otherwise the kernel fetches what it is about to need.
    std::vector<int64_t> row;
    const bool dense = std::abs(plan_.stride) <= kLineBytes &&
                       plan_.extent <= static_cast<int64_t>(list.size()) * 16 &&
                       runs.size() > 1;
    if (worker_.prefetch && dense)
      row = ListSourceLines({{plan_.extent, 0, {plan_.stride}}}, run);

    const BinaryFn add =
        op_.mode.add ? FindBinary(BinaryOp::kAdd, op_.dtype) : nullptr;
    LoopCursor cursor(LoopsOf(slice), runs.begin);
    for (int64_t i = runs.begin; i < runs.end; ++i) {
      std::byte* const to = slice.to + cursor.at().to;
      const std::byte* const from = slice.from[0] + cursor.at().from;
      cursor.Next();
      const std::byte* const next = op_.scatters
                                        ? slice.to + cursor.at().to
                                        : slice.from[0] + cursor.at().from;
      for (const int64_t line : row) __builtin_prefetch(next + line, 0, 2);
      if (add == nullptr) {
        CopyListedRuns(to, from, run, list, worker_.prefetch && !dense);
        continue;
      }
      for (const Offsets at : list)
        add(to + at.to, from + at.from, to + at.to, run / width_);
    }
  }

  const IndexOp& op_;
  const plan::IndexPlan& plan_;
  const int64_t width_;
  Worker worker_;
  Range positions_;
  Range places_;
  bool saw_bad_index_ = false;
};

absl::Status FirstBadIndex(const IndexOp& op) {
  LoopCursor position(LoopsOf(op.plan.positions));
  while (Resolve(op, LoadIndex(op, position.at().from)) != kBad &&
         position.Next()) {
  }
  return BadIndexError(op.scatters ? "Scatter" : "Gather",
                       LoadIndex(op, position.at().from), op.plan.extent);
}

}  // namespace

absl::Status RunIndexing(const IndexOp& op, const Scheduler& scheduler) {
  // A slice costs a line of the table at least.
  const int64_t slice_bytes = op.plan.slice.NumElements() * SizeOf(op.dtype);
  const int64_t traffic =
      op.plan.positions.NumElements() * (2 * slice_bytes + kLineBytes);
  std::atomic<bool> bad = false;
  RESTRIDE_RETURN_IF_ERROR(
      scheduler.Run(traffic, [&](Worker worker, Share share) {
        IndexWalk walk(op, worker);
        walk.Run(share);
        if (walk.saw_bad_index()) bad = true;
      }));
  if (!bad || op.indexing.bad_index == BadIndex::kSkip) return absl::OkStatus();
  if (op.indexing.bad_index != BadIndex::kFill) return FirstBadIndex(op);
  return scheduler.Run(traffic, [&](Worker worker, Share share) {
    IndexWalk(op, worker).FillBad(share);
  });
}

}  // namespace restride::cpu
