// The walk of the Tiles family: how a thread finds its tile, its operand and
// its chunks. args/tiles.h explains the terms.

#ifndef RESTRIDE_GPU_WALK_TILES_H_
#define RESTRIDE_GPU_WALK_TILES_H_

#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/tiles.h"
#include "restride/gpu/device.h"
#include "restride/gpu/walk/chunks.h"
#include "restride/gpu/walk/jobs.h"

namespace restride::gpu::RESTRIDE_VENDOR {

// One chunk of an operand's run.
struct TileChunk {
  Address at;
  uint32_t run;     // The offset of the run's start in the image.
  int position;     // In the run; negative where a destination's is misaligned.
  ByteRange range;  // Its bytes that belong to the run.
};

// The number in its run of a chunk's first unit. It wraps if negative.
template <int kUnit>
__device__ __forceinline__ uint32_t UnitNumber(const TileChunk& chunk) {
  constexpr int kShift = kUnit == 8 ? 3 : kUnit / 2;
  return chunk.position >> kShift;
}

// One thread's part in an operand's walk across one tile.
class TileCursor {
 public:
  // `offset` leads from the first tile to this one, which starts at `image` and
  // falls short of a full tile by `lack`. The operand has `threads` threads.
  __device__ __forceinline__ TileCursor(const TilePlan& plan, uint32_t walk,
                                        Address lowest, Address offset,
                                        uint32_t image, uint32_t lack,
                                        uint32_t thread, uint32_t threads)
      : plan_(plan),
        walk_(plan.WalkAt(walk)),
        lowest_(lowest),
        origin_{lowest + offset + walk_.origin,
                (image + walk_.image_origin) << 16, plan.cut_bias + lack},
        thread_(thread),
        threads_(threads) {
    const int lost =
        static_cast<int>(lack >> walk_.cut_shift & walk_.cut_mask) *
        walk_.cut_bytes;
    begin_ = lost < 0 ? -lost : 0;
    end_ = walk_.run_bytes - (lost > 0 ? lost : 0);
  }

  __device__ __forceinline__ const TileWalk& walk() const { return walk_; }

  // Reads the thread's chunks of a source, kCount at a time, each starting at a
  // multiple of 16 in its run, and calls use(TileChunk, Chunk) on them.
  template <int kCount, typename Use>
  __device__ __forceinline__ void Load(Use use) const {
    if (thread_ >= threads_) return;
    RESTRIDE_NO_UNROLL
    for (uint32_t n = thread_; n < walk_.slots; n += kCount * threads_) {
      TileChunk chunks[kCount];
      Locate</*kAlignsToMemory=*/false>(n, chunks);
      Address at[kCount];
      ByteRange wanted[kCount];
      RESTRIDE_UNROLL
      for (int u = 0; u < kCount; ++u) {
        at[u] = chunks[u].at;
        wanted[u] = chunks[u].range;
      }
      Chunk values[kCount];
      LoadChunks(at, wanted, {lowest_, lowest_ + walk_.span}, values);
      RESTRIDE_UNROLL
      for (int u = 0; u < kCount; ++u) {
        if (!wanted[u].empty()) use(chunks[u], values[u]);
      }
    }
  }

  // Writes the thread's aligned chunks of a destination with make(TileChunk).
  template <int kCount, int kUnit, typename Make>
  __device__ __forceinline__ void Store(Make make) const {
    if (thread_ >= threads_) return;
    RESTRIDE_NO_UNROLL
    for (uint32_t n = thread_; n < walk_.slots; n += kCount * threads_) {
      TileChunk chunks[kCount];
      Locate</*kAlignsToMemory=*/true>(n, chunks);
      RESTRIDE_UNROLL
      for (int u = 0; u < kCount; ++u) {
        const TileChunk& chunk = chunks[u];
        if (chunk.range.empty()) continue;
        const Chunk value = make(chunk);
        if (walk_.period == 0) {
          StoreChunk<kUnit>(chunk.at, value, chunk.range);
        } else {
          StoreUnits<kUnit>(chunk.at, value, UnitsOf<kUnit>(chunk));
        }
      }
    }
  }

