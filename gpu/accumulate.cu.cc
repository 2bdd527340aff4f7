// The Accumulate family: ScatterAdd, and the steps on either side of the sort
// that puts repeated indices in order. A stable sort leaves the positions of
// one index together and ascending, so no atomics are needed and every run
// agrees.

#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/index.h"
#include "restride/gpu/device.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/walk/chunks.h"
#include "restride/gpu/walk/index.h"
#include "restride/gpu/walk/rows.h"
#include "restride/kernels/numeric/arithmetic.h"
#include "restride/kernels/numeric/element_types.h"
#include "restride/kernels/op_kinds.h"

namespace restride::gpu::RESTRIDE_VENDOR {
namespace {

constexpr Address kKeyBytes = sizeof(int64_t);

// Whether there is a sorted key at `at`, and it is `key`.
__device__ __forceinline__ bool HasKey(const IndexArgs& args, Address at,
                                       int64_t key) {
  return at >= args.keys_begin && at < args.keys_end &&
         LoadGlobal<int64_t>(PointerTo(at)) == key;
}

__device__ __forceinline__ Address ValueOfKey(const IndexArgs& args,
                                              Address at) {
  return LoadGlobal<Address>(PointerTo(at + args.key_to_value));
}

// Writes a pair for each position. The key, at `to`, is the resolved index, and
// the extent for a bad one. The value is the walk's `from`.
__global__ void __launch_bounds__(kIndexThreads)
    WriteKeys(RESTRIDE_ARGS(IndexArgs) given) {
  const IndexArgs& args = InPlace(given);
  const auto mine = StripedSlots<1>(args);
  const RowSlot& slot = mine.slots[0];
  if (!slot.exists && mine.bad == 0) return;
  StoreGlobal(PointerTo(slot.to), mine.indices[0]);
  StoreGlobal(PointerTo(slot.to + args.key_to_value), slot.from);
}

// Writes new indices, in which all but the last use of each is made bad. A
// pair's value is the address for its position's index.
__global__ void __launch_bounds__(kIndexThreads)
    WriteWinners(RESTRIDE_ARGS(IndexArgs) given) {
  const IndexArgs& args = InPlace(given);
  const auto mine = StripedSlots<1>(args);
  if (!mine.slots[0].exists && mine.bad == 0) return;
  const Address at = mine.index_at[0];
  const int64_t key = mine.indices[0];
  StoreGlobal(PointerTo(ValueOfKey(args, at)),
              HasKey(args, at + kKeyBytes, key) ? args.rule.extent : key);
}

template <typename T>
__device__ __forceinline__ Chunk AddLanes(const Chunk& a, const Chunk& b) {
  constexpr int kLanes = kChunkBytes / sizeof(T);
  struct Lanes {
    T lane[kLanes];
  };
  auto sums = numeric::BitCast<Lanes>(a);
  const auto terms = numeric::BitCast<Lanes>(b);
  RESTRIDE_UNROLL
  for (int i = 0; i < kLanes; ++i) {
    sums.lane[i] = numeric::Apply<BinaryOp::kAdd>(sums.lane[i], terms.lane[i]);
  }
  return numeric::BitCast<Chunk>(sums);
}

// For a table whose elements straddle the aligned chunks.
__device__ __forceinline__ void StoreBytes(Address at, const Chunk& chunk,
                                           ByteRange range) {
  RESTRIDE_NO_UNROLL
  for (int i = range.begin; i < range.end; ++i) {
    StoreGlobal(PointerTo(at + i), Extract<1>(chunk, i));
  }
}

// A thread adds to one chunk of the table. Without sorted keys there is one
// term, at `from`. With them, the thread of an index's first key takes all its
// terms in turn, each at `from` plus its pair's value.
__global__ void __launch_bounds__(kIndexThreads)
    Add(RESTRIDE_ARGS(IndexArgs) given) {
  const IndexArgs& args = InPlace(given);
  const auto mine = StripedSlots<1>(args);
  const int64_t key = mine.indices[0];
  Address key_at = mine.index_at[0];
  RowSlot slot = mine.slots[0];
  if (!slot.exists || HasKey(args, key_at - kKeyBytes, key)) return;

  // The chunks start on an element, even where that misaligns them.
  const Address skew = slot.to & (args.element_bytes - 1);
  slot.to -= skew;
  const RowChunk chunk = ChunkOfRow(slot, args.row_bytes);
  if (chunk.range.empty()) return;
  const Address to = slot.to + skew + chunk.position;
  Chunk sum[1];
  LoadChunks({to}, {chunk.range}, {args.to_begin, args.to_end}, sum);

  // The terms are added one by one, but their loads need not wait for that.
  constexpr int kAhead = 4;
  bool more = true;
  RESTRIDE_NO_UNROLL
  while (more) {
    Address from[kAhead];
    ByteRange wanted[kAhead];
    int count = 0;
    RESTRIDE_UNROLL
    for (int u = 0; u < kAhead; ++u, key_at += kKeyBytes) {
      const bool sorted = HasKey(args, key_at, key);
      more = sorted || (u == 0 && args.keys_end == 0);
      from[u] =
          slot.from + chunk.position + (sorted ? ValueOfKey(args, key_at) : 0);
      wanted[u] = more ? chunk.range : ByteRange{};
      count += more ? 1 : 0;
    }
    Chunk terms[kAhead];
    LoadChunks(from, wanted, {args.from_begin, args.from_end}, terms);
    // A rolled loop, so that the additions of each dtype are compiled once.
    RESTRIDE_NO_UNROLL
    for (; count > 0; --count) {
      numeric::VisitArithmetic(args.dtype, [&](auto type) {
        sum[0] = AddLanes<decltype(type)>(sum[0], terms[0]);
      });
      RESTRIDE_UNROLL
      for (int u = 1; u < kAhead; ++u) terms[u - 1] = terms[u];
    }
  }
  if (skew == 0) {
    StoreChunk(to, sum[0], chunk.range);
  } else {
    StoreBytes(to, sum[0], chunk.range);
  }
}

}  // namespace

KernelTable AccumulateKernels() {
  static const Kernel kKernels[] = {
      RESTRIDE_KERNEL("accumulate/keys", WriteKeys),
      RESTRIDE_KERNEL("accumulate/winners", WriteWinners),
      RESTRIDE_KERNEL("accumulate/add", Add),
  };
  return KernelTable(kKernels);
}

}  // namespace restride::gpu::RESTRIDE_VENDOR
