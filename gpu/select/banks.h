// A model of shared memory's banks, which picks a tile's swizzle.

#ifndef RESTRIDE_GPU_SELECT_BANKS_H_
#define RESTRIDE_GPU_SELECT_BANKS_H_

#include <cstdint>

#include "restride/gpu/args/tiles.h"
#include "restride/gpu/select/tile_problem.h"

namespace restride::gpu {

struct SwizzleChoice {
  Swizzle swizzle;
  Stagger stagger;
  // For the pieces' accesses to 512 bytes. With no conflict it is 16 / unit, or
  // 4 if that is more.
  double passes;
};

// Replays some warps of the first tile, and tries staggers and swizzles on
// their accesses until they take `enough` passes or fewer. Each try counts
// against `effort`, and none starts once that is spent.
SwizzleChoice ChooseSwizzle(const TilePlan& plan, const TileProblem& problem,
                            double enough, int64_t& effort);

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_SELECT_BANKS_H_
