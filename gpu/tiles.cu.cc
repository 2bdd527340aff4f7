// The Tiles family: transposes, interleaves, steps, reversals and joins of
// narrow pieces, all through an image in shared memory. See args/tiles.h.

#include "restride/gpu/args/tiles.h"

#include <cstddef>
#include <cstdint>

#include "restride/gpu/args/batch.h"
#include "restride/gpu/args/variants.h"
#include "restride/gpu/device.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/walk/image.h"
#include "restride/gpu/walk/jobs.h"
#include "restride/gpu/walk/tiles.h"

namespace restride::gpu::RESTRIDE_VENDOR {
namespace {

// The whole is the source, and the pieces gather from its image.
template <int kUnit, int kItems>
__device__ __forceinline__ void GatherTile(const TilePlan& plan,
                                           const Assignment& mine) {
  const Tile tile(plan, mine.block);
  const Image<kUnit> image(plan);
  tile.Whole(mine.job.from).Load<kItems>([&](auto chunk, const Chunk& value) {
    image.Write(chunk.run + chunk.position, value);
  });
  __syncthreads();
  GatherPiece(image, tile.Piece(mine.job.to));
}

template <bool kGathers, int kUnit, int kItems, size_t kBytes>
__global__ void __launch_bounds__(kMaxTileThreads,
                                  kResidentTileThreads / kMaxTileThreads)
    Tiles(RESTRIDE_ARGS(BatchArgs<kBytes>) args) {
  const BatchHeader& batch = InPlace(args).header;
  const Assignment mine = FindJob(batch);
  const TilePlan& plan = *RecordAt<TilePlan>(&batch, mine.job.plan);
  if (mine.block >= plan.blocks) return;
  if constexpr (kGathers) {
    GatherTile<kUnit, kItems>(plan, mine);
  } else {
    ScatterTile<kUnit, kItems>(plan, mine);
  }
}

}  // namespace

#define RESTRIDE_TILE_TIERS(name, ...)                            \
  RESTRIDE_KERNEL(name "/4k", Tiles<__VA_ARGS__, kTileTiers[0]>), \
      RESTRIDE_LARGE_KERNEL(name "/32k", Tiles<__VA_ARGS__, kTileTiers[1]>)
#define RESTRIDE_TILE_UNITS(name, gathers, items)        \
  RESTRIDE_TILE_TIERS(name "/1", gathers, 1, items),     \
      RESTRIDE_TILE_TIERS(name "/2", gathers, 2, items), \
      RESTRIDE_TILE_TIERS(name "/4", gathers, 4, items), \
      RESTRIDE_TILE_TIERS(name "/8", gathers, 8, items)
#define RESTRIDE_TILE_DIRECTIONS(name, items)       \
  RESTRIDE_TILE_UNITS(name "/gather", true, items), \
      RESTRIDE_TILE_UNITS(name "/scatter", false, items)

KernelTable TileKernels() {
  static const Kernel kKernels[] = {
      RESTRIDE_TILE_DIRECTIONS("tiles", kTileItems[0]),
#ifdef RESTRIDE_TUNING_CANDIDATES
      RESTRIDE_TILE_DIRECTIONS("candidate/tiles_1", kTileItems[1]),
#endif
  };
  return KernelTable(kKernels);
}

}  // namespace restride::gpu::RESTRIDE_VENDOR
