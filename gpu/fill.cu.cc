// The Fill family: the walk of Rows, with a repeating pattern for a source.

#include <cstddef>
#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/batch.h"
#include "restride/gpu/args/rows.h"
#include "restride/gpu/args/variants.h"
#include "restride/gpu/device.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/walk/chunks.h"
#include "restride/gpu/walk/jobs.h"
#include "restride/gpu/walk/rows.h"

namespace restride::gpu::RESTRIDE_VENDOR {
namespace {

template <size_t kBytes>
__global__ void __launch_bounds__(kMaxRowThreads)
    Fill(RESTRIDE_ARGS(BatchArgs<kBytes>) args) {
  const BatchHeader& batch = InPlace(args).header;
  const Assignment mine = FindJob(batch);
  const RowPlan& plan = *RecordAt<RowPlan>(&batch, mine.job.plan);
  const uint32_t* words =
      RecordAt<FillPattern>(plan.loops(), plan.rank * sizeof(RowLoop))->word;
  const Chunk pattern = {{words[0], words[1], words[2], words[3]}};
  RowSlot slots[kFillItems];
  LocateRowSlots(plan, mine.job, mine.block, slots);
  RESTRIDE_UNROLL
  for (const RowSlot& slot : slots) {
    const RowChunk chunk = ChunkOfRow(slot, plan.RowBytes());
    const auto position = static_cast<Address>(chunk.position);
    StoreChunk(slot.to + position,
               Realign(pattern, pattern, position % kChunkBytes), chunk.range);
  }
}

}  // namespace

KernelTable FillKernels() {
  static const Kernel kKernels[] = {
      RESTRIDE_KERNEL("fill/small", Fill<kFillTiers[0]>),
      RESTRIDE_KERNEL("fill/4k", Fill<kFillTiers[1]>),
  };
  return KernelTable(kKernels);
}

}  // namespace restride::gpu::RESTRIDE_VENDOR
