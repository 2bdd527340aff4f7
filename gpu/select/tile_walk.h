// Lays a tile out in shared memory, and writes down each operand's walk of it.

#ifndef RESTRIDE_GPU_SELECT_TILE_WALK_H_
#define RESTRIDE_GPU_SELECT_TILE_WALK_H_

#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/select/batch.h"
#include "restride/gpu/select/tile_operand.h"
#include "restride/gpu/select/tile_problem.h"

namespace restride::gpu {

// The choices that decide which banks a piece's warp touches.
struct Arrangement {
  // Neighbouring lanes take this many slots of a run, and then move on to the
  // next run. 0 stands for all of them.
  int lanes = 0;
  int padding = 0;  // Bytes after each of the whole's runs; a multiple of 16.
};

// What all the walks of one plan have in common.
struct TileGeometry {
  // `tile` has the widest group along the joined axis.
  TileGeometry(const TileProblem& problem, const PerAxis& tile,
               bool groups_differ, int padding, const Limits& limits);

  // `count` indices along a cut axis, in its field; 0 for any other axis.
  uint32_t InCutField(int axis, int64_t count) const {
    return cut_shifts[axis] < 0
               ? 0
               : static_cast<uint32_t>(count) << cut_shifts[axis];
  }

  int unit;
  bool moves_bytes;  // Whether a unit is a byte, in the image too.
  int64_t max_narrow_offset;
  PerAxis tile;
  AxisList grid;  // Those with several tiles, but for the joined one.

  PerAxis image_strides;
  PerAxis piece_order;       // As TileProblem has
  PerAxis index_strides;     // these two.
  int64_t image_origin = 0;  // Of the tile's first unit.
  int64_t image_bytes;

  PerAxis cut_shifts;  // -1 where the axis is not cut.
  uint32_t cut_bias = 0;
  uint32_t cut_guards = 0;
};

struct WalkSummary {
  uint32_t offset;
  uint32_t slots;
  uint32_t padded_slots;  // With those that the arrangement leaves idle.
};

// kIndices has the whole's slots, and leads to their indices.
enum class WalkOf : uint8_t { kPiece, kWhole, kIndices };

// Appends a TileWalk. The operand's runs start at multiples of `alignment` from
// the strides' point of view, if it is a destination.
WalkSummary AppendWalk(const TileGeometry& geometry, const TileOperand& operand,
                       WalkOf role, int alignment, int lanes, Records& records);

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_SELECT_TILE_WALK_H_
