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
#include "restride/gpu/walk/row_moves.h"
#include "restride/gpu/walk/rows.h"

namespace restride::gpu::RESTRIDE_VENDOR {
namespace {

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
    MoveElements(slots, kChunkBytes - plan.slack);
  }
}

template <RowMode kMode, int kItems, size_t kBytes>
__global__ void __launch_bounds__(kMaxRowThreads)
    Rows(RESTRIDE_ARGS(BatchArgs<kBytes>) args) {
  MoveRows<kMode, kItems>(InPlace(args).header);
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
