// The walk of the Rows and Fill families: from slot numbers to addresses.

#ifndef RESTRIDE_GPU_WALK_ROWS_H_
#define RESTRIDE_GPU_WALK_ROWS_H_

#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/batch.h"
#include "restride/gpu/args/rows.h"
#include "restride/gpu/device.h"
#include "restride/gpu/walk/chunks.h"

namespace restride::gpu::RESTRIDE_VENDOR {

struct RowSlot {
  Address from;     // The start of the row in the source,
  Address to;       // and in the destination.
  uint32_t column;  // Which of the row's slots this is.
  bool exists;
};

// A thread's slots. They lie blockDim.x apart, so a warp's are neighbours.
template <int kCount>
__device__ __forceinline__ void LocateRowSlots(const RowPlan& plan,
                                               const Job& job, uint32_t block,
                                               RowSlot (&slots)[kCount]) {
  uint32_t rest[kCount];
  RESTRIDE_UNROLL
  for (int u = 0; u < kCount; ++u) {
    rest[u] = (block * kCount + u) * blockDim.x + threadIdx.x;
    slots[u] = {job.from, job.to, rest[u], rest[u] < plan.slots};
  }
  if (plan.rank == 0) return;

  const RowLoop* loops = plan.loops();
  const auto advance = [](RowSlot& slot, const RowLoop& loop, uint32_t index) {
    slot.from += loop.from * index;
    slot.to += loop.to * index;
  };
  RESTRIDE_UNROLL
  for (int u = 0; u < kCount; ++u) {
    slots[u].column = loops[0].inside.TakeDigit(rest[u]);
  }
  const uint32_t outermost = plan.rank - 1;
  RESTRIDE_NO_UNROLL
  for (uint32_t k = 0; k < outermost; ++k) {
    RESTRIDE_UNROLL
    for (int u = 0; u < kCount; ++u) {
      advance(slots[u], loops[k], loops[k + 1].inside.TakeDigit(rest[u]));
    }
  }
  RESTRIDE_UNROLL
  for (int u = 0; u < kCount; ++u) advance(slots[u], loops[outermost], rest[u]);
}

// The aligned chunk of the destination that a slot stands for.
struct RowChunk {
  int64_t position;  // From the row's start; negative if that is misaligned.
  ByteRange range;   // Its bytes that belong to the row.
};

__device__ __forceinline__ RowChunk ChunkOfRow(const RowSlot& slot,
                                               int64_t row_bytes) {
  const int phase = slot.to % kChunkBytes;
  const int64_t position = int64_t{slot.column} * kChunkBytes - phase;
  const int64_t left = row_bytes - position;
  const int end = left < kChunkBytes ? static_cast<int>(left) : kChunkBytes;
  return {position, {slot.column == 0 ? phase : 0, slot.exists ? end : 0}};
}

// The digits of the last slot give every loop's extent, so a plan need not
// spend argument bytes on the hull.
__device__ __forceinline__ Hull SourceHull(const RowPlan& plan, Address from) {
  Hull hull = {from, from + plan.RowBytes()};
  const RowLoop* loops = plan.loops();
  const auto extend = [&](Address stride, uint32_t last) {
    const Address reach = stride * last;
    const bool down = static_cast<int64_t>(stride) < 0;
    hull.begin += down ? reach : 0;
    hull.end += down ? 0 : reach;
  };
  uint32_t rest = plan.slots - 1;
  RESTRIDE_NO_UNROLL
  for (uint32_t k = 0; k < plan.rank; ++k) {
    rest = loops[k].inside.Quotient(rest);
    extend(loops[k].from,
           k + 1 < plan.rank ? loops[k + 1].inside.value - 1 : rest);
  }
  return hull;
}

}  // namespace restride::gpu::RESTRIDE_VENDOR

#endif  // RESTRIDE_GPU_WALK_ROWS_H_
