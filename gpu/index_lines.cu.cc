// The IndexLines family: a Gather along the contiguous axis of a table with
// many lines. A block resolves the indices once, reads whole lines into shared
// memory and picks the elements from there.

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

// Shared memory holds a batch of the table's lines, and then for each position
// the offset of its element in a line.
template <int kUnit>
class StagedLines {
 public:
  __device__ __forceinline__ explicit StagedLines(const IndexArgs& args)
      : args_(args), lines_(args.lines) {}

  __device__ __forceinline__ void Load(uint32_t first, uint32_t count) const {
    constexpr int kItems = kIndexRowItems;
    const uint32_t chunks = count * lines_.table_columns.value;
    RESTRIDE_NO_UNROLL
    for (uint32_t n = threadIdx.x; n < chunks; n += kItems * kIndexThreads) {
      Address from[kItems];
      ByteRange wanted[kItems];
      RESTRIDE_UNROLL
      for (int u = 0; u < kItems; ++u) {
        uint32_t line = n + u * kIndexThreads;
        const bool exists = line < chunks;
        const uint32_t at = lines_.table_columns.TakeDigit(line) * kChunkBytes;
        from[u] = Locate(first + line).from + at;
        wanted[u] = Clip<int>(0, exists ? lines_.table_bytes - at : 0);
      }
      Chunk values[kItems];
      LoadChunks(from, wanted, {args_.from_begin, args_.from_end}, values);
      RESTRIDE_UNROLL
      for (int u = 0; u < kItems; ++u) {
        const uint32_t chunk = n + u * kIndexThreads;
        if (chunk >= chunks) continue;
        StoreShared(SharedMemory() + chunk * kChunkBytes, values[u]);
      }
    }
  }

  __device__ __forceinline__ void ResolvePositions() const {
    constexpr int kItems = kIndexRowItems;
    RESTRIDE_NO_UNROLL
    for (uint32_t n = kItems * threadIdx.x; n < lines_.positions;
         n += kItems * kIndexThreads) {
      RowSlot slots[kItems];
      Address index_at[kItems];
      RESTRIDE_UNROLL
      for (int u = 0; u < kItems; ++u) {
        const uint32_t position = n + u;
        // Only column 0 reports a bad index, and so only the first block.
        slots[u] = {0, 0, blockIdx.x, position < lines_.positions};
        index_at[u] = args_.index + lines_.index_step * position;
      }
      int64_t indices[kItems];
      FollowIndices</*kAdjacent=*/true>(args_.rule, slots, index_at, indices);
      RESTRIDE_UNROLL
      for (int u = 0; u < kItems; ++u) {
        const uint32_t position = n + u;
        if (position >= lines_.positions) continue;
        StoreShared(
            OffsetOf(position),
            static_cast<uint16_t>(slots[u].exists ? slots[u].from : kBad));
      }
    }
  }

  __device__ __forceinline__ void Store(uint32_t first, uint32_t count) const {
    RESTRIDE_NO_UNROLL
    for (uint32_t n = threadIdx.x; n < count * lines_.columns.value;
         n += kIndexThreads) {
      uint32_t line = n;
      const uint32_t column = lines_.columns.TakeDigit(line);
      const RowSlot slot = {0, Locate(first + line).to, column, true};
      const RowChunk chunk = ChunkOfRow(slot, lines_.positions * kUnit);
      if (chunk.range.empty()) continue;

      const char* staged =
          SharedMemory() + line * lines_.table_columns.value * kChunkBytes;
      const int lead = static_cast<int>(chunk.position) / kUnit;
      uint32_t good = 0;
      bool any_bad = false;
      Unit<kUnit> units[kUnits];
      RESTRIDE_UNROLL
      for (int i = 0; i < kUnits; ++i) {
        const uint32_t position = lead + i;  // It wraps if negative.
        const bool inside = position < lines_.positions;
        const uint32_t offset = LoadShared<uint16_t>(
            OffsetOf(inside ? position : lines_.positions - 1));
        units[i] = Extract<kUnit>(FillChunk(args_), i * kUnit);
        any_bad |= offset == kBad;
        if (offset == kBad) continue;
        units[i] = LoadShared<Unit<kUnit>>(staged + offset);
        good |= inside ? 1U << i : 0;
      }
      const Address to = slot.to + chunk.position;
      if (any_bad && args_.rule.bad_index != BadIndex::kFill) {
        StoreUnits<kUnit>(to, Pack<kUnit>(units), good);
      } else {
        StoreChunk<kUnit>(to, Pack<kUnit>(units), chunk.range);
      }
    }
  }

 private:
  static constexpr int kUnits = kChunkBytes / kUnit;  // In a chunk.
  static constexpr uint32_t kBad = 0xFFFF;

  __device__ __forceinline__ RowSlot Locate(uint32_t line) const {
    uint32_t number[] = {line};
    RowSlot slot[1];
    Address unused[1];
    LocateIndexSlots(args_, number, slot, unused);
    return slot[0];
  }

  // Neighbouring lanes want positions that are kUnits apart, so those lie side
  // by side.
  __device__ __forceinline__ char* OffsetOf(uint32_t position) const {
    return SharedMemory() + lines_.offsets +
           position % kUnits * lines_.offsets_pitch +
           position / kUnits * sizeof(uint16_t);
  }

  const IndexArgs& args_;
  const IndexLines& lines_;
};

template <int kUnit>
__global__ void __launch_bounds__(kIndexThreads)
    GatherLines(RESTRIDE_ARGS(IndexArgs) given) {
  const IndexArgs& args = InPlace(given);
  const StagedLines<kUnit> staged(args);
  const uint32_t first = blockIdx.x * args.lines.per_block;
  const uint32_t left = args.slots - first;
  const uint32_t mine =
      left < args.lines.per_block ? left : args.lines.per_block;
  RESTRIDE_NO_UNROLL
  for (uint32_t done = 0; done < mine; done += args.lines.per_batch) {
    const uint32_t count =
        mine - done < args.lines.per_batch ? mine - done : args.lines.per_batch;
    if (done != 0) __syncthreads();
    staged.Load(first + done, count);
    if (done == 0) staged.ResolvePositions();
    __syncthreads();
    staged.Store(first + done, count);
  }
}

}  // namespace

KernelTable IndexLineKernels() {
  static const Kernel kKernels[] = {
      RESTRIDE_KERNEL("index/lines/1", GatherLines<1>),
      RESTRIDE_KERNEL("index/lines/2", GatherLines<2>),
      RESTRIDE_KERNEL("index/lines/4", GatherLines<4>),
      RESTRIDE_KERNEL("index/lines/8", GatherLines<8>),
  };
  return KernelTable(kKernels);
}

}  // namespace restride::gpu::RESTRIDE_VENDOR
