#include "restride/gpu/select/joins.h"

#include <cstddef>
#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/tuning.h"
#include "restride/kernels/plan/join.h"
#include "restride/shape/dtype.h"

namespace restride::gpu {
namespace {

int64_t WidthOf(const plan::JoinPlan& join) {
  return static_cast<int64_t>(SizeOf(join.dtype));
}

// Whether the whole has no gap of a sector up to and along the joined loop.
bool NeighboursTouch(const plan::JoinPlan& join) {
  int64_t run = WidthOf(join);
  for (int i = 0; i <= join.axis; ++i) {
    const plan::JoinPlan::Loop& loop = join.loops[i];
    if (loop.stride == 0 || loop.stride - run >= kSectorBytes) return false;
    run += loop.stride * (loop.extent - 1);
  }
  return true;
}

int64_t MeanPieceBytes(const plan::JoinPlan& join) {
  const plan::JoinPlan::Loop& joined = join.loops[join.axis];
  return joined.stride *
         (joined.extent / static_cast<int64_t>(join.pieces.size()));
}

// Whether every piece starts and ends on a 64-byte line of the whole.
bool PiecesFillLines(const plan::JoinPlan& join) {
  Address bits = AddressOf(join.whole);
  for (size_t i = join.axis + 1; i < join.loops.size(); ++i) {
    bits |= join.loops[i].stride;
  }
  for (const plan::JoinPlan::Piece& piece : join.pieces) {
    bits |= piece.extent * join.loops[join.axis].stride;
  }
  return bits % (2 * kSectorBytes) == 0;
}

}  // namespace

int64_t BytesOf(const plan::JoinPlan& join) {
  int64_t bytes = WidthOf(join);
  for (const plan::JoinPlan::Loop& loop : join.loops) bytes *= loop.extent;
  return bytes;
}

bool IsSmall(const plan::JoinPlan& join, const Tuning& tuning) {
  // An element can take a slot to itself.
  return BytesOf(join) < tuning.min_tile_slots * WidthOf(join);
}

bool PiecesAreNarrow(const plan::JoinPlan& join, const Tuning& tuning) {
  const bool repeats = join.axis + 1 < static_cast<int>(join.loops.size());
  return repeats && NeighboursTouch(join) &&
         MeanPieceBytes(join) < tuning.long_row_bytes && !PiecesFillLines(join);
}

bool IsSliver(const plan::JoinPlan& join, size_t piece, int64_t row_bytes,
              const Tuning& tuning) {
  return row_bytes ==
             join.pieces[piece].extent * join.loops[join.axis].stride &&
         row_bytes < tuning.long_row_bytes &&
         MeanPieceBytes(join) >= tuning.long_row_bytes;
}

}  // namespace restride::gpu
