#include "restride/cpu/columns.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "absl/types/span.h"
#include "restride/cpu/block_io.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/runs.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/shuffle.h"
#include "restride/cpu/stream.h"
#include "restride/cpu/tiling.h"
#include "restride/cpu/walk.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {
namespace {

// A shuffle has to beat this, in its own cycles for each run. It is half of
// what a listed run takes, since the loads of a row's windows are misaligned.
constexpr double kListedCost = 0.6;

// The rows over which a pass keeps its tables have to fit in L1.
constexpr int64_t kMaxSourceRow = 2048;

// About how often a shuffle is planned, over all tasks and shapes of block.
constexpr int64_t kPlans = 16;

std::optional<Shuffle> Plan(LoopSpan rows, const Group& row, int64_t budget) {
  return Shuffle::Plan(rows, row, Gaps::kForeign, kListedCost, budget);
}

// Whether the runs follow each other in the destination.
bool IsPacked(const Group& row) {
  int64_t next = 0;
  return std::all_of(row.elements.begin(), row.elements.end(), [&](Offsets at) {
    return at.to == std::exchange(next, next + row.width);
  });
}

// Operand 0 of its walk is the destination.
class ColumnsProgram : public BlockProgram {
 public:
  ColumnsProgram(const Group& row, LoopSpan all_rows, const BlockShape& shape,
                 const Worker& worker, Seam& seam)
      : row_(row), seam_(seam) {
    Offsets step;
    for (size_t i = 0; i < all_rows.size(); ++i) {
      const Loop loop = {
          shape.lengths[i], all_rows[i].to, {all_rows[i].from[0]}};
      if (loop.extent > 1) rows_.push_back(loop);
      if (static_cast<int>(i) == shape.next_along)
        step = {loop.extent * loop.to, loop.extent * loop.from[0]};
    }
    source_lines_ = LinesToFetch(rows_, row.span.from, step.from, worker);
    Prefetch(1, source_lines_);
    if (worker.stream && IsPacked(row)) {
      writer_.emplace(FromStage(rows_, row.span.to), row.span.to, step.to,
                      shape, worker);
      Prefetch(0, writer_->lines());
      rows_ = ToStage(rows_, row.span.to);
    } else {
      written_lines_ =
          LinesToFetch(Reversed(rows_), row.span.to, step.to, worker);
      Prefetch(0, written_lines_);
    }
    shuffle_ = Plan(rows_, row, INT64_MAX);
  }

  void Run(Addresses at, Fetches& fetches) override {
    std::byte* const to = writer_ ? writer_->Stage(fetches) : at[0];
    if (shuffle_) {
      shuffle_->Run(to, at[1], fetches);
    } else {
      // A block at the end of the rows can be too small for a vector.
      const auto count = static_cast<int64_t>(row_.elements.size());
      const ListFn copy = FindCopyList(row_.width, /*packs=*/false);
      LoopCursor row(rows_);
      do {
        copy(to + row.at().to, at[1] + row.at().from, row_.width,
             {row_.elements.data(), count, count});
      } while (row.Next());
    }
    if (writer_) writer_->Write(at[0], to, seam_, fetches);
  }

 private:
  const Group& row_;
  Seam& seam_;
  Loops rows_;
  std::optional<Shuffle> shuffle_;
  std::optional<BlockWriter> writer_;
  BlockLines source_lines_;
  BlockLines written_lines_;  // If there is no writer.
};

}  // namespace

bool ShuffleColumns(plan::Nest<1> rows, int64_t run, absl::Span<Offsets> list,
                    const Worker& worker, Share share) {
  Offsets least = list[0];
  for (const Offsets at : list)
    least = {std::min(least.to, at.to), std::min(least.from, at.from)};
  rows.to += least.to;
  rows.from[0] += least.from;
  for (Offsets& at : list) at = {at.to - least.to, at.from - least.from};
  const Group row(list, run);
  // Rows that interleave in the destination would share their vectors.
  if (row.span.from > kMaxSourceRow || row.span.to > rows.axes[0].to)
    return false;
  plan::Nest<1> sample = rows;
  int64_t room = kLineBytes;
  for (int i = 0; i < sample.rank; ++i) {
    sample.axes[i].extent = std::min(sample.axes[i].extent, room);
    room = CeilDiv(room, sample.axes[i].extent);
  }
  const int64_t runs = rows.NumElements() * static_cast<int64_t>(list.size());
  if (!Plan(LoopsOf(sample), row, runs / kPlans)) return false;

  PerLoop extents;
  PerLoop to;
  PerLoop from;
  for (const Loop& loop : LoopsOf(rows)) {
    extents.push_back(loop.extent);
    to.push_back(loop.to);
    from.push_back(loop.from[0]);
  }
  const Access operands[] = {
      {rows.to, to, row.span.to, /*written=*/true},
      {rows.from[0], from, row.span.from, /*written=*/false}};
  BlockGoals goals = {row.span.to, /*halos=*/false};
  goals.far_bytes = goals.near_bytes;
  Seam seam;
  Walk(extents, operands, goals, worker, share, [&](const BlockShape& shape) {
    return std::make_unique<ColumnsProgram>(row, LoopsOf(rows), shape, worker,
                                            seam);
  });
  return true;
}

}  // namespace restride::cpu
