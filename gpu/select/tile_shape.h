// Chooses the sides of a tile.

#ifndef RESTRIDE_GPU_SELECT_TILE_SHAPE_H_
#define RESTRIDE_GPU_SELECT_TILE_SHAPE_H_

#include "restride/gpu/kernel.h"
#include "restride/gpu/select/tile_problem.h"
#include "restride/gpu/tuning.h"

namespace restride::gpu {

// The tile's extent along each axis. Starting from one unit, it keeps doubling
// along whichever axis lengthens the shortest run of any operand. Along the
// joined axis the result is the most that a group may take. A `second` problem
// differs only in its whole, which has an image in the same tile.
PerAxis ChooseTileShape(const TileProblem& problem, const Limits& limits,
                        const Tuning& tuning,
                        const TileProblem* second = nullptr);

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_SELECT_TILE_SHAPE_H_
