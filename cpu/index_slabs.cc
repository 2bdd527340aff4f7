#include "restride/cpu/index_slabs.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "restride/cpu/elementwise.h"
#include "restride/cpu/index_op.h"
#include "restride/cpu/index_walk.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/mover.h"
#include "restride/cpu/operation.h"
#include "restride/cpu/scheduler.h"
#include "restride/kernels/plan/nest.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {
namespace {

constexpr int64_t kSlabBytes = 48 << 10;
static_assert(kSlabBytes <= kMaxBlockBytes);

// What a slab has of each slice, at least: enough for whole lines.
constexpr int64_t kLeastRowBytes = 2 * kLineBytes;

// With fewer positions, their lines stay in L1 from one row to the next.
constexpr int64_t kManyPositions = 16;

// Moves the `rows` of the slices, which lie `at` from their starts, for a range
// of positions.
void MoveSlab(const IndexOp& op, LoopSpan rows, Offsets at, Range positions,
              const Worker& worker) {
  // Neither a copy nor a list has a use for this one.
  std::byte* const stage = worker.scratch.sources[1].bytes;
  const int64_t width = SizeOf(op.dtype);
  const Loop along = op.plan.positions.axes[0];

  IndexOp part = op;
  part.plan.positions.axes[0] = {positions.size(), width, {along.from[0]}};
  part.plan.positions.from[0] += positions.begin * along.from[0];
  // From the other tensor, as a scatter has it.
  Loops to_stage = {{positions.size(), width, {along.to}}};
  Loops staged(rows.begin(), rows.end());
  int64_t pitch = positions.size() * width;
  for (Loop& loop : staged) {
    int64_t& listed = op.scatters ? loop.from[0] : loop.to;
    to_stage.push_back({loop.extent, pitch, {listed}});
    listed = pitch;
    pitch *= loop.extent;
  }
  plan::Nest<1>& slice = part.plan.slice = CanonicalNest(staged);
  plan::Nest<1> copy =
      CanonicalNest(op.scatters ? to_stage : Reversed(to_stage));
  slice.to = copy.to = op.plan.slice.to + at.to;
  slice.from[0] = copy.from[0] = op.plan.slice.from[0] + at.from;

  Worker in_cache = worker;
  in_cache.stream = false;
  if (op.scatters) {
    copy.from[0] += positions.begin * along.to;
    slice.from[0] = copy.to = stage;
    RunElementwise(copy, Operation::Copy(width), in_cache, {});
    MoveIndexed(part, in_cache, {});
  } else {
    copy.to += positions.begin * along.to;
    copy.from[0] = slice.to = stage;
    MoveIndexed(part, in_cache, {});
    plan::FlipToAscending(copy);
    plan::SortByDestination(copy);
    RunElementwise(copy, Operation::Copy(width), worker, {});
  }
}

}  // namespace

bool SuitsSlabs(const IndexOp& op) {
  const int64_t width = SizeOf(op.dtype);
  const Compact compact = CompactBytes(op);
  return op.plan.positions.rank == 1 &&
         op.plan.positions.axes[0].extent >= kManyPositions &&
         op.plan.positions.axes[0].to != 0 && op.plan.extent > 1 &&
         std::abs(op.plan.stride) < kLineBytes && compact.in_table == width &&
         compact.listed >= kLineBytes;
}

void MoveSlabs(const IndexOp& op, const Worker& worker, Share share) {
  const int64_t width = SizeOf(op.dtype);
  const int64_t count = op.plan.positions.axes[0].extent;
  const int64_t elements = kSlabBytes / width;
  int64_t room = std::max(kLeastRowBytes / width, elements / count);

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
  const int64_t per_slab = elements / (inside * length);
  const int64_t parts = CeilDiv(along.extent, length);
  const LoopSpan outer = LoopSpan(rows).subspan(cut + 1);

  const Range range = share.Of(parts * NumIterations(outer));
  for (int64_t i = range.begin; i < range.end; ++i) {
    const int64_t first = i % parts * length;
    rows[cut].extent = std::min(length, along.extent - first);
    Offsets at = LoopCursor(outer, i / parts).at();
    at = {at.to + first * along.to, at.from + first * along.from[0]};
    for (int64_t p = 0; p < count; p += per_slab) {
      MoveSlab(op, LoopSpan(rows).first(cut + 1), at,
               {p, std::min(count, p + per_slab)}, worker);
    }
  }
}

}  // namespace restride::cpu