  // A bit for each unit of the chunk that is an element's, not a gap's.
  template <int kUnit>
  __device__ __forceinline__ uint32_t UnitsOf(const TileChunk& chunk) const {
    const uint32_t in_run =
        (1U << static_cast<uint32_t>(chunk.range.end) / kUnit) -
        (1U << static_cast<uint32_t>(chunk.range.begin) / kUnit);
    const uint32_t period = walk_.period;
    if (period == 0) return in_run;
    // Whole periods are added to keep it from being negative.
    const uint32_t first = UnitNumber<kUnit>(chunk) + period * kChunkBytes;
    return in_run &
           walk_.kept >> (first - walk_.periods.Quotient(first) * period);
  }

 private:
  template <bool kAlignsToMemory, int kCount>
  __device__ __forceinline__ void Locate(uint32_t first,
                                         TileChunk (&chunks)[kCount]) const {
    SlotStep slots[kCount];
    RESTRIDE_UNROLL
    for (int u = 0; u < kCount; ++u) slots[u] = origin_;
    AdvanceSlots(walk_, first, threads_, slots);
    RESTRIDE_UNROLL
    for (int u = 0; u < kCount; ++u) {
      const SlotStep& slot = slots[u];
      const bool exists = first + u * threads_ < walk_.slots &&
                          (slot.cuts & plan_.cut_guards) == 0;
      int position = slot.place & 0xFFFF;
      if constexpr (kAlignsToMemory) position -= slot.global % kChunkBytes;
      const int begin = begin_ - position;
      const int end = exists ? end_ - position : 0;
      chunks[u] = {
          slot.global + position,
          slot.place >> 16,
          position,
          {begin > 0 ? begin : 0, end < kChunkBytes ? end : kChunkBytes}};
    }
  }

  const TilePlan& plan_;
  const TileWalk& walk_;
  Address lowest_;
  SlotStep origin_;
  uint32_t thread_;
  uint32_t threads_;
  int begin_;  // The positions that this tile's runs have.
  int end_;
};

// A thread has a share of the whole, and a share of at most one piece.
struct TileCursors {
  TileCursor whole;
  TileCursor piece;
};

// `whole` and `pieces` are the job's two addresses.
__device__ __forceinline__ TileCursors EnterTile(const TilePlan& plan,
                                                 uint32_t block, Address whole,
                                                 Address pieces) {
  const TileGroup group = plan.groups()[plan.group_count.TakeDigit(block)];
  const TilePiece* members = plan.pieces() + group.first_piece;
  const TilePiece piece =
      members[LastAtMost(group.pieces, threadIdx.x,
                         [&](uint32_t i) { return members[i].first_thread; })];

  const Address* whole_steps = plan.WalkAt(plan.whole_walk).grid_steps();
  const Address* piece_steps = plan.WalkAt(piece.walk).grid_steps();
  Address in_whole = group.offset;
  Address in_piece = 0;
  uint32_t lack = group.lack;
  RESTRIDE_NO_UNROLL
  for (uint32_t k = 0; k < plan.grid_rank; ++k) {
    const GridAxis axis = plan.grid()[k];
    const uint32_t index = axis.tiles.TakeDigit(block);
    in_whole += whole_steps[k] * index;
    in_piece += piece_steps[k] * index;
    if (index + 1 == axis.tiles.value) lack += axis.lack;
  }
  return {
      TileCursor(plan, plan.whole_walk, whole + plan.whole_lowest, in_whole, 0,
                 lack, threadIdx.x, blockDim.x),
      TileCursor(plan, piece.walk, pieces + piece.lowest, in_piece, piece.image,
                 lack, threadIdx.x - piece.first_thread, piece.threads)};
}

}  // namespace restride::gpu::RESTRIDE_VENDOR

#endif  // RESTRIDE_GPU_WALK_TILES_H_
