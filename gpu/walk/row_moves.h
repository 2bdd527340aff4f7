// Moves a thread's slots straight through its registers, all loads before any
// store. There is one function for each RowMode.

#ifndef RESTRIDE_GPU_WALK_ROW_MOVES_H_
#define RESTRIDE_GPU_WALK_ROW_MOVES_H_

#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/device.h"
#include "restride/gpu/walk/chunks.h"
#include "restride/gpu/walk/rows.h"

namespace restride::gpu::RESTRIDE_VENDOR {

// Each slot is one aligned access of type T on either side.
template <typename T, int kItems>
__device__ __forceinline__ void MoveAligned(const RowSlot (&slots)[kItems]) {
  T values[kItems] = {};
  RESTRIDE_UNROLL
  for (int u = 0; u < kItems; ++u) {
    const Address from = slots[u].from + Address{slots[u].column} * sizeof(T);
    if (slots[u].exists) values[u] = LoadGlobal<T>(PointerTo(from));
  }
  RESTRIDE_UNROLL
  for (int u = 0; u < kItems; ++u) {
    const Address to = slots[u].to + Address{slots[u].column} * sizeof(T);
    if (slots[u].exists) StoreGlobal(PointerTo(to), values[u]);
  }
}

// Each row is one aligned access of `width` bytes, from 1 to 8.
template <int kItems>
__device__ __forceinline__ void MoveElements(const RowSlot (&slots)[kItems],
                                             int width) {
  if (width == 1) MoveAligned<Unit<1>>(slots);
  if (width == 2) MoveAligned<Unit<2>>(slots);
  if (width == 4) MoveAligned<Unit<4>>(slots);
  if (width == 8) MoveAligned<Unit<8>>(slots);
}

template <int kItems>
__device__ __forceinline__ void MoveShifted(const RowSlot (&slots)[kItems],
                                            int64_t row_bytes, Hull source) {
  Address from[kItems];
  Address to[kItems];
  ByteRange ranges[kItems];
  RESTRIDE_UNROLL
  for (int u = 0; u < kItems; ++u) {
    const RowChunk chunk = ChunkOfRow(slots[u], row_bytes);
    from[u] = slots[u].from + chunk.position;
    to[u] = slots[u].to + chunk.position;
    ranges[u] = chunk.range;
  }
  Chunk values[kItems];
  LoadChunks(from, ranges, source, values);
  RESTRIDE_UNROLL
  for (int u = 0; u < kItems; ++u) StoreChunk(to[u], values[u], ranges[u]);
}

}  // namespace restride::gpu::RESTRIDE_VENDOR

#endif  // RESTRIDE_GPU_WALK_ROW_MOVES_H_
