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
        stagger_(plan.stagger),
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

  // The kCount units from number `first` of a piece's run, which starts at
  // offset `run`. Unless kAllValid, those outside `wanted` are arbitrary.
  template <bool kAllValid, int kCount = kUnits>
  __device__ __forceinline__ Chunk Gather(const TileWalk& walk, uint32_t run,
                                          uint32_t first,
                                          ByteRange wanted) const {
    if (kCount == kUnits && walk.StepsBy(kUnit)) {
      return kAllValid || !wanted.empty() ? Read(run + first * kUnit, wanted)
                                          : Chunk{};
    }
    if (kCount > 4 && walk.StepsBy(0)) {
      const Unit<kUnit> unit = LoadUnit(run);
      return Collect<kCount>([&](int) { return unit; });
    }
    const uint32_t stagger = kCount == kChunkBytes ? StaggerOfThread() : 0;
    // There are registers for 8 offsets.
    constexpr int kAtOnce = kCount < 8 ? kCount : 8;
    Unit<kUnit> units[kUnits] = {};
    RESTRIDE_UNROLL
    for (int done = 0; done < kCount; done += kAtOnce) {
      uint32_t offsets[kAtOnce];
      if constexpr (kCount == kChunkBytes) {
        UnitOffsets(walk, run,
                    {first + (done ^ stagger), first + ((done + 4) ^ stagger)},
                    offsets);
      } else {
        UnitOffsets(walk, run, {first}, offsets);
      }
      RESTRIDE_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        units[done + i] = LoadUnit(
            kAllValid || offsets[i] < last_unit_ ? offsets[i] : last_unit_);
      }
    }
    return SwapWords(Pack<kUnit>(units), stagger);
  }

  // The reverse, for the units of a chunk whose bit of `units` is set.
  __device__ __forceinline__ void Scatter(const TileWalk& walk, uint32_t run,
                                          uint32_t first, Chunk chunk,
                                          uint32_t units) const {
    // Other chunks wait in registers, which leaves room for few offsets.
    constexpr int kAtOnce = kUnit == 1 ? 4 : kUnits;
    const uint32_t stagger = kUnit == 1 ? StaggerOfThread() : 0;
    chunk = SwapWords(chunk, stagger);
    RESTRIDE_UNROLL
    for (int done = 0; done < kUnits; done += kAtOnce) {
      uint32_t offsets[kAtOnce];
      UnitOffsets(walk, run, {first + (done ^ stagger)}, offsets);
      // The shift is signed so that a constant of all ones stays one.
      const int32_t bits = static_cast<int32_t>(units) >> (done ^ stagger);
      RESTRIDE_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        if ((bits >> i & 1) == 0) continue;
        StoreShared(memory_ + swizzle_.Apply(offsets[i]),
                    Extract<kUnit>(chunk, (done + i) * kUnit));
      }
    }
  }

 private:
  __device__ __forceinline__ uint32_t StaggerOfThread() const {
    return stagger_.Of(Opaque(threadIdx.x));
  }

  __device__ __forceinline__ Unit<kUnit> LoadUnit(uint32_t offset) const {
    return LoadShared<Unit<kUnit>>(memory_ + swizzle_.Apply(offset));
  }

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
  Stagger stagger_;
  uint32_t last_unit_;
};

}  // namespace restride::gpu::RESTRIDE_VENDOR

#endif  // RESTRIDE_GPU_WALK_IMAGE_H_
