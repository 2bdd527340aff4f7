// Moves 16-byte chunks between registers and global memory, at any alignment,
// without reading outside an operand or writing a byte that is not wanted.

#ifndef RESTRIDE_GPU_WALK_CHUNKS_H_
#define RESTRIDE_GPU_WALK_CHUNKS_H_

#include <cstdint>
#include <type_traits>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/device.h"
#include "restride/kernels/numeric/floats.h"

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

template <typename T>
__device__ __forceinline__ T ElementOf(const Chunk& chunk, int index) {
  return numeric::BitCast<T>(Extract<sizeof(T)>(chunk, index * sizeof(T)));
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

// A chunk that starts with element(0) to element(kCount - 1).
template <int kCount, typename Element>
__device__ __forceinline__ Chunk Collect(const Element& element) {
  constexpr int kBytes = sizeof(element(0));
  Unit<kBytes> units[kChunkBytes / kBytes] = {};
  RESTRIDE_UNROLL
  for (int i = 0; i < kCount; ++i) {
    units[i] = numeric::BitCast<Unit<kBytes>>(element(i));
  }
  return Pack<kBytes>(units);
}

// Which of the two aligned chunks under a misaligned one hold wanted bytes.
struct Halves {
  __device__ __forceinline__ Halves(int shift, ByteRange wanted)
      : low(!wanted.empty() && shift + wanted.begin < kChunkBytes),
        high(!wanted.empty() && shift + wanted.end > kChunkBytes) {}

  bool low;
  bool high;
};

// For a register that will be ignored unless a load fills it. On CUDA this
// saves the instructions that would clear it, so the emulator makes it garbage.
__device__ __forceinline__ void LeaveUnset(Chunk& chunk) {
#ifdef __CUDA_ARCH__
  asm(""
      : "=r"(chunk.word[0]), "=r"(chunk.word[1]), "=r"(chunk.word[2]),
        "=r"(chunk.word[3]));
#elif defined(__HIP__)
  chunk = {};
#else
  chunk = {{0xA5C3E187, 0x00FF0000, 0x7FC1D3B5, 0x96B4D2F0}};
#endif
}

// Hides from nvcc where a value came from, so that it keeps the value rather
// than its ingredients.
__device__ __forceinline__ uint32_t Opaque(uint32_t value) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(value));
#endif
  return value;
}

// Finds the chunks whose aligned loads might leave the hull. It looks at the
// low 32 bits of an address only, and so errs on the safe side.
class HullEnds {
 public:
  __device__ __forceinline__ explicit HullEnds(Hull hull)
      : begin_(hull.begin), end_(hull.end) {}

  // For a chunk that has a byte in the hull: whether it starts before the
  // hull's first aligned chunk, or after its last.
  __device__ __forceinline__ bool Touch(Address at) const {
    const auto low = static_cast<uint32_t>(at);
    const uint32_t first = (begin_ + kChunkBytes - 1) & kAlign;
    const uint32_t last = (end_ & kAlign) - kChunkBytes;
    return (low - (first - 2 * kChunkBytes) < 2 * kChunkBytes) |
           (low - (last + 1) < 2 * kChunkBytes);
  }

 private:
  static constexpr uint32_t kAlign = ~uint32_t{kChunkBytes - 1};

  uint32_t begin_;
  uint32_t end_;
};

// Reads a byte at a time each chunk whose bit of `which` is set. Only the two
// ends of an operand need it.
template <int kCount>
__device__ __forceinline__ void LoadBytes(const Address (&at)[kCount],
                                          const ByteRange (&wanted)[kCount],
                                          uint32_t which,
                                          Chunk (&chunks)[kCount]) {
  RESTRIDE_NO_UNROLL
  for (int i = 0; i < kChunkBytes; ++i) {
    uint32_t bytes[kCount] = {};
    RESTRIDE_UNROLL
    for (int u = 0; u < kCount; ++u) {
      if ((which >> u & 1) == 0 || i < wanted[u].begin || i >= wanted[u].end) {
        continue;
      }
      bytes[u] = LoadGlobal<uint8_t>(PointerTo(at[u] + i));
    }
    RESTRIDE_UNROLL
    for (int u = 0; u < kCount; ++u) {
      chunks[u] = Realign(chunks[u], {{bytes[u], 0, 0, 0}}, 1);
    }
  }
}

