#include "restride/cpu/index_slabs.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include "restride/cpu/elementwise.h"
#include "restride/cpu/index_op.h"
#include "restride/cpu/index_walk.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/mover.h"
#include "restride/cpu/operation.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/sorted_positions.h"
#include "restride/kernels/plan/nest.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {
namespace {

constexpr int64_t kSlabBytes = 48 << 10;
static_assert(2 * kSlabBytes <= kMaxBlockBytes);

// What a slab has of each slice, at least: enough for whole lines.
constexpr int64_t kLeastRowBytes = 2 * kLineBytes;
// Sorted positions find their slices anywhere, and take more of each.
constexpr int64_t kSortedRowBytes = 4 * kLineBytes;

// From this length on, the table's rows of one slab are gone from L2 by the
// next.
constexpr int64_t kLongTableRow = 8 << 10;

// The elements of a slice that repay sorting its index: in all, and for each
// task, since every one sorts.
constexpr int64_t kElementsWorthSorting = 128;
constexpr int64_t kElementsOfATaskWorthSorting = 32;

// With fewer positions, their lines stay in L1 from one row to the next.
constexpr int64_t kManyPositions = 16;

// With fewer in a slice, a pass for each does as well.
constexpr int64_t kLeastSpreadElements = 3;

// Whether the table has whole slices in one place, of which the other tensor
// has no two elements close together. Slices then lead in the stage.
bool SpreadsSlices(const IndexOp& op) {
  const int64_t width = SizeOf(op.dtype);
  const int64_t bytes = op.plan.slice.NumElements() * width;
  const Compact compact = CompactBytes(op);
  return !op.mode.add && compact.listed == width && compact.in_table == bytes &&
         bytes >= kLeastSpreadElements * width && bytes <= kLargeSliceBytes &&
         std::abs(op.plan.positions.axes[0].to) < kLineBytes;
}

// Whether the positions take several slabs, which would each fetch the same
// lines of the table.
bool SuitsSorting(const IndexOp& op, int64_t tasks) {
  const int64_t count =
      std::min(op.plan.positions.axes[0].extent, SortedPositions::kMost);
  const int64_t row = op.plan.extent * std::abs(op.plan.stride);
  const int64_t elements = op.plan.slice.NumElements();
  const bool several_slabs = count * kLeastRowBytes > 2 * kSlabBytes;
  const bool share_lines = row <= 2 * count * kLineBytes;
  // Tasks that cannot share the positions each need a part of the slices.
  const bool busy_tasks =
      !op.MayRepeat() || elements * SizeOf(op.dtype) >= tasks * kSortedRowBytes;
  return !SpreadsSlices(op) && row >= kLongTableRow && several_slabs &&
         share_lines && busy_tasks &&
         elements >= std::max(kElementsWorthSorting,
                              kElementsOfATaskWorthSorting * tasks);
}

// One of two. Only a sum of large slices has another use for this memory, and
// it takes no slab.
std::byte* SlabStage(const Worker& worker, int which) {
  return worker.scratch.sources[1].bytes + which * kSlabBytes;
}

// Moves the `rows` of the slices, which lie `at` from their starts, for a range
// of positions.
void MoveSlab(const IndexOp& op, LoopSpan rows, Offsets at, Range positions,
              const Worker& worker) {
  std::byte* const stage = SlabStage(worker, 0);
  const int64_t width = SizeOf(op.dtype);
  const Loop along = op.plan.positions.axes[0];

  Loops staged(rows.begin(), rows.end());
  int64_t step = width;  // From a position to the next, in the stage.
  int64_t pitch = positions.size() * width;
  if (SpreadsSlices(op)) {
    if (op.scatters) staged = Reversed(staged);
    SortBySource(staged);
    if (op.scatters) staged = Reversed(staged);
    step = NumIterations(rows) * width;
    pitch = width;
  }

  IndexOp part = op;
  part.plan.positions.axes[0] = {positions.size(), step, {along.from[0]}};
  part.plan.positions.from[0] += positions.begin * along.from[0];
  // From the other tensor, as a scatter has it.
  Loops to_stage = {{positions.size(), step, {along.to}}};
  for (Loop& loop : staged) {
    int64_t& listed = op.scatters ? loop.from[0] : loop.to;
    to_stage.push_back({loop.extent, pitch, {listed}});
    listed = pitch;
    pitch *= loop.extent;
  }
  std::byte* const to = op.plan.slice.to + at.to;
  const std::byte* const from = op.plan.slice.from[0] + at.from;
  const int64_t first = positions.begin * along.to;

  Worker in_cache = worker;
  in_cache.stream = false;
  if (op.scatters) {
    RunElementwise(CanonicalNest(to_stage, stage, from + first),
                   Operation::Copy(width), in_cache, {});
    part.plan.slice = CanonicalNest(staged, to, stage);
    MoveIndexed(part, in_cache, {});
  } else {
    part.plan.slice = CanonicalNest(staged, stage, from);
    MoveIndexed(part, in_cache, {});
    RunElementwise(CanonicalNest(Reversed(to_stage), to + first, stage),
                   Operation::Copy(width), worker, {});
  }
}

// The same for sorted positions, through a second stage.
void MoveSortedSlab(SortedPositions& sorted, LoopSpan rows, Offsets at,
                    Range positions, const Worker& worker) {
  const auto [with_table, with_listed] =
      sorted.Split(positions, rows, at, SlabStage(worker, 1));
  Worker in_cache = worker;
  in_cache.stream = false;
  if (with_table.scatters) MoveIndexed(with_listed, in_cache, {});
  MoveSlab(with_table, LoopsOf(with_table.plan.slice), {},
           {0, positions.size()}, in_cache);
  if (!with_table.scatters) MoveIndexed(with_listed, worker, {});
}

}  // namespace

