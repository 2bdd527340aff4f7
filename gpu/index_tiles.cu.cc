// The IndexTiles family: a Gather, or a Scatter where no index repeats, that
// reorders on chip as Tiles does. The table is the whole, and each of its runs
// lies where an index says.

#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/batch.h"
#include "restride/gpu/args/index.h"
#include "restride/gpu/args/tiles.h"
#include "restride/gpu/args/variants.h"
#include "restride/gpu/device.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/walk/chunks.h"
#include "restride/gpu/walk/image.h"
#include "restride/gpu/walk/index.h"
#include "restride/gpu/walk/jobs.h"
#include "restride/gpu/walk/rows.h"
#include "restride/gpu/walk/tiles.h"
#include "restride/kernels/op_kinds.h"

namespace restride::gpu::RESTRIDE_VENDOR {
namespace {

constexpr int kItems = kTileItems[0];

// The detour of the table's slots through their indices. It calls
// on_bad(offset in the image, address) for each slot that it strikes out.
template <typename OnBad>
class ThroughIndices {
 public:
  __device__ __forceinline__ ThroughIndices(const IndexTilePlan& plan,
                                            const TilePlan& tiles,
                                            uint32_t block, OnBad on_bad)
      : rule_(plan.rule),
        walk_(tiles.IndexWalk()),
        start_(plan.index),
        on_bad_(on_bad) {
    RESTRIDE_NO_UNROLL
    for (uint32_t k = 0; k < tiles.grid_rank; ++k) {
      start_ += walk_.grid_steps()[k] * tiles.grid()[k].tiles.TakeDigit(block);
    }
  }

  template <int kCount>
  __device__ __forceinline__ void operator()(uint32_t first, uint32_t stride,
                                             const Slot (&slots)[kCount],
                                             Address (&at)[kCount],
                                             bool (&exist)[kCount]) const {
    Slot found[kCount] = {};
    AdvanceSlots(walk_, first, stride, found);
    RowSlot rows[kCount];
    Address index_at[kCount];
    RESTRIDE_UNROLL
    for (int u = 0; u < kCount; ++u) {
      rows[u] = {at[u], 0, slots[u].place & 0xFFFF, exist[u]};
      index_at[u] = start_ + static_cast<int32_t>(found[u].offset);
    }
    int64_t indices[kCount];
    const uint32_t bad = FollowIndices(rule_, rows, index_at, indices);
    RESTRIDE_UNROLL
    for (int u = 0; u < kCount; ++u) {
      at[u] = rows[u].from;
      exist[u] = rows[u].exists;
      if (bad >> u & 1) on_bad_((slots[u].place >> 16) + rows[u].column, at[u]);
    }
  }

 private:
  const IndexRule& rule_;
  const TileWalk& walk_;
  Address start_;  // Of the tile's first index.
  OnBad on_bad_;
};

template <typename OnBad>
__device__ __forceinline__ ThroughIndices<OnBad> DetourOf(
    const IndexTilePlan& plan, const TilePlan& tiles, uint32_t block,
    OnBad on_bad) {
  return {plan, tiles, block, on_bad};
}

// The image is followed by a byte for each of its chunks, which says whether a
// bad index has left it out.
__device__ __forceinline__ char* LeftOut(const TilePlan& tiles,
                                         uint32_t offset) {
  return SharedMemory() + tiles.image_bytes + offset / kChunkBytes;
}

// Gathers a unit at a time, but for those left out.
template <int kUnit>
__device__ __forceinline__ void GatherTheRest(const TilePlan& tiles,
                                              const TileCursor& piece) {
  const Image<kUnit> image(tiles);
  piece.Visit<1, /*kPlain=*/false>([&](const TileChunk<false>& chunk) {
    const uint32_t units = piece.UnitsOf<kUnit>(chunk);
    RESTRIDE_NO_UNROLL
    for (int i = 0; i < kChunkBytes / kUnit; ++i) {
      if ((units >> i & 1) == 0) continue;
      uint32_t offset[1];
      UnitOffsets(piece.walk(), chunk.run, {chunk.FirstUnit<kUnit>() + i},
                  offset);
      if (LoadShared<uint8_t>(LeftOut(tiles, offset[0])) != 0) continue;
      StoreGlobal(PointerTo(chunk.at + i * kUnit), image.LoadUnit(offset[0]));
    }
  });
}

template <int kUnit>
__device__ __forceinline__ void GatherTile(const IndexTilePlan& plan,
                                           const TilePlan& tiles,
                                           const Assignment& mine) {
  const Tile tile(tiles, mine.block);
  const Image<kUnit> image(tiles);
  bool left_out = false;
  const auto on_bad = [&](uint32_t offset, Address at) {
    if (plan.rule.bad_index == BadIndex::kFill) {
      const Chunk fill = FillChunk(plan);
      image.Write(offset, Realign(fill, fill, at % kChunkBytes));
    } else {
      StoreShared(LeftOut(tiles, offset), uint8_t{1});
      left_out = true;
    }
  };
  tile.Whole(mine.job.from)
      .Load<kItems>(
          [&](auto chunk, const Chunk& value) {
            image.Write(chunk.run + chunk.position, value);
            StoreShared(LeftOut(tiles, chunk.run + chunk.position), uint8_t{0});
          },
          DetourOf(plan, tiles, mine.block, on_bad));
  const bool any_left_out = SyncThreadsOr(left_out);
  const TileCursor piece = tile.Piece(mine.job.to);
  if (any_left_out) {
    GatherTheRest<kUnit>(tiles, piece);
  } else {
    GatherPiece(image, piece);
  }
}

template <bool kGathers, int kUnit>
__global__ void __launch_bounds__(kResidentIndexTileThreads)
    IndexTiles(RESTRIDE_ARGS(BatchArgs<kPortableBatch>) args) {
  const BatchHeader& batch = InPlace(args).header;
  const Assignment mine = FindJob(batch);
  const auto& plan = *RecordAt<IndexTilePlan>(&batch, mine.job.plan);
  const auto& tiles = *RecordAt<TilePlan>(&plan, sizeof(plan));
  if constexpr (kGathers) {
    GatherTile<kUnit>(plan, tiles, mine);
  } else {
    ScatterTile<kUnit, kItems>(
        tiles, mine,
        DetourOf(plan, tiles, mine.block, [](uint32_t, Address) {}));
  }
}

}  // namespace

KernelTable IndexTileKernels() {
  static const Kernel kKernels[] = {
      RESTRIDE_KERNEL("index/tiles/gather/1", IndexTiles<true, 1>),
      RESTRIDE_KERNEL("index/tiles/gather/2", IndexTiles<true, 2>),
      RESTRIDE_KERNEL("index/tiles/gather/4", IndexTiles<true, 4>),
      RESTRIDE_KERNEL("index/tiles/gather/8", IndexTiles<true, 8>),
      RESTRIDE_KERNEL("index/tiles/scatter/1", IndexTiles<false, 1>),
      RESTRIDE_KERNEL("index/tiles/scatter/2", IndexTiles<false, 2>),
      RESTRIDE_KERNEL("index/tiles/scatter/4", IndexTiles<false, 4>),
      RESTRIDE_KERNEL("index/tiles/scatter/8", IndexTiles<false, 8>),
  };
  return KernelTable(kKernels);
}

}  // namespace restride::gpu::RESTRIDE_VENDOR
