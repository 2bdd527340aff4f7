// A tile's image in shared memory, accessed by chunks or by units.

#ifndef RESTRIDE_GPU_WALK_IMAGE_H_
#define RESTRIDE_GPU_WALK_IMAGE_H_

#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/tiles.h"
#include "restride/gpu/device.h"
#include "restride/gpu/walk/chunks.h"

namespace restride::gpu::RESTRIDE_VENDOR {

// A unit has kPieceUnit bytes in the piece, if it is converted on its way.
template <int kUnit, int kPieceUnit = kUnit>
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
    if constexpr (kCount == kChunkBytes) {
      if (walk.stretch != 0) {
        return ReadStretches(Cut(walk, run, first, wanted),
                             static_cast<int>(walk.unit_step));
      }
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

  // The reverse, for the units of a chunk whose bit of `units` is set. All of
  // them lie in `range`.
  __device__ __forceinline__ void Scatter(const TileWalk& walk, uint32_t run,
                                          uint32_t first, Chunk chunk,
                                          ByteRange range,
                                          uint32_t units) const {
    if (kUnit == 1 && walk.stretch != 0) {
      const Stretches stretches = Cut(walk, run, first, range);
      WriteStretch(stretches.head, chunk);
      return WriteStretch(stretches.tail, chunk);
    }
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
        StoreShared(At(offsets[i]), Extract<kUnit>(chunk, (done + i) * kUnit));
      }
    }
  }

  __device__ __forceinline__ Unit<kUnit> LoadUnit(uint32_t offset) const {
    return LoadShared<Unit<kUnit>>(At(offset));
  }

 private:
  static constexpr bool kSwizzlesWords = SwizzlesWords(kUnit, kPieceUnit);

  __device__ __forceinline__ char* At(uint32_t offset) const {
    return memory_ + swizzle_.Apply(offset);
  }

  __device__ __forceinline__ uint32_t StaggerOfThread() const {
    return stagger_.Of(Opaque(threadIdx.x));
  }

  // The part of a chunk that lies in one stretch.
  struct Stretch {
    ByteRange range;
    uint32_t offset;  // Of the chunk's first byte, did the stretch reach it.
  };
  struct Stretches {
    Stretch head;
    Stretch tail;  // Often empty.
  };

  // For a range of the chunk that starts at byte `first` of a run.
  static __device__ __forceinline__ Stretches Cut(const TileWalk& walk,
                                                  uint32_t run, uint32_t first,
                                                  ByteRange range) {
    int cut = range.end;
    if (walk.run_rank != 0) {
      const uint32_t passed =
          walk.run_levels()[0].every.Quotient(first + range.begin);
      const auto next = static_cast<int>((passed + 1) * walk.stretch - first);
      if (next < cut) cut = next;
    }
    uint32_t offsets[2];
    UnitOffsets(walk, run, {first + range.begin, first + cut}, offsets);
    return {{{range.begin, cut}, offsets[0] - range.begin * walk.unit_step},
            {{cut, range.end}, offsets[1] - cut * walk.unit_step}};
  }

  // A bit for each number from `begin` to before `end`.
  static __device__ __forceinline__ uint32_t Bits(int begin, int end) {
    return ~0U << begin & ~(~0U << end);
  }

  // The stretch's bytes are `step` apart, which is 1, 0 or -1. The chunk's
  // other bytes are arbitrary.
  __device__ __forceinline__ Chunk ReadStretch(Stretch stretch,
                                               int step) const {
    const int phase = stretch.offset % 4;
    const int lead = step > 0 ? phase : step < 0 ? 3 - phase : 0;
    const auto [begin, end] = stretch.range;
    const uint32_t wanted =
        begin < end ? Bits((begin + lead) >> 2, (end + lead + 3) >> 2) : 0;
    uint32_t words[5] = {};
    RESTRIDE_UNROLL
    for (int w = 0; w < 5; ++w) {
      if ((wanted >> w & 1) == 0) continue;
      words[w] =
          LoadShared<uint32_t>(At(stretch.offset - phase + 4 * w * step));
    }
    const uint32_t order = step > 0 ? 0x3210 : step < 0 ? 0x5678 : 0;
    const uint32_t selector = (order + phase * 0x1111) & 0x7777;
    Chunk chunk;
    RESTRIDE_UNROLL
    for (int w = 0; w < 4; ++w) {
      chunk.word[w] = BytePermute(words[w], words[w + 1], selector);
    }
    return chunk;
  }

  __device__ __forceinline__ Chunk ReadStretches(const Stretches& stretches,
                                                 int step) const {
    Chunk chunk = ReadStretch(stretches.head, step);
    if (stretches.tail.range.empty()) return chunk;
    const Chunk tail = ReadStretch(stretches.tail, step);
    // A digit for each byte, with 4 added where it is the tail's.
    const uint64_t selectors =
        0x3210321032103210U | uint64_t{0x4444444444444444}
                                  << 4 * stretches.tail.range.begin;
    RESTRIDE_UNROLL
    for (int w = 0; w < 4; ++w) {
      chunk.word[w] = BytePermute(chunk.word[w], tail.word[w],
                                  selectors >> 16 * w & 0xFFFF);
    }
    return chunk;
  }

  // By words, as far as the stretch covers them.
  __device__ __forceinline__ void WriteStretch(Stretch stretch,
                                               const Chunk& chunk) const {
    if (stretch.range.empty()) return;
    const int phase = stretch.offset % 4;
    const uint32_t offset = stretch.offset - phase;
    const int begin = stretch.range.begin + phase;
    const int end = stretch.range.end + phase;
    const uint32_t whole = Bits((begin + 3) >> 2, end >> 2);
    // Rotated so that each byte has its place in a word of the image.
    Chunk words;
    RESTRIDE_UNROLL
    for (int w = 0; w < 4; ++w) {
      words.word[w] = BytePermute(chunk.word[(w + 3) % 4], chunk.word[w],
                                  0x7654 - phase * 0x1111);
      char* at = At(offset + 4 * w);
      if (whole >> w & 1) StoreShared(at, words.word[w]);
    }
    char* head = At(offset + (begin & ~3));
    char* tail = At(offset + (end & ~3));
    const OddBytes odd(words, {begin, end});
    if (odd.has_first_byte) StoreShared(head + (begin & 3), odd.first_byte);
    if (odd.has_first_half) StoreShared(head + 2, odd.first_half);
    if (odd.has_last_half) StoreShared(tail, odd.last_half);
    if (odd.has_last_byte) StoreShared(tail + (end & 2), odd.last_byte);
  }

  // The swizzle's bits 2 and 3 reorder the words within a chunk. That is done
  // in registers, so the access stays whole.
  static __device__ __forceinline__ Chunk SwapWords(Chunk chunk, uint32_t at) {
    if constexpr (kSwizzlesWords) {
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