// Reads the wanted bytes of the chunks that start at any addresses; the other
// bytes come back arbitrary. An aligned chunk takes one load and any other two,
// and every load is issued before the first is waited for.
template <int kCount>
__device__ __forceinline__ void LoadChunks(const Address (&at)[kCount],
                                           const ByteRange (&wanted)[kCount],
                                           Hull hull, Chunk (&chunks)[kCount]) {
  const HullEnds ends(hull);
  uint32_t ragged = 0;
  Chunk high[kCount];
  RESTRIDE_UNROLL
  for (int u = 0; u < kCount; ++u) {
    ragged |= ends.Touch(at[u]) ? 1U << u : 0;
    LeaveUnset(chunks[u]);
    LeaveUnset(high[u]);
  }
  if (ragged != 0) LoadBytes(at, wanted, ragged, chunks);

  uint32_t shifts = 0;  // A hex digit for each chunk.
  static_assert(kCount <= 8);
  RESTRIDE_UNROLL
  for (int u = 0; u < kCount; ++u) {
    if (ragged >> u & 1) continue;
    const uint32_t shift = at[u] % kChunkBytes;
    const Halves halves(shift, wanted[u]);
    const Address low = at[u] & ~Address{kChunkBytes - 1};
    if (halves.low) chunks[u] = LoadGlobal<Chunk>(PointerTo(low));
    if (halves.high) high[u] = LoadGlobal<Chunk>(PointerTo(low + kChunkBytes));
    shifts |= shift << 4 * u;
  }
  if (shifts == 0) return;
  RESTRIDE_UNROLL
  for (int u = 0; u < kCount; ++u) {
    chunks[u] = Realign(chunks[u], high[u], shifts >> 4 * u & 15);
  }
}

// The bytes of a range that lie in words that it covers only in part, as the
// fewest accesses. Past the chunk's end, the range wraps round to its start.
struct OddBytes {
  __device__ __forceinline__ OddBytes(const Chunk& chunk, ByteRange range) {
    const auto [begin, end] = range;
    const uint32_t first = Extract<4>(chunk, begin & ~3);
    const uint32_t last = Extract<4>(chunk, end & ~3);
    has_first_byte = (begin & 1) != 0;
    has_first_half = (((begin + 1) & 2) != 0) & ((begin & ~3) + 4 <= end);
    has_last_half = ((end & 2) != 0) & ((end & ~3) >= begin);
    has_last_byte = (end & 1) != 0;
    first_byte = first >> (begin & 3) * 8;
    first_half = first >> 16;
    last_half = last;
    last_byte = last >> (end & 2) * 8;
  }

  bool has_first_byte, has_first_half, has_last_half, has_last_byte;
  uint8_t first_byte;   // At the range's start.
  uint16_t first_half;  // The upper half of the word that it starts in.
  uint16_t last_half;   // The lower half of the word that it ends in.
  uint8_t last_byte;    // Just before its end.
};

template <int kUnit>
__device__ __forceinline__ void StoreOddBytes(Address aligned,
                                              const Chunk& chunk,
                                              ByteRange range) {
  const auto [begin, end] = range;
  const OddBytes odd(chunk, range);
  if (kUnit == 1 && odd.has_first_byte) {
    StoreGlobal(PointerTo(aligned | begin), odd.first_byte);
  }
  if (odd.has_first_half) {
    StoreGlobal(PointerTo((aligned | (begin & ~3)) + 2), odd.first_half);
  }
  if (odd.has_last_half) {
    StoreGlobal(PointerTo(aligned | (end & ~3)), odd.last_half);
  }
  if (kUnit == 1 && odd.has_last_byte) {
    StoreGlobal(PointerTo(aligned | (end - 1)), odd.last_byte);
  }
}

// Writes part or all of a chunk at an aligned address, with the fewest stores
// that touch nothing else. The range's ends are multiples of kUnit.
template <int kUnit = 1>
__device__ __forceinline__ void StoreChunk(Address aligned, const Chunk& chunk,
                                           ByteRange range) {
  if (range.full()) return StoreGlobal(PointerTo(aligned), chunk);
  if (range.empty()) return;
  // A bit for each word that the range covers.
  const uint32_t words =
      ~(~0U << (range.end >> 2)) & ~0U << ((range.begin + 3) >> 2);
  RESTRIDE_UNROLL
  for (int w = 0; w < 4; w += 2) {
    const Address at = aligned + 4 * w;
    const uint32_t pair = words & 3U << w;
    if (pair == 3U << w) StoreGlobal(PointerTo(at), Extract<8>(chunk, 4 * w));
    if constexpr (kUnit < 8) {
      if (pair == 1U << w) StoreGlobal(PointerTo(at), chunk.word[w]);
      if (pair == 2U << w) StoreGlobal(PointerTo(at + 4), chunk.word[w + 1]);
    }
  }
  if (kUnit < 4 && ((range.begin | range.end) & 3) != 0) {
    StoreOddBytes<kUnit>(aligned, chunk, range);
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
