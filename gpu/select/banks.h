// A model of shared memory's banks, which picks a tile's swizzle.

#ifndef RESTRIDE_GPU_SELECT_BANKS_H_
#define RESTRIDE_GPU_SELECT_BANKS_H_

#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/tiles.h"

namespace restride::gpu {

struct SwizzleChoice {
  Swizzle swizzle;
  // For the pieces' accesses to 512 bytes. With no conflict it is 16 / unit, or
  // 4 if that is more.
  double passes;
};

// Replays some warps of the first tile, and tries swizzles on their accesses
// until one takes `enough` passes or fewer. `pieces` is the job's address of
// them, and a unit of theirs takes `image_unit` bytes of the image. Each try
// counts against `effort`, and none starts once that is spent.
SwizzleChoice ChooseSwizzle(const TilePlan& plan, Address pieces, int unit,
                            int image_unit, bool gathers, double enough,
                            int64_t& effort);

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_SELECT_BANKS_H_
