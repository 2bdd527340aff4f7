// The Rows family: copies that need no reordering on chip. A thread moves
// kItems slots straight through its registers, all loads before any store.

#include "restride/gpu/args/rows.h"

#include <cstddef>
#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/batch.h"
#include "restride/gpu/args/variants.h"
#include "restride/gpu/device.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/walk/chunks.h"
#include "restride/gpu/walk/jobs.h"
#include "restride/gpu/walk/rows.h"

namespace restride::gpu::RESTRIDE_VENDOR {
namespace {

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

template <RowMode kMode, int kItems>
__device__ __forceinline__ void MoveRows(const BatchHeader& batch) {
  const Assignment mine = FindJob(batch);
  const RowPlan& plan = *RecordAt<RowPlan>(&batch, mine.job.plan);
  RowSlot slots[kItems];
  LocateRowSlots(plan, mine.job, mine.block, slots);
  if constexpr (kMode == RowMode::kAligned) {
    MoveAligned<Chunk>(slots);
  } else if constexpr (kMode == RowMode::kShifted) {
    if (!slots[0].exists) return;
    MoveShifted(slots, plan.RowBytes(), SourceHull(plan, mine.job.from));
  } else {
    const int width = kChunkBytes - plan.slack;
    if (width == 1) MoveAligned<Unit<1>>(slots);
    if (width == 2) MoveAligned<Unit<2>>(slots);
    if (width == 4) MoveAligned<Unit<4>>(slots);
    if (width == 8) MoveAligned<Unit<8>>(slots);
  }
}

template <RowMode kMode, int kItems, size_t kBytes>
__global__ void __launch_bounds__(kMaxRowThreads)
    Rows(RESTRIDE_ARGS(BatchArgs<kBytes>) args) {
  MoveRows<kMode, kItems>(args.header);
}

}  // namespace

#define RESTRIDE_ROW_TIERS(name, ...)                               \
  RESTRIDE_KERNEL(name "/small", Rows<__VA_ARGS__, kRowTiers[0]>),  \
      RESTRIDE_KERNEL(name "/4k", Rows<__VA_ARGS__, kRowTiers[1]>), \
      RESTRIDE_LARGE_KERNEL(name "/32k", Rows<__VA_ARGS__, kRowTiers[2]>)
#define RESTRIDE_ROW_MODES(name, items)                                \
  RESTRIDE_ROW_TIERS(name "/aligned", RowMode::kAligned, items),       \
      RESTRIDE_ROW_TIERS(name "/elements", RowMode::kElements, items), \
      RESTRIDE_ROW_TIERS(name "/shifted", RowMode::kShifted, items)

KernelTable RowKernels() {
  static const Kernel kKernels[] = {
      RESTRIDE_ROW_MODES("rows", kRowItems[0]),
#ifdef RESTRIDE_TUNING_CANDIDATES
      RESTRIDE_ROW_MODES("candidate/rows_1", kRowItems[1]),
      RESTRIDE_ROW_MODES("candidate/rows_2", kRowItems[2]),
#endif
  };
  return KernelTable(kKernels);
}

}  // namespace restride::gpu::RESTRIDE_VENDOR
