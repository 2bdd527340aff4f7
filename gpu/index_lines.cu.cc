// The IndexLines family: a Gather, or a Scatter where no index repeats, along
// the contiguous axis of many lines. A block resolves the indices once for all
// its lines. A gather reads whole lines into shared memory, and picks the
// elements from there.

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

constexpr int kItems = kIndexRowItems;

// The lines of this block.
struct BlockLines {
  __device__ __forceinline__ explicit BlockLines(const IndexArgs& args)
      : first(blockIdx.x * args.lines.per_block),
        count(args.slots - first < args.lines.per_block
                  ? args.slots - first
                  : args.lines.per_block) {}

  uint32_t first;
  uint32_t count;
};

// The offsets in a line of the table, as `from` or `to`, for some positions
// from `first`. Bad indices are reported only if `repeat` is 0.
template <int kCount>
__device__ __forceinline__ void FollowPositions(const IndexArgs& args,
                                                uint32_t first, uint32_t repeat,
                                                RowSlot (&slots)[kCount]) {
  Address index_at[kCount];
  RESTRIDE_UNROLL
  for (int u = 0; u < kCount; ++u) {
    slots[u] = {0, 0, repeat, first + u < args.lines.positions};
    index_at[u] = args.index + args.lines.index_step * (first + u);
  }
  int64_t indices[kCount];
  FollowIndices</*kAdjacent=*/kCount>(args.rule, slots, index_at, indices);
}

// Shared memory holds a batch of the table's lines, and then for each position
// the offset of its element in a line.
template <int kUnit>
class StagedLines {
 public:
  __device__ __forceinline__ explicit StagedLines(const IndexArgs& args)
      : args_(args), lines_(args.lines) {}

  __device__ __forceinline__ void Load(uint32_t first, uint32_t count) const {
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
    RESTRIDE_NO_UNROLL
    for (uint32_t n = kItems * threadIdx.x; n < lines_.positions;
         n += kItems * kIndexThreads) {
      RowSlot slots[kItems];
      FollowPositions(args_, n, /*repeat=*/blockIdx.x, slots);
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
  const auto [first, mine] = BlockLines(args);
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

// One chunk's worth of positions, which a thread scatters in line after line.
template <int kUnit>
class ScatteredColumn {
 public:
  __device__ __forceinline__ ScatteredColumn(const IndexArgs& args,
                                             uint32_t column, uint32_t repeat)
      : args_(args), at_(column * kChunkBytes) {
    constexpr int kAtOnce = kUnits < 8 ? kUnits : 8;
    RESTRIDE_UNROLL
    for (int done = 0; done < kUnits; done += kAtOnce) {
      RowSlot slots[kAtOnce];
      FollowPositions(args, column * kUnits + done, repeat, slots);
      RESTRIDE_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        offsets_[done + i] = static_cast<int32_t>(slots[i].to);
        good_ |= slots[i].exists ? 1U << (done + i) : 0;
      }
    }
  }

  // Takes kItems lines that are `step` apart, as far as they come before `end`.
  __device__ __forceinline__ void Move(uint32_t first, uint32_t step,
                                       uint32_t end) const {
    uint32_t numbers[kItems];
    RESTRIDE_UNROLL
    for (int u = 0; u < kItems; ++u) {
      numbers[u] = first + u * step < end ? first + u * step : args_.slots;
    }
    RowSlot lines[kItems];
    Address from[kItems];
    LocateIndexSlots(args_, numbers, lines, /*index_at=*/from);
    const auto left = static_cast<int>(args_.lines.positions * kUnit - at_);
    ByteRange wanted[kItems];
    RESTRIDE_UNROLL
    for (int u = 0; u < kItems; ++u) {
      from[u] = lines[u].from + at_;
      wanted[u] = Clip(0, lines[u].exists ? left : 0);
    }
    Chunk values[kItems];
    LoadChunks(from, wanted, {args_.from_begin, args_.from_end}, values);
    RESTRIDE_UNROLL
    for (int u = 0; u < kItems; ++u) {
      if (!lines[u].exists) continue;
      RESTRIDE_UNROLL
      for (int i = 0; i < kUnits; ++i) {
        if ((good_ >> i & 1) == 0) continue;
        StoreGlobal(PointerTo(lines[u].to + offsets_[i]),
                    Extract<kUnit>(values[u], i * kUnit));
      }
    }
  }

 private:
  static constexpr int kUnits = kChunkBytes / kUnit;  // In a chunk.

  const IndexArgs& args_;
  uint32_t at_;  // In a line of the values.
  int32_t offsets_[kUnits];
  uint32_t good_ = 0;
};

template <int kUnit>
__global__ void __launch_bounds__(kIndexThreads)
    ScatterLines(RESTRIDE_ARGS(IndexArgs) given) {
  const IndexArgs& args = InPlace(given);
  const BlockLines mine(args);
  const uint32_t step = args.lines.per_batch;
  const uint32_t end = mine.first + mine.count;
  RESTRIDE_NO_UNROLL
  for (uint32_t n = threadIdx.x; n < args.lines.columns.value * step;
       n += kIndexThreads) {
    uint32_t line = n;
    const uint32_t number = args.lines.columns.TakeDigit(line);
    line += mine.first;
    const ScatteredColumn<kUnit> column(args, number, /*repeat=*/line);
    RESTRIDE_NO_UNROLL
    for (; line < end; line += kItems * step) column.Move(line, step, end);
  }
}

}  // namespace

KernelTable IndexLineKernels() {
  static const Kernel kKernels[] = {
      RESTRIDE_KERNEL("index/lines/gather/1", GatherLines<1>),
      RESTRIDE_KERNEL("index/lines/gather/2", GatherLines<2>),
      RESTRIDE_KERNEL("index/lines/gather/4", GatherLines<4>),
      RESTRIDE_KERNEL("index/lines/gather/8", GatherLines<8>),
      RESTRIDE_KERNEL("index/lines/scatter/1", ScatterLines<1>),
      RESTRIDE_KERNEL("index/lines/scatter/2", ScatterLines<2>),
      RESTRIDE_KERNEL("index/lines/scatter/4", ScatterLines<4>),
      RESTRIDE_KERNEL("index/lines/scatter/8", ScatterLines<8>),
  };
  return KernelTable(kKernels);
}

}  // namespace restride::gpu::RESTRIDE_VENDOR
