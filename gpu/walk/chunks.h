// Moves 16-byte chunks between registers and global memory, at any alignment,
// without reading outside an operand or writing a byte that is not wanted.

#ifndef RESTRIDE_GPU_WALK_CHUNKS_H_
#define RESTRIDE_GPU_WALK_CHUNKS_H_

#include <cstdint>
#include <type_traits>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/device.h"

namespace restride::gpu::RESTRIDE_VENDOR {

// The type of one access of 1, 2, 4 or 8 bytes.
template <int kBytes>
using Unit = std::conditional_t<
    kBytes == 1, uint8_t,
    std::conditional_t<kBytes == 2, uint16_t,
                       std::conditional_t<kBytes == 4, uint32_t, Words<2>>>>;

// Bytes [begin, end) of a chunk.
struct ByteRange {
  __device__ __forceinline__ bool empty() const { return begin >= end; }
  __device__ __forceinline__ bool full() const {
    return end - begin == kChunkBytes;
  }

  int begin;
  int end;
};

// The part of a chunk that lies in [begin, end), both counted from its start.
template <typename Offset>
__device__ __forceinline__ ByteRange Clip(Offset begin, Offset end) {
  const auto clamp = [](Offset n) {
    return static_cast<int>(n < 0 ? 0 : n > kChunkBytes ? kChunkBytes : n);
  };
  return {clamp(begin), clamp(end)};
}

// The bytes from an operand's lowest to its highest, all of which may be read.
struct Hull {
  Address begin;
  Address end;
};

__device__ __forceinline__ void* PointerTo(Address address) {
  return reinterpret_cast<void*>(address);
}

// Bytes `shift` to `shift + 15` of high:low, for a shift from 0 to 15. It picks
// among registers, since indexing them would move them to local memory.
__device__ __forceinline__ Chunk Realign(const Chunk& low, const Chunk& high,
                                         uint32_t shift) {
  uint32_t words[8] = {low.word[0],  low.word[1],  low.word[2],  low.word[3],
                       high.word[0], high.word[1], high.word[2], high.word[3]};
  RESTRIDE_UNROLL
  for (int i = 0; i < 6; ++i) words[i] = shift & 8 ? +words[i + 2] : +words[i];
  RESTRIDE_UNROLL
  for (int i = 0; i < 5; ++i) words[i] = shift & 4 ? +words[i + 1] : +words[i];
  Chunk chunk;
  RESTRIDE_UNROLL
  for (int i = 0; i < 4; ++i) {
    chunk.word[i] = FunnelShiftRight(words[i], words[i + 1], shift * 8);
  }
  return chunk;
}

// The kBytes bytes of a chunk from byte `at`, a multiple of kBytes.
template <int kBytes>
__device__ __forceinline__ Unit<kBytes> Extract(const Chunk& chunk, int at) {
  const uint32_t even = at & 8 ? +chunk.word[2] : +chunk.word[0];
  const uint32_t odd = at & 8 ? +chunk.word[3] : +chunk.word[1];
  if constexpr (kBytes == 8) {
    return {{even, odd}};
  } else {
    return static_cast<Unit<kBytes>>((at & 4 ? odd : even) >> (at & 3) * 8);
  }
}

// The chunk that has these units, in order.
template <int kUnit>
__device__ __forceinline__ Chunk
Pack(const Unit<kUnit> (&units)[kChunkBytes / kUnit]) {
  Chunk chunk;
  RESTRIDE_UNROLL
  for (int w = 0; w < 4; ++w) {
    if constexpr (kUnit == 1) {
      chunk.word[w] = BytePermute(
          BytePermute(units[4 * w], units[4 * w + 1], 0x40),
          BytePermute(units[4 * w + 2], units[4 * w + 3], 0x40), 0x5410);
    } else if constexpr (kUnit == 2) {
      chunk.word[w] = BytePermute(units[2 * w], units[2 * w + 1], 0x5410);
    } else if constexpr (kUnit == 4) {
      chunk.word[w] = units[w];
    } else {
      chunk.word[w] = units[w / 2].word[w % 2];
    }
  }
  return chunk;
}

// Which of the two aligned chunks under a misaligned one hold wanted bytes.
struct Halves {
  __device__ __forceinline__ Halves(int shift, ByteRange wanted)
      : low(!wanted.empty() && shift + wanted.begin < kChunkBytes),
        high(!wanted.empty() && shift + wanted.end > kChunkBytes) {}

