// The MapRows family: casts and arithmetic on rows of whole, aligned chunks,
// along which each source is dense or constant. Nothing leaves the registers.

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

// Reads kBytes into the start of a chunk.
template <int kBytes>
__device__ __forceinline__ void LoadInto(Address at, Chunk& chunk) {
  if constexpr (kBytes == kChunkBytes) {
    chunk = LoadGlobal<Chunk>(PointerTo(at));
  } else if constexpr (kBytes == 8) {
    const auto half = LoadGlobal<Words<2>>(PointerTo(at));
    chunk.word[0] = half.word[0];
    chunk.word[1] = half.word[1];
  } else {
    chunk.word[0] = LoadGlobal<Unit<kBytes>>(PointerTo(at));
  }
}

// Starts the loads of all the parts of a thread's slots. A constant source has
// just one element for each slot, in its first part.
template <typename Map, int kItems>
__device__ __forceinline__ void LoadParts(
    const RowSlot (&slots)[kItems], bool constant,
    Chunk (&parts)[kItems * Map::kParts]) {
  constexpr int kPartBytes = Map::kPartElements * Map::kFrom;
  RESTRIDE_UNROLL
  for (Chunk& part : parts) LeaveUnset(part);
  // Two loops: were the two kinds of load to alternate, each would wait for the
  // one before it, which names the same register.
  if (constant) {
    RESTRIDE_UNROLL
    for (int u = 0; u < kItems; ++u) {
      if (!slots[u].exists) continue;
      LoadInto<Map::kFrom>(slots[u].from, parts[u * Map::kParts]);
    }
    return;
  }
  RESTRIDE_UNROLL
  for (int u = 0; u < kItems; ++u) {
    if (!slots[u].exists) continue;
    const Address from =
        slots[u].from + Address{slots[u].column} * (Map::kParts * kPartBytes);
    RESTRIDE_UNROLL
    for (int p = 0; p < Map::kParts; ++p) {
      LoadInto<kPartBytes>(from + p * kPartBytes, parts[u * Map::kParts + p]);
    }
  }
}

// Registers cannot be indexed, so a rolled loop takes its values from a queue.
template <typename T, int kCount>
__device__ __forceinline__ T PopFront(T (&queue)[kCount]) {
  const T front = queue[0];
  RESTRIDE_UNROLL
  for (int i = 1; i < kCount; ++i) queue[i - 1] = queue[i];
  return front;
}

// Without the blocks to keep resident, ptxas spills to make room for one more.
template <typename Map>
__global__ void __launch_bounds__(kMapThreads, Map::kParts == 8 ? 2 : 3)
    MapRows(RESTRIDE_ARGS(BatchArgs<kMapVectorTiers[0]>) args) {
  constexpr int kItems = MapRowItems(Map::kFrom, Map::kTo);
  const BatchHeader& batch = InPlace(args).header;
  const Assignment mine = FindJob(batch);
  const MapPlan& plan = *RecordAt<MapPlan>(&batch, mine.job.plan);
  const auto is_constant = [&](int s) { return (plan.constant >> s & 1) != 0; };

  Chunk parts[Map::kSources][kItems * Map::kParts];
  Address to[kItems];
  int items = 0;  // The slots that exist come first.
  RESTRIDE_UNROLL
  for (int s = 0; s < Map::kSources; ++s) {
    RowSlot slots[kItems];
    LocateRowSlots(plan.WalkOf<RowPlan>(s, Map::kSources),
                   {plan.AddressOf(s, mine.job), mine.job.to, 0, 0}, mine.block,
                   slots);
    LoadParts<Map>(slots, is_constant(s), parts[s]);
    if (s != Map::kSources - 1) continue;
    RESTRIDE_UNROLL
    for (int u = 0; u < kItems; ++u) {
      to[u] = slots[u].to + Address{slots[u].column} * kChunkBytes;
      items += slots[u].exists ? 1 : 0;
    }
  }

  RESTRIDE_NO_UNROLL
  for (; items > 0; --items) {
    const auto read = [&](int part, Chunk(&sources)[Map::kSources]) {
      RESTRIDE_UNROLL
      for (int s = 0; s < Map::kSources; ++s) {
        sources[s] = PopFront(parts[s]);
        if (!is_constant(s)) continue;
        if (part + 1 < Map::kParts) parts[s][0] = sources[s];
        const Unit<Map::kFrom> element = Extract<Map::kFrom>(sources[s], 0);
        sources[s] = Collect<Map::kPartElements>([&](int) { return element; });
      }
    };
    StoreGlobal(PointerTo(PopFront(to)),
                Map::MakeChunk(plan, UINT32_MAX, read));
  }
}

}  // namespace

#define RESTRIDE_MAP_ROWS(...) \
  RESTRIDE_MAP_KERNEL("map_rows", MapRows, __VA_ARGS__)

KernelTable MapRowKernels() {
  static const Kernel kKernels[] = {RESTRIDE_MAP_ROW_SHAPES(RESTRIDE_MAP_ROWS)};
  return KernelTable(kKernels);
}

}  // namespace restride::gpu::RESTRIDE_VENDOR
