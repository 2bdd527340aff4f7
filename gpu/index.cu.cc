// The Index family: Gather, and Scatter where no index repeats.

#include "restride/gpu/args/index.h"

#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/rows.h"
#include "restride/gpu/device.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/walk/chunks.h"
#include "restride/gpu/walk/index.h"
#include "restride/gpu/walk/row_moves.h"
#include "restride/gpu/walk/rows.h"
#include "restride/kernels/op_kinds.h"

namespace restride::gpu::RESTRIDE_VENDOR {
namespace {

template <RowMode kMode>
__global__ void __launch_bounds__(kIndexThreads)
    IndexRows(RESTRIDE_ARGS(IndexArgs) given) {
  const IndexArgs& args = InPlace(given);
  auto mine = StripedSlots<kIndexRowItems>(args);
  if constexpr (kMode == RowMode::kAligned) {
    MoveAligned<Chunk>(mine.slots);
  } else if constexpr (kMode == RowMode::kElements) {
    MoveElements(mine.slots, args.row_bytes);
  } else {
    MoveShifted(mine.slots, args.row_bytes, {args.from_begin, args.from_end});
  }
  if (mine.bad == 0 || args.rule.bad_index != BadIndex::kFill) return;
  RESTRIDE_UNROLL
  for (int u = 0; u < kIndexRowItems; ++u) {
    RowSlot& slot = mine.slots[u];
    slot.exists = (mine.bad >> u & 1) != 0;
    const RowChunk chunk = ChunkOfRow(slot, args.row_bytes);
    StoreChunk(slot.to + chunk.position, FillChunk(args), chunk.range);
  }
}

// One thread's share of a packed launch: aligned chunks of the dense side,
// which starts at args.to, and the units of the table that belong in them. The
// table is the `from` of the walk whichever way the data goes.
template <int kUnit>
class PackedChunks {
 public:
  __device__ __forceinline__ explicit PackedChunks(const IndexArgs& args)
      : args_(args), mine_(Find(args)) {}

  __device__ __forceinline__ void Gather() const {
    Unit<kUnit> units[kChunks][kUnits];
    RESTRIDE_UNROLL
    for (int u = 0; u < kItems; ++u) {
      Unit<kUnit>& unit = units[u / kUnits][u % kUnits];
      unit = Extract<kUnit>(FillChunk(args_), u % kUnits * kUnit);
      if (mine_.slots[u].exists) unit = LoadGlobal<Unit<kUnit>>(InTable(u));
    }
    const uint32_t filled =
        args_.rule.bad_index == BadIndex::kFill ? mine_.bad : 0;
    RESTRIDE_UNROLL
    for (int c = 0; c < kChunks; ++c) {
      const uint32_t wanted = Existing(c) | (filled >> c * kUnits & kWhole);
      const Chunk chunk = Pack<kUnit>(units[c]);
      if (wanted == kWhole) {
        StoreGlobal(PointerTo(ChunkAt(c)), chunk);
      } else {
        StoreUnits<kUnit>(ChunkAt(c), chunk, wanted);
      }
    }
  }

  __device__ __forceinline__ void Scatter() const {
    Address at[kChunks];
    ByteRange wanted[kChunks];
    const Hull dense = {args_.to, args_.to + Address{args_.slots} * kUnit};
    RESTRIDE_UNROLL
    for (int c = 0; c < kChunks; ++c) {
      at[c] = ChunkAt(c);
      wanted[c] = Clip(static_cast<int64_t>(dense.begin - at[c]),
                       static_cast<int64_t>(dense.end - at[c]));
    }
    Chunk chunks[kChunks];
    LoadChunks(at, wanted, dense, chunks);
    RESTRIDE_UNROLL
    for (int u = 0; u < kItems; ++u) {
      if (!mine_.slots[u].exists) continue;
      StoreGlobal(InTable(u),
                  Extract<kUnit>(chunks[u / kUnits], u % kUnits * kUnit));
    }
  }

 private:
  static constexpr int kItems = PackedItems(kUnit);
  static constexpr int kUnits = kChunkBytes / kUnit;  // In a chunk.
  static constexpr int kChunks = kItems / kUnits;
  static constexpr uint32_t kWhole = (1U << kUnits) - 1;
  using Slots = IndexedSlots<kItems, /*kAdjacent=*/kUnits>;

  static __device__ __forceinline__ uint32_t ChunkNumber(int c) {
    return (blockIdx.x * kChunks + c) * kIndexThreads + threadIdx.x;
  }

  // The units before the dense side's start wrap round to past its end.
  static __device__ __forceinline__ Slots Find(const IndexArgs& args) {
    const uint32_t before = args.to % kChunkBytes / kUnit;
    uint32_t numbers[kItems];
    RESTRIDE_UNROLL
    for (int u = 0; u < kItems; ++u) {
      numbers[u] = ChunkNumber(u / kUnits) * kUnits + u % kUnits - before;
    }
    return Slots(args, numbers);
  }

  __device__ __forceinline__ Address ChunkAt(int c) const {
    return (args_.to / kChunkBytes + ChunkNumber(c)) * kChunkBytes;
  }

  __device__ __forceinline__ void* InTable(int u) const {
    return PointerTo(mine_.slots[u].from + mine_.slots[u].column * kUnit);
  }

  // A bit for each unit of the chunk.
  __device__ __forceinline__ uint32_t Existing(int c) const {
    uint32_t units = 0;
    RESTRIDE_UNROLL
    for (int i = 0; i < kUnits; ++i) {
      units |= mine_.slots[c * kUnits + i].exists ? 1U << i : 0;
    }
    return units;
  }

  const IndexArgs& args_;
  const Slots mine_;
};

template <int kUnit>
__global__ void __launch_bounds__(kIndexThreads)
    IndexPacked(RESTRIDE_ARGS(IndexArgs) given) {
  const IndexArgs& args = InPlace(given);
  const PackedChunks<kUnit> chunks(args);
  if (args.scatters) {
    chunks.Scatter();
  } else {
    chunks.Gather();
  }
}

}  // namespace

KernelTable IndexKernels() {
  static const Kernel kKernels[] = {
      RESTRIDE_KERNEL("index/aligned", IndexRows<RowMode::kAligned>),
      RESTRIDE_KERNEL("index/elements", IndexRows<RowMode::kElements>),
      RESTRIDE_KERNEL("index/shifted", IndexRows<RowMode::kShifted>),
      RESTRIDE_KERNEL("index/packed/1", IndexPacked<1>),
      RESTRIDE_KERNEL("index/packed/2", IndexPacked<2>),
      RESTRIDE_KERNEL("index/packed/4", IndexPacked<4>),
      RESTRIDE_KERNEL("index/packed/8", IndexPacked<8>),
  };
  return KernelTable(kKernels);
}

}  // namespace restride::gpu::RESTRIDE_VENDOR