  bool low;
  bool high;
};

// Reads a byte at a time. Only the two ends of an operand need it.
__device__ __forceinline__ Chunk LoadBytes(Address at, ByteRange wanted) {
  Chunk chunk = {};
  RESTRIDE_NO_UNROLL
  for (int first = 0; first < kChunkBytes; first += 4) {
    uint32_t word = 0;
    RESTRIDE_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (first + i < wanted.begin || first + i >= wanted.end) continue;
      word |= uint32_t{LoadGlobal<uint8_t>(PointerTo(at + first + i))} << 8 * i;
    }
    chunk = {{chunk.word[1], chunk.word[2], chunk.word[3], word}};
  }
  return chunk;
}

// Reads the wanted bytes of the chunks that start at any addresses; the other
// bytes come back arbitrary. An aligned chunk takes one load and any other two,
// and every load is issued before the first is waited for.
template <int kCount>
__device__ __forceinline__ void LoadChunks(const Address (&at)[kCount],
                                           const ByteRange (&wanted)[kCount],
                                           Hull hull, Chunk (&chunks)[kCount]) {
  constexpr Address kAlign = ~Address{kChunkBytes - 1};
  const Hull inner = {(hull.begin + kChunkBytes - 1) & kAlign,
                      hull.end & kAlign};
  Chunk high[kCount];
  bool ragged[kCount];
  RESTRIDE_UNROLL
  for (int u = 0; u < kCount; ++u) {
    ragged[u] = at[u] + wanted[u].begin < inner.begin ||
                at[u] + wanted[u].end > inner.end;
    const Halves halves(at[u] % kChunkBytes, wanted[u]);
    chunks[u] = {};
    high[u] = {};
    if (halves.low && !ragged[u]) {
      chunks[u] = LoadGlobal<Chunk>(PointerTo(at[u] & kAlign));
    }
    if (halves.high && !ragged[u]) {
      high[u] = LoadGlobal<Chunk>(PointerTo((at[u] & kAlign) + kChunkBytes));
    }
  }
  RESTRIDE_UNROLL
  for (int u = 0; u < kCount; ++u) {
    const uint32_t shift = at[u] % kChunkBytes;
    if (ragged[u] && !wanted[u].empty()) {
      chunks[u] = LoadBytes(at[u], wanted[u]);
    } else if (shift != 0) {
      chunks[u] = Realign(chunks[u], high[u], shift);
    }
  }
}

namespace internal {

// The stores that bring range.begin up to alignment, narrowest first, and then
// those that finish the range, widest first.
template <int kBytes>
__device__ __forceinline__ void StoreStairs(Address aligned, const Chunk& chunk,
                                            ByteRange& range) {
  const auto store = [&] {
    if (range.begin + kBytes > range.end) return;
    StoreGlobal(PointerTo(aligned + range.begin),
                Extract<kBytes>(chunk, range.begin));
    range.begin += kBytes;
  };
  if (range.begin & kBytes) store();
  if constexpr (kBytes < 8) StoreStairs<2 * kBytes>(aligned, chunk, range);
  store();
}

}  // namespace internal

// Writes part or all of a chunk at an aligned address, with the fewest stores
// that touch nothing else. The range's ends are multiples of kUnit.
template <int kUnit = 1>
__device__ __forceinline__ void StoreChunk(Address aligned, const Chunk& chunk,
                                           ByteRange range) {
  if (range.full()) {
    StoreGlobal(PointerTo(aligned), chunk);
  } else if (!range.empty()) {
    internal::StoreStairs<kUnit>(aligned, chunk, range);
  }
}

// Writes unit i of a chunk if bit i of `units` is set.
template <int kUnit>
__device__ __forceinline__ void StoreUnits(Address aligned, const Chunk& chunk,
                                           uint32_t units) {
  RESTRIDE_UNROLL
  for (int i = 0; i < kChunkBytes / kUnit; ++i) {
    if ((units >> i & 1) == 0) continue;
    StoreGlobal(PointerTo(aligned + i * kUnit),
                Extract<kUnit>(chunk, i * kUnit));
  }
}

}  // namespace restride::gpu::RESTRIDE_VENDOR

#endif  // RESTRIDE_GPU_WALK_CHUNKS_H_
