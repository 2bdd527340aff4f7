// The IndexTiles family: a Gather, or a Scatter where no index repeats, whose
// two sides are contiguous along different axes. A block transposes one tile
// through shared memory. The indices may differ from one run of the table to
// the next.

#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/index.h"
#include "restride/gpu/device.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/walk/chunks.h"
#include "restride/gpu/walk/index.h"
#include "restride/gpu/walk/rows.h"
#include "restride/kernels/op_kinds.h"

namespace restride::gpu::RESTRIDE_VENDOR {
namespace {

// Shared memory holds the source's runs as lines, one under another, and then a
// byte for each line that says whether to leave it out.
template <int kUnit>
class IndexedTile {
 public:
  __device__ __forceinline__ explicit IndexedTile(const IndexArgs& args)
      : args_(args), tiling_(args.tiling) {
    uint32_t number[] = {blockIdx.x};
    LocateIndexSlots(args, number, origin_, index_at_);
    uint32_t tile = blockIdx.x;
    height_ = TakeSide(tiling_.down, kHeight, tile);
    width_ = TakeSide(tiling_.across, kLineBytes / kUnit, tile);
  }

  // Returns whether this thread has left a line out.
  __device__ __forceinline__ bool Load() const {
    constexpr int kItems = kIndexRowItems;
    const uint32_t column = threadIdx.x % kLineChunks;
    const auto line_of = [](int u) {
      return (u * kIndexThreads + threadIdx.x) / kLineChunks;
    };
    RowSlot slots[kItems];
    Address index_at[kItems];
    RESTRIDE_UNROLL
    for (int u = 0; u < kItems; ++u) {
      const uint32_t line = line_of(u);
      slots[u] = {origin_[0].from + tiling_.down.step.from * line, 0, column,
                  line < height_ && column * kUnits < width_};
      index_at[u] = index_at_[0] + tiling_.down.step.index * line;
    }
    int64_t indices[kItems];
    const uint32_t bad =
        args_.scatters ? 0
                       : FollowIndices(args_.rule, slots, index_at, indices);

    Address from[kItems];
    ByteRange wanted[kItems];
    RESTRIDE_UNROLL
    for (int u = 0; u < kItems; ++u) {
      from[u] = slots[u].from + column * kChunkBytes;
      wanted[u] = ChunkOfRow(slots[u], width_ * kUnit).range;
    }
    Chunk chunks[kItems];
    LoadChunks(from, wanted, {args_.from_begin, args_.from_end}, chunks);

    const uint32_t left_out = args_.rule.bad_index == BadIndex::kFill ? 0 : bad;
    RESTRIDE_UNROLL
    for (int u = 0; u < kItems; ++u) {
      if (bad >> u & 1) chunks[u] = FillChunk(args_);
      StoreShared(InImage(line_of(u), column * kChunkBytes), chunks[u]);
      if (column != 0) continue;
      StoreShared(LeftOut(line_of(u)), static_cast<uint8_t>(left_out >> u & 1));
    }
    return left_out != 0;
  }

  __device__ __forceinline__ void Store(bool any_left_out) const {
    RESTRIDE_NO_UNROLL
    for (uint32_t n = threadIdx.x; n < width_ * tiling_.columns.value;
         n += kIndexThreads) {
      uint32_t run = n;
      const uint32_t column = tiling_.columns.TakeDigit(run);
      RowSlot slot[] = {
          {0, origin_[0].to + tiling_.across.step.to * run, column, true}};
      if (args_.scatters) {
        int64_t index[1];
        FollowIndices(args_.rule, slot,
                      {index_at_[0] + tiling_.across.step.index * run}, index);
      }
      const RowChunk chunk = ChunkOfRow(slot[0], height_ * kUnit);
      if (chunk.range.empty()) continue;

      // Lines outside the tile wrap round, and are read but not stored.
      const uint32_t first = static_cast<uint32_t>(chunk.position) / kUnit;
      const auto line_of = [&](int i) { return (first + i) % kHeight; };
      Unit<kUnit> units[kUnits];
      RESTRIDE_UNROLL
      for (int i = 0; i < kUnits; ++i) {
        units[i] = LoadShared<Unit<kUnit>>(InImage(line_of(i), run * kUnit));
      }
      const Address to = slot[0].to + chunk.position;
      if (!any_left_out) {
        StoreChunk<kUnit>(to, Pack<kUnit>(units), chunk.range);
        continue;
      }
      uint32_t kept = 0;
      RESTRIDE_NO_UNROLL
      for (int i = chunk.range.begin / kUnit; i < chunk.range.end / kUnit;
           ++i) {
        if (LoadShared<uint8_t>(LeftOut(line_of(i))) == 0) kept |= 1U << i;
      }
      StoreUnits<kUnit>(to, Pack<kUnit>(units), kept);
    }
  }

 private:
  static constexpr int kUnits = kChunkBytes / kUnit;  // In a chunk.
  static constexpr int kHeight = IndexTileHeight(kUnit);
  static constexpr int kLineBytes = kIndexTileBytes / kHeight;
  static constexpr int kLineChunks = kLineBytes / kChunkBytes;

  // The elements along one side of the tile. Takes a digit off its number.
  static __device__ __forceinline__ uint32_t TakeSide(const IndexTileSide& side,
                                                      int full,
                                                      uint32_t& tile) {
    const int64_t left =
        side.elements - int64_t{side.step.extent.TakeDigit(tile)} * full;
    return left < full ? left : full;
  }

  // Neighbouring threads read lines that are kUnits apart, so each such group
  // of lines has its chunks in another order, and so in other banks.
  static __device__ __forceinline__ char* InImage(uint32_t line,
                                                  uint32_t byte) {
    return SharedMemory() + line * kLineBytes +
           (byte ^ (line / kUnits % 8 * kChunkBytes));
  }

  static __device__ __forceinline__ char* LeftOut(uint32_t line) {
    return SharedMemory() + kIndexTileBytes + line;
  }

  const IndexArgs& args_;
  const IndexTiling& tiling_;
  RowSlot origin_[1];
  Address index_at_[1];
  uint32_t height_;
  uint32_t width_;
};

template <int kUnit>
__global__ void __launch_bounds__(kIndexThreads)
    IndexTiles(RESTRIDE_ARGS(IndexArgs) given) {
  const IndexArgs& args = InPlace(given);
  const IndexedTile<kUnit> tile(args);
  tile.Store(SyncThreadsOr(tile.Load()));
}

}  // namespace

KernelTable IndexTileKernels() {
  static const Kernel kKernels[] = {
      RESTRIDE_KERNEL("index/tiles/1", IndexTiles<1>),
      RESTRIDE_KERNEL("index/tiles/2", IndexTiles<2>),
      RESTRIDE_KERNEL("index/tiles/4", IndexTiles<4>),
      RESTRIDE_KERNEL("index/tiles/8", IndexTiles<8>),
  };
  return KernelTable(kKernels);
}

}  // namespace restride::gpu::RESTRIDE_VENDOR
