// The MapElements family: casts and arithmetic, one element to a thread, of any
// widths and at any address. It takes small calls, whose time is all latency,
// and destinations that are not aligned to their elements.

#include <cstddef>
#include <cstdint>

#include "restride/gpu/args/batch.h"
#include "restride/gpu/args/map.h"
#include "restride/gpu/args/rows.h"
#include "restride/gpu/device.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/walk/chunks.h"
#include "restride/gpu/walk/jobs.h"
#include "restride/gpu/walk/map.h"
#include "restride/gpu/walk/rows.h"

namespace restride::gpu::RESTRIDE_VENDOR {
namespace {

// Calls visit(T{}) with the unsigned integer of so many bytes.
template <typename Visitor>
__device__ __forceinline__ void VisitWidth(int bytes, const Visitor& visit) {
  if (bytes == 1) visit(uint8_t{});
  if (bytes == 2) visit(uint16_t{});
  if (bytes == 4) visit(uint32_t{});
  if (bytes == 8) visit(uint64_t{});
}

__device__ __forceinline__ Chunk LoadElement(Address at, int bytes) {
  uint64_t bits = 0;
  if ((at & (bytes - 1)) == 0) {
    VisitWidth(bytes, [&](auto word) {
      bits = LoadGlobal<decltype(word)>(PointerTo(at));
    });
  } else {
    RESTRIDE_NO_UNROLL
    for (int i = bytes - 1; i >= 0; --i) {
      bits = bits << 8 | LoadGlobal<uint8_t>(PointerTo(at + i));
    }
  }
  return Collect<1>([&](int) { return bits; });
}

__device__ __forceinline__ void StoreElement(Address at, int bytes,
                                             const Chunk& element) {
  const auto bits = ElementOf<uint64_t>(element, 0);
  if ((at & (bytes - 1)) == 0) {
    VisitWidth(bytes, [&](auto word) {
      StoreGlobal(PointerTo(at), static_cast<decltype(word)>(bits));
    });
  } else {
    RESTRIDE_NO_UNROLL
    for (int i = 0; i < bytes; ++i) {
      StoreGlobal(PointerTo(at + i), static_cast<uint8_t>(bits >> 8 * i));
    }
  }
}

template <int kSources>
__device__ __forceinline__ void MapElement(const BatchHeader& batch) {
  const Assignment mine = FindJob(batch);
  const MapPlan& plan = *RecordAt<MapPlan>(&batch, mine.job.plan);
  Chunk sources[kSources];
  RowSlot slot[1];
  RESTRIDE_UNROLL
  for (int s = 0; s < kSources; ++s) {
    LocateRowSlots(plan.WalkOf<RowPlan>(s, kSources),
                   {plan.AddressOf(s, mine.job), mine.job.to, 0, 0}, mine.block,
                   slot);
    if (!slot[0].exists) return;
    sources[s] = LoadElement(slot[0].from, plan.shape.from_bytes);
  }
  Chunk result = {};
  VisitWidth(plan.shape.from_bytes, [&](auto from) {
    VisitWidth(plan.shape.to_bytes, [&](auto to) {
      result = Mapping<kSources, sizeof(from), sizeof(to)>::template Compute<1>(
          plan, sources, /*wanted=*/1);
    });
  });
  StoreElement(slot[0].to, plan.shape.to_bytes, result);
}

template <int kSources, size_t kBytes>
__global__ void __launch_bounds__(kMapThreads)
    MapElements(RESTRIDE_ARGS(BatchArgs<kBytes>) args) {
  MapElement<kSources>(InPlace(args).header);
}

}  // namespace

KernelTable MapElementKernels() {
  static const Kernel kKernels[] = {
      RESTRIDE_KERNEL("map_elements/1/small",
                      MapElements<1, kMapElementTiers[0]>),
      RESTRIDE_KERNEL("map_elements/1/4k", MapElements<1, kMapElementTiers[1]>),
      RESTRIDE_KERNEL("map_elements/2/small",
                      MapElements<2, kMapElementTiers[0]>),
      RESTRIDE_KERNEL("map_elements/2/4k", MapElements<2, kMapElementTiers[1]>),
  };
  return KernelTable(kKernels);
}

}  // namespace restride::gpu::RESTRIDE_VENDOR
