// A tile's image in shared memory, accessed by chunks or by units.

#ifndef RESTRIDE_GPU_WALK_IMAGE_H_
#define RESTRIDE_GPU_WALK_IMAGE_H_

#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/tiles.h"
#include "restride/gpu/device.h"
#include "restride/gpu/walk/chunks.h"

namespace restride::gpu::RESTRIDE_VENDOR {

template <int kUnit>
class Image {
 public:
  static constexpr int kUnits = kChunkBytes / kUnit;  // In a chunk.

  // It starts `offset` bytes into shared memory, a multiple of 128.
  __device__ __forceinline__ explicit Image(const TilePlan& plan,
                                            uint32_t offset = 0)
      : memory_(SharedMemory() + offset),
        swizzle_(plan.swizzle),
        last_unit_(plan.image_bytes - kUnit) {}

  // In these two, `offset` is a multiple of 16.
  __device__ __forceinline__ void Write(uint32_t offset, Chunk chunk) const {
    const uint32_t at = swizzle_.Apply(offset);
    StoreShared(memory_ + (at & ~15U), SwapWords(chunk, at));
  }

  __device__ __forceinline__ Chunk ReadAligned(uint32_t offset) const {
    const uint32_t at = swizzle_.Apply(offset);
    return SwapWords(LoadShared<Chunk>(memory_ + (at & ~15U)), at);
  }

  // The wanted bytes of the chunk at any offset.
  __device__ __forceinline__ Chunk Read(uint32_t offset,
                                        ByteRange wanted) const {
    const uint32_t shift = offset % kChunkBytes;
    if (shift == 0) return ReadAligned(offset);
    const Halves halves(shift, wanted);
    const Chunk low = halves.low ? ReadAligned(offset - shift) : Chunk{};
    const Chunk high =
        halves.high ? ReadAligned(offset - shift + kChunkBytes) : Chunk{};
    return Realign(low, high, shift);
  }

  // Unless kAllValid, an offset outside the image yields an arbitrary unit.
  template <bool kAllValid, int kCount>
  __device__ __forceinline__ Chunk
  Gather(const uint32_t (&offsets)[kCount]) const {
    Unit<kUnit> units[kUnits] = {};
    RESTRIDE_UNROLL
    for (int i = 0; i < kCount; ++i) {
      uint32_t offset = offsets[i];
      if (!kAllValid && offset > last_unit_) offset = last_unit_;
      units[i] = LoadShared<Unit<kUnit>>(memory_ + swizzle_.Apply(offset));
    }
    return Pack<kUnit>(units);
  }

  // Writes units `first` and on of a chunk, each if its bit of `units` is set.
  template <int kCount>
  __device__ __forceinline__ void Scatter(const uint32_t (&offsets)[kCount],
                                          const Chunk& chunk, int first,
                                          uint32_t units) const {
    RESTRIDE_UNROLL
    for (int i = 0; i < kCount; ++i) {
      if ((units >> (first + i) & 1) == 0) continue;
      StoreShared(memory_ + swizzle_.Apply(offsets[i]),
                  Extract<kUnit>(chunk, (first + i) * kUnit));
    }
  }

 private:
  // The swizzle's bits 2 and 3 reorder the words within a chunk. That is done
  // in registers, so the access stays whole. Only narrow units use those bits:
  // they alone take enough accesses for their conflicts to matter.
  static __device__ __forceinline__ Chunk SwapWords(Chunk chunk, uint32_t at) {
    if constexpr (kUnit <= 2) {
      const auto swap_if = [](bool swaps, uint32_t& a, uint32_t& b) {
        const uint32_t x = a;
        const uint32_t y = b;
        a = swaps ? y : x;
        b = swaps ? x : y;
      };
      swap_if(at & 8, chunk.word[0], chunk.word[2]);
      swap_if(at & 8, chunk.word[1], chunk.word[3]);
      swap_if(at & 4, chunk.word[0], chunk.word[1]);
      swap_if(at & 4, chunk.word[2], chunk.word[3]);
    }
    return chunk;
  }

  char* memory_;
  Swizzle swizzle_;
  uint32_t last_unit_;
};

}  // namespace restride::gpu::RESTRIDE_VENDOR

#endif  // RESTRIDE_GPU_WALK_IMAGE_H_