bool SuitsSlabs(const IndexOp& op) {
  const int64_t width = SizeOf(op.dtype);
  const Compact compact = CompactBytes(op);
  return op.plan.positions.rank == 1 &&
         op.plan.positions.axes[0].extent >= kManyPositions &&
         op.plan.positions.axes[0].to != 0 && op.plan.extent > 1 &&
         ((std::abs(op.plan.stride) < kLineBytes && compact.in_table == width &&
           compact.listed >= kLineBytes) ||
          SpreadsSlices(op));
}

void MoveSlabs(const IndexOp& op, const Worker& worker, Share share) {
  const int64_t width = SizeOf(op.dtype);
  const int64_t count = op.plan.positions.axes[0].extent;
  const int64_t elements = kSlabBytes / width;
  // Of each slice. Whole ones are best, unless tasks cannot share the
  // positions.
  int64_t room = elements / count;
  if (SpreadsSlices(op))
    room = op.MayRepeat() ? CeilDiv(op.plan.slice.NumElements(), worker.tasks)
                          : elements;
  const bool sorts = SuitsSorting(op, worker.tasks);
  room = std::max(room, (sorts ? kSortedRowBytes : kLeastRowBytes) / width);

  // A slab has the loops inside loop `cut`, and a part of that one.
  Loops rows(op.plan.slice.axes, op.plan.slice.axes + op.plan.slice.rank);
  if (op.scatters) SortBySource(rows);
  size_t cut = 0;
  int64_t inside = 1;
  for (; cut + 1 < rows.size() && 2 * rows[cut].extent <= room; ++cut) {
    room /= rows[cut].extent;
    inside *= rows[cut].extent;
  }
  const Loop along = rows[cut];
  const int64_t length = std::min(room, along.extent);
  const int64_t per_slab =
      std::min(elements / (inside * length), sorts ? kFewPositions : count);
  const int64_t parts = CeilDiv(along.extent, length);
  const LoopSpan outer = LoopSpan(rows).subspan(cut + 1);

  const int64_t bands = parts * NumIterations(outer);

  const int64_t batches = sorts ? CeilDiv(count, SortedPositions::kMost) : 1;
  for (int64_t b = 0; b < batches; ++b) {
    const Range batch = Share{b, b + 1, batches}.Of(count);
    std::optional<SortedPositions> sorted;
    if (sorts) sorted.emplace(op, batch, worker.scratch);
    const int64_t chunks = CeilDiv(batch.size(), per_slab);
    // One task has to meet all the positions that may name the same place.
    const int64_t together = op.MayRepeat() ? chunks : 1;
    const Range range = share.Of(bands * chunks / together);
    for (int64_t i = range.begin * together; i < range.end * together; ++i) {
      const int64_t band = i / chunks;
      const int64_t first = band % parts * length;
      rows[cut].extent = std::min(length, along.extent - first);
      const LoopSpan slab = LoopSpan(rows).first(cut + 1);
      Offsets at = LoopCursor(outer, band / parts).at();
      at = {at.to + first * along.to, at.from + first * along.from[0]};
      const int64_t position = i % chunks * per_slab;
      const Range some = {position,
                          std::min(batch.size(), position + per_slab)};
      if (sorted) {
        MoveSortedSlab(*sorted, slab, at, some, worker);
      } else {
        MoveSlab(op, slab, at, some, worker);
      }
    }
  }
}

}  // namespace restride::cpu
