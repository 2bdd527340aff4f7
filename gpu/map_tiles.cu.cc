// The MapTiles family: casts and arithmetic on any layout. Each source goes
// into an image in shared memory as the whole of a Tiles copy does, so whatever
// repeats is read once a tile, and the destination gathers from the images.

#include <cstdint>

#include "restride/gpu/args/batch.h"
#include "restride/gpu/args/map.h"
#include "restride/gpu/args/tiles.h"
#include "restride/gpu/args/variants.h"
#include "restride/gpu/device.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/walk/chunks.h"
#include "restride/gpu/walk/image.h"
#include "restride/gpu/walk/jobs.h"
#include "restride/gpu/walk/map.h"
#include "restride/gpu/walk/tiles.h"

namespace restride::gpu::RESTRIDE_VENDOR {
namespace {

// One source's image, and where the destination's walk finds its elements
// there.
template <typename Map>
class TiledSource {
 public:
  // The second image follows the first.
  __device__ __forceinline__ TiledSource(const MapPlan& plan, int source)
      : tiles_(plan.WalkOf<TilePlan>(source, Map::kSources)),
        image_(tiles_,
               source == 0
                   ? 0
                   : plan.WalkOf<TilePlan>(0, Map::kSources).image_bytes),
        walk_(tiles_.WalkAt(tiles_.pieces()[0].walk)) {}

  __device__ __forceinline__ void Load(uint32_t block, Address from) const {
    Tile(tiles_, block)
        .Whole(from)
        .Load<kTileItems[0]>([&](auto chunk, const Chunk& value) {
          image_.Write(chunk.run + chunk.position, value);
        });
  }

  // In this image, the start of the run that has a slot of the destination.
  __device__ __forceinline__ uint32_t RunOf(uint32_t slot) const {
    Slot found[1] = {{0, uint32_t{walk_.image_origin} << 16, 0}};
    AdvanceSlots(walk_, slot, 0, found);
    return found[0].place >> 16;
  }

  // The elements for one part of a chunk of the destination.
  template <bool kPlain>
  __device__ __forceinline__ Chunk Read(const TileChunk<kPlain>& chunk,
                                        uint32_t run, int part) const {
    const int skipped = part * Map::kPartElements;
    const auto in_part = [&](int byte) {
      return (byte / Map::kTo - skipped) * Map::kFrom;
    };
    const ByteRange wanted =
        kPlain ? chunk.range
               : Clip(in_part(chunk.range.begin), in_part(chunk.range.end));
    return image_.template Gather<kPlain, Map::kPartElements>(
        walk_, run, chunk.template FirstUnit<Map::kTo>() + skipped, wanted);
  }

 private:
  const TilePlan& tiles_;
  Image<Map::kFrom, Map::kTo> image_;
  const TileWalk& walk_;
};

template <typename Map>
constexpr int kResidentThreads =
    ResidentMapThreads({Map::kSources, Map::kFrom, Map::kTo});

template <typename Map>
__global__ void __launch_bounds__(kResidentThreads<Map>)
    MapTiles(RESTRIDE_ARGS(BatchArgs<kMapVectorTiers[0]>) args) {
  const BatchHeader& batch = InPlace(args).header;
  const Assignment mine = FindJob(batch);
  const MapPlan& plan = *RecordAt<MapPlan>(&batch, mine.job.plan);
  const TilePlan& tiles = plan.WalkOf<TilePlan>(0, Map::kSources);
  if (mine.block >= tiles.blocks) return;
  const int swapped = Map::kSources == 2 ? plan.second().swapped : 0;
  RESTRIDE_NO_UNROLL
  for (int s = 0; s < Map::kSources; ++s) {
    TiledSource<Map>(plan, s).Load(mine.block,
                                   plan.AddressOf(s ^ swapped, mine.job));
  }
  __syncthreads();

  const TiledSource<Map> first(plan, 0);
  const TiledSource<Map> last(plan, Map::kSources - 1);
  const TileCursor to = Tile(tiles, mine.block).Piece(mine.job.to);
  to.Store<Map::kTo, /*kAtOnce=*/1>([&](auto chunk) {
    const uint32_t runs[] = {chunk.run,
                             Map::kSources == 1 ? 0 : last.RunOf(chunk.slot)};
    const auto read = [&](int part, Chunk(&sources)[Map::kSources]) {
      const Chunk x = first.Read(chunk, runs[0], part);
      sources[0] = x;
      if constexpr (Map::kSources == 2) {
        const Chunk y = last.Read(chunk, runs[1], part);
        RESTRIDE_UNROLL
        for (int w = 0; w < 4; ++w) {
          sources[0].word[w] = swapped ? +y.word[w] : +x.word[w];
          sources[1].word[w] = swapped ? +x.word[w] : +y.word[w];
        }
      }
    };
    return Map::MakeChunk(plan, to.UnitsOf<Map::kTo>(chunk), read);
  });
}

}  // namespace

#define RESTRIDE_MAP_TILES(...) \
  RESTRIDE_MAP_KERNEL("map_tiles", MapTiles, __VA_ARGS__)

KernelTable MapTileKernels() {
  static const Kernel kKernels[] = {RESTRIDE_MAP_SHAPES(RESTRIDE_MAP_TILES)};
  return KernelTable(kKernels);
}

}  // namespace restride::gpu::RESTRIDE_VENDOR
