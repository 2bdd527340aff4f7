// The walk of the families that read indices: from slot numbers, through the
// indices, to addresses.

#ifndef RESTRIDE_GPU_WALK_INDEX_H_
#define RESTRIDE_GPU_WALK_INDEX_H_

#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/index.h"
#include "restride/gpu/device.h"
#include "restride/gpu/walk/chunks.h"
#include "restride/gpu/walk/rows.h"
#include "restride/kernels/op_kinds.h"

namespace restride::gpu::RESTRIDE_VENDOR {

template <typename Args>
__device__ __forceinline__ Chunk FillChunk(const Args& args) {
  return {{args.fill[0], args.fill[1], args.fill[2], args.fill[3]}};
}

// Finds the slots with the given numbers as if every index were 0, and where
// their indices are. A number may be anything: past the end there is no slot.
template <int kCount>
__device__ __forceinline__ void LocateIndexSlots(const IndexArgs& args,
                                                 uint32_t (&numbers)[kCount],
                                                 RowSlot (&slots)[kCount],
                                                 Address (&index_at)[kCount]) {
  RESTRIDE_UNROLL
  for (int u = 0; u < kCount; ++u) {
    slots[u] = {args.from, args.to, 0, numbers[u] < args.slots};
    slots[u].column = args.columns.TakeDigit(numbers[u]);
    index_at[u] = args.index;
  }
  RESTRIDE_NO_UNROLL
  for (uint32_t k = 0; k < args.rank; ++k) {
    const IndexLoop& loop = args.loops[k];
    RESTRIDE_UNROLL
    for (int u = 0; u < kCount; ++u) {
      const uint32_t digit = loop.extent.TakeDigit(numbers[u]);
      slots[u].from += loop.from * digit;
      slots[u].to += loop.to * digit;
      index_at[u] += loop.index * digit;
    }
  }
}

__device__ __forceinline__ int64_t LoadMisalignedIndex(Address at, int bytes) {
  int64_t index = LoadGlobal<uint8_t>(PointerTo(at + bytes - 1));
  if (index >= 128) index -= 256;  // The top byte has the sign.
  RESTRIDE_NO_UNROLL
  for (int i = bytes - 2; i >= 0; --i) {
    index = index * 256 + LoadGlobal<uint8_t>(PointerTo(at + i));
  }
  return index;
}

// Reads kEach indices at a time, if all of them lie so and are aligned to that.
template <typename Index, int kEach, int kCount>
__device__ __forceinline__ bool TryLoadTogether(const RowSlot (&slots)[kCount],
                                                const Address (&at)[kCount],
                                                int64_t (&indices)[kCount]) {
  struct alignas(kEach * sizeof(Index)) Group {
    Index index[kEach];
  };
  Address misfits = 0;
  RESTRIDE_UNROLL
  for (int u = 0; u < kCount; ++u) {
    const Address group = at[u - u % kEach] & ~Address{sizeof(Group) - 1};
    misfits |= at[u] ^ (group | u % kEach * sizeof(Index));
    misfits |= slots[u].exists ? 0 : 1;
  }
  if (misfits != 0) return false;
  RESTRIDE_UNROLL
  for (int u = 0; u < kCount; u += kEach) {
    const auto group = LoadGlobal<Group>(PointerTo(at[u]));
    RESTRIDE_UNROLL
    for (int i = 0; i < kEach; ++i) indices[u + i] = group.index[i];
  }
  return true;
}

// The branches lie outside the loops, so that the loads go out together. A
// thread's slots follow one another kAdjacent at a time, as their indices then
// may.
template <int kAdjacent, int kCount>
__device__ __forceinline__ void LoadIndices(const IndexRule& rule,
                                            const RowSlot (&slots)[kCount],
                                            const Address (&at)[kCount],
                                            int64_t (&indices)[kCount]) {
  const auto load_each = [&](auto load) {
    RESTRIDE_UNROLL
    for (int u = 0; u < kCount; ++u) {
      indices[u] = slots[u].exists ? load(at[u]) : 0;
    }
  };
  const auto load_aligned = [&](auto type) {
    using Index = decltype(type);
    if constexpr (kAdjacent > 1) {
      constexpr int kMost = kChunkBytes / sizeof(Index);
      constexpr int kEach = kAdjacent < kMost ? kAdjacent : kMost;
      if (TryLoadTogether<Index, kEach>(slots, at, indices)) return;
    }
    load_each([](Address a) { return LoadGlobal<Index>(PointerTo(a)); });
  };
  if (!rule.aligned) {
    load_each([&](Address a) { return LoadMisalignedIndex(a, rule.bytes); });
  } else if (rule.bytes == 8) {
    load_aligned(int64_t{});
  } else {
    load_aligned(int32_t{});
  }
}

// Applies the rule to each index, and returns a bit for each slot whose index
// is bad. Such a slot ceases to exist, and its index becomes the extent.
template <int kCount>
__device__ __forceinline__ uint32_t ResolveIndices(const IndexRule& rule,
                                                   RowSlot (&slots)[kCount],
                                                   int64_t (&indices)[kCount]) {
  uint32_t bad = 0;
  int64_t culprit = 0;
  bool reports = false;
  RESTRIDE_UNROLL
  for (int u = 0; u < kCount; ++u) {
    const int64_t given = indices[u];
    indices[u] += given < 0 && rule.wrap_negative ? rule.extent : 0;
    if (static_cast<uint64_t>(indices[u]) <
            static_cast<uint64_t>(rule.extent) ||
        !slots[u].exists) {
      continue;
    }
    if (rule.bad_index == BadIndex::kClamp) {
      indices[u] = given < 0 ? 0 : rule.extent - 1;
      continue;
    }
    indices[u] = rule.extent;
    slots[u].exists = false;
    bad |= 1U << u;
    // A report crosses the bus, so the rest of a row leaves it to the first
    // slot.
    if (slots[u].column == 0) {
      culprit = given;
      reports = true;
    }
  }
  if (reports && rule.bad_index == BadIndex::kError) {
    ReportDataError(rule.record, rule.error, culprit, rule.extent);
  }
  return bad;
}

// Reads and resolves the slots' indices, and moves their addresses accordingly.
// Returns a bit for each bad one.
template <int kAdjacent = 1, int kCount>
__device__ __forceinline__ uint32_t FollowIndices(const IndexRule& rule,
                                                  RowSlot (&slots)[kCount],
                                                  const Address (&at)[kCount],
                                                  int64_t (&indices)[kCount]) {
  LoadIndices<kAdjacent>(rule, slots, at, indices);
  const uint32_t bad = ResolveIndices(rule, slots, indices);
  RESTRIDE_UNROLL
  for (int u = 0; u < kCount; ++u) {
    slots[u].from += rule.from_step * indices[u];
    slots[u].to += rule.to_step * indices[u];
  }
  return bad;
}

// A thread's slots, with their indices followed.
template <int kCount, int kAdjacent = 1>
struct IndexedSlots {
  // `numbers` is used up.
  __device__ __forceinline__ IndexedSlots(const IndexArgs& args,
                                          uint32_t (&numbers)[kCount]) {
    LocateIndexSlots(args, numbers, slots, index_at);
    bad = FollowIndices<kAdjacent>(args.rule, slots, index_at, indices);
  }

  RowSlot slots[kCount];
  Address index_at[kCount];
  int64_t indices[kCount];
  uint32_t bad;
};

// Slots that lie a block's width apart, so that a warp's are neighbours.
template <int kCount>
__device__ __forceinline__ IndexedSlots<kCount> StripedSlots(
    const IndexArgs& args) {
  uint32_t numbers[kCount];
  RESTRIDE_UNROLL
  for (int u = 0; u < kCount; ++u) {
    numbers[u] = (blockIdx.x * kCount + u) * kIndexThreads + threadIdx.x;
  }
  return IndexedSlots<kCount>(args, numbers);
}

}  // namespace restride::gpu::RESTRIDE_VENDOR

#endif  // RESTRIDE_GPU_WALK_INDEX_H_
