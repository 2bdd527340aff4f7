// The walk of the Tiles family: how a thread finds its tile, its operand and
// its chunks. args/tiles.h explains the terms.

#ifndef RESTRIDE_GPU_WALK_TILES_H_
#define RESTRIDE_GPU_WALK_TILES_H_

#include <cstdint>
#include <type_traits>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/tiles.h"
#include "restride/gpu/device.h"
#include "restride/gpu/walk/chunks.h"
#include "restride/gpu/walk/image.h"
#include "restride/gpu/walk/jobs.h"

namespace restride::gpu::RESTRIDE_VENDOR {

// One chunk of an operand's run. Where all of an operand's chunks in a tile are
// aligned and full, as is usual, they are *plain* and take a shorter path.
template <bool kIsPlain>
struct TileChunk {
  static constexpr bool kPlain = kIsPlain;

  // The number in its run of the first unit. It wraps if negative.
  template <int kUnit>
  __device__ __forceinline__ uint32_t FirstUnit() const {
    constexpr int kShift = kUnit == 8 ? 3 : kUnit / 2;
    return position >> kShift;
  }

  Address at;
  uint32_t slot;    // Its number in the walk.
  uint32_t run;     // The offset of the run's start in the image.
  int position;     // In the run; negative where a destination's is misaligned.
  ByteRange range;  // Its bytes that belong to the run.
  bool exists;      // Whether there are any.
};

// Leaves each run where the strides put it. Another detour may move the slots
// numbered first + u * stride, or strike them out.
struct NoDetour {
  template <int kCount>
  __device__ __forceinline__ void operator()(uint32_t /*first*/,
                                             uint32_t /*stride*/,
                                             const Slot (& /*slots*/)[kCount],
                                             Address (& /*at*/)[kCount],
                                             bool (& /*exist*/)[kCount]) const {
  }
};

// One thread's part in an operand's walk across one tile.
class TileCursor {
 public:
  // `offset` leads from the first tile to this one, which starts at `image` and
  // falls short of a full tile by `lack`. The operand has `threads` threads.
  __device__ __forceinline__ TileCursor(const TilePlan& plan, uint32_t walk,
                                        Address lowest, Address offset,
                                        uint32_t image, uint32_t lack,
                                        uint32_t thread, uint32_t threads)
      : walk_(plan.WalkAt(walk)),
        lowest_(lowest),
        start_(lowest + offset + walk_.origin),
        origin_{0, (image + walk_.image_origin) << 16, plan.cut_bias + lack},
        guards_(plan.cut_guards),
        thread_(thread),
        threads_(threads),
        slots_(thread < threads ? walk_.slots : 0) {
    const int lost =
        static_cast<int>(lack >> walk_.cut_shift & walk_.cut_mask) *
        walk_.cut_bytes;
    begin_ = lost < 0 ? -lost : 0;
    end_ = walk_.run_bytes - (lost > 0 ? lost : 0);
  }

  __device__ __forceinline__ const TileWalk& walk() const { return walk_; }

  // Reads the thread's chunks of a source, kCount at a time, each starting at a
  // multiple of 16 in its run, and calls use(TileChunk, Chunk) on them. A
  // piece, whose runs may repeat a unit, gives its size as kUnit.
  template <int kCount, int kUnit = 0, typename Use, typename Detour = NoDetour>
  __device__ __forceinline__ void Load(Use use, Detour detour = {}) const {
    if constexpr (std::is_same_v<Detour, NoDetour>) {
      if (IsPlain()) return LoadAll<kCount, kUnit, true>(use, detour);
    }
    LoadAll<kCount, kUnit, false>(use, detour);
  }

  // Writes the thread's aligned chunks of a destination with make(TileChunk),
  // of which there is a copy for each of the kAtOnce that it locates together.
  template <int kUnit, int kAtOnce = 4, typename Make,
            typename Detour = NoDetour>
  __device__ __forceinline__ void Store(Make make, Detour detour = {}) const {
    const auto store = [&](const auto& chunk) {
      const Chunk value = make(chunk);
      if (chunk.kPlain || walk_.period == 0) {
        StoreChunk<kUnit>(chunk.at, value, chunk.range);
      } else {
        StoreUnits<kUnit>(chunk.at, value, UnitsOf<kUnit>(chunk));
      }
    };
    if constexpr (std::is_same_v<Detour, NoDetour>) {
      if (IsPlain()) return Visit<kAtOnce, true>(store);
    }
    Visit<(kAtOnce + 1) / 2, false>(store, detour);
  }

  // Calls visit(TileChunk) on the thread's aligned chunks of a destination.
  template <int kCount, bool kPlain, typename Visitor,
            typename Detour = NoDetour>
  __device__ __forceinline__ void Visit(Visitor visit,
                                        Detour detour = {}) const {
    RESTRIDE_NO_UNROLL
    for (uint32_t n = thread_; n < slots_; n += kCount * threads_) {
      TileChunk<kPlain> chunks[kCount];
      Locate</*kAlignsToMemory=*/!kPlain>(n, detour, chunks);
      RESTRIDE_UNROLL
      for (const TileChunk<kPlain>& chunk : chunks) {
        if (chunk.exists) visit(chunk);
      }
    }
  }

  // A bit for each unit of the chunk that is an element's, not a gap's.
  template <int kUnit, bool kPlain>
  __device__ __forceinline__ uint32_t
  UnitsOf(const TileChunk<kPlain>& chunk) const {
    if (kPlain) return UINT32_MAX;
    const auto below = [](uint32_t bytes) { return (1U << bytes / kUnit) - 1; };
    const uint32_t in_run = below(chunk.range.end) - below(chunk.range.begin);
    const uint32_t period = walk_.period;
    if (period == 0) return in_run;
    // Whole periods are added to keep it from being negative.
    const uint32_t first =
        chunk.template FirstUnit<kUnit>() + period * kChunkBytes;
    return in_run &
           walk_.kept >> (first - walk_.periods.Quotient(first) * period);
  }

 private:
  __device__ __forceinline__ bool IsPlain() const {
    const uint32_t bits = static_cast<uint32_t>(start_) | begin_ | end_;
    return bits % kChunkBytes == 0 && !walk_.irregular;
  }

  template <int kCount, int kUnit, bool kPlain, typename Use, typename Detour>
  __device__ __forceinline__ void LoadAll(Use use, Detour detour) const {
    RESTRIDE_NO_UNROLL
    for (uint32_t n = thread_; n < slots_; n += kCount * threads_) {
      TileChunk<kPlain> chunks[kCount];
      Locate</*kAlignsToMemory=*/false>(n, detour, chunks);
      Chunk values[kCount];
      if constexpr (kPlain) {
        RESTRIDE_UNROLL
        for (int u = 0; u < kCount; ++u) {
          LeaveUnset(values[u]);
          if (!chunks[u].exists) continue;
          values[u] = LoadGlobal<Chunk>(PointerTo(chunks[u].at));
        }
      } else {
        LoadRealigned<kUnit>(chunks, values);
      }
      RESTRIDE_UNROLL
      for (int u = 0; u < kCount; ++u) {
        if (chunks[u].exists) use(chunks[u], values[u]);
      }
    }
  }

  // The loads take 8 registers a chunk. Until they are done, all else that is
  // known of a chunk waits in one.
  template <int kUnit, int kCount>
  __device__ __forceinline__ void LoadRealigned(
      TileChunk<false> (&chunks)[kCount], Chunk (&values)[kCount]) const {
    Address at[kCount];
    ByteRange wanted[kCount];
    uint32_t packed[kCount];
    RESTRIDE_UNROLL
    for (int u = 0; u < kCount; ++u) {
      const TileChunk<false>& chunk = chunks[u];
      at[u] = chunk.at;
      wanted[u] = chunk.range;
      if (kUnit != 0 && walk_.repeats && chunk.exists) wanted[u] = {0, kUnit};
      packed[u] =
          Opaque(chunk.run << 16 | chunk.position | (chunk.exists ? 1 : 0));
    }
    LoadChunks(at, wanted, {lowest_, lowest_ + walk_.span}, values);
    if constexpr (kUnit != 0) {
      if (walk_.repeats) {
        RESTRIDE_UNROLL
        for (Chunk& value : values) {
          const Unit<kUnit> unit = Extract<kUnit>(value, 0);
          value = Collect<kChunkBytes / kUnit>([&](int) { return unit; });
        }
      }
    }
    RESTRIDE_UNROLL
    for (int u = 0; u < kCount; ++u) {
      const int position = packed[u] & 0xFFF0;
      chunks[u] = {at[u],
                   chunks[u].slot,
                   packed[u] >> 16,
                   position,
                   Clip(begin_ - position, end_ - position),
                   (packed[u] & 1) != 0};
    }
  }

  template <bool kAlignsToMemory, typename Detour, bool kPlain, int kCount>
  __device__ __forceinline__ void Locate(
      uint32_t first, Detour detour,
      TileChunk<kPlain> (&chunks)[kCount]) const {
    Slot slots[kCount];
    Address at[kCount];
    RESTRIDE_UNROLL
    for (int u = 0; u < kCount; ++u) slots[u] = origin_;
    AdvanceSlots(walk_, first, threads_, slots);
    RESTRIDE_UNROLL
    for (int u = 0; u < kCount; ++u) {
      at[u] = start_ + static_cast<int32_t>(slots[u].offset);
    }
    if (!kPlain && walk_.far) {
      RESTRIDE_UNROLL
      for (int u = 0; u < kCount; ++u) at[u] = start_;
      ForEachStep<kCount>(walk_, first, threads_,
                          [&](int u, const SlotStep& step, uint32_t count) {
                            at[u] += step.global * count;
                          });
    }
    bool exist[kCount];
    RESTRIDE_UNROLL
    for (int u = 0; u < kCount; ++u) {
      exist[u] =
          (first + u * threads_ < slots_) & ((slots[u].cuts & guards_) == 0);
    }
    detour(first, threads_, slots, at, exist);
    RESTRIDE_UNROLL
    for (int u = 0; u < kCount; ++u) {
      const Slot& slot = slots[u];
      bool exists = exist[u];
      int position = slot.place & 0xFFFF;
      if constexpr (kAlignsToMemory) {
        position -= at[u] % kChunkBytes;
        at[u] &= ~Address{kChunkBytes - 1};
      }
      ByteRange range = {0, kChunkBytes};
      if constexpr (kPlain) {
        exists &= static_cast<uint32_t>(position - begin_) <
                  static_cast<uint32_t>(end_ - begin_);
      } else {
        const int begin = begin_ - position;
        const int end = exists ? end_ - position : 0;
        range = {begin > 0 ? begin : 0, end < kChunkBytes ? end : kChunkBytes};
        exists = !range.empty();
      }
      chunks[u] = {
          at[u], first + u * threads_, slot.place >> 16, position, range,
          exists};
    }
  }

  const TileWalk& walk_;
  Address lowest_;
  Address start_;  // Of slot 0.
  Slot origin_;
  uint32_t guards_;
  uint32_t thread_;
  uint32_t threads_;
  uint32_t slots_;
  int begin_;  // The positions that this tile's runs have.
  int end_;
};

// A block's tile. A thread has a share of the whole, and of at most one piece.
class Tile {
 public:
  __device__ __forceinline__ Tile(const TilePlan& plan, uint32_t block)
      : plan_(plan) {
    const TileGroup group = plan.groups()[plan.group_count.TakeDigit(block)];
    const TilePiece* members = plan.pieces() + group.first_piece;
    piece_ = members + LastAtMost(group.pieces, threadIdx.x, [&](uint32_t i) {
               return members[i].first_thread;
             });
    const Address* whole_steps = plan.WalkAt(plan.whole_walk).grid_steps();
    const Address* piece_steps = plan.WalkAt(piece_->walk).grid_steps();
    in_whole_ = group.offset;
    lack_ = group.lack;
    RESTRIDE_NO_UNROLL
    for (uint32_t k = 0; k < plan.grid_rank; ++k) {
      const GridAxis axis = plan.grid()[k];
      const uint32_t index = axis.tiles.TakeDigit(block);
      in_whole_ += whole_steps[k] * index;
      in_piece_ += piece_steps[k] * index;
      if (index + 1 == axis.tiles.value) lack_ += axis.lack;
    }
  }

  // Each takes the job's address for that side. The image starts at `phase`.
  __device__ __forceinline__ uint32_t PhaseOfImage(Address whole) const {
    return plan_.PhaseOfImage(whole + in_whole_);
  }
  __device__ __forceinline__ TileCursor Whole(Address address,
                                              uint32_t phase = 0) const {
    return {plan_,
            plan_.whole_walk,
            address + plan_.whole_lowest,
            in_whole_,
            phase,
            lack_,
            threadIdx.x,
            blockDim.x};
  }
  __device__ __forceinline__ TileCursor Piece(Address address,
                                              uint32_t phase = 0) const {
    return {plan_,
            piece_->walk,
            address + piece_->lowest,
            in_piece_,
            piece_->image + phase,
            lack_,
            threadIdx.x - piece_->first_thread,
            piece_->threads};
  }

 private:
  const TilePlan& plan_;
  const TilePiece* piece_;
  Address in_whole_;
  Address in_piece_ = 0;
  uint32_t lack_;
};

// The second half of a tile that gathers: from the image to a piece.
template <int kUnit>
__device__ __forceinline__ void GatherPiece(const Image<kUnit>& image,
                                            const TileCursor& piece) {
  // The offsets of narrow units leave registers for only two chunks.
  piece.Store<kUnit, kUnit <= 2 ? 2 : 4>([&](auto chunk) {
    return image.template Gather<decltype(chunk)::kPlain>(
        piece.walk(), chunk.run, chunk.template FirstUnit<kUnit>(),
        chunk.range);
  });
}

// A tile that scatters: from the pieces, through the image, to the whole.
template <int kUnit, int kItems, typename Detour = NoDetour>
__device__ __forceinline__ void ScatterTile(const TilePlan& plan,
                                            const Assignment& mine,
                                            Detour detour = {}) {
  const Tile tile(plan, mine.block);
  const Image<kUnit> image(plan);
  const uint32_t phase = tile.PhaseOfImage(mine.job.to);
  const TileCursor piece = tile.Piece(mine.job.from, phase);
  piece.Load<kItems, kUnit>([&](auto chunk, const Chunk& value) {
    image.Scatter(piece.walk(), chunk.run, chunk.template FirstUnit<kUnit>(),
                  value, chunk.range, piece.UnitsOf<kUnit>(chunk));
  });
  __syncthreads();
  tile.Whole(mine.job.to, phase)
      .Store<kUnit>(
          [&](auto chunk) {
            const uint32_t offset = chunk.run + chunk.position;
            return decltype(chunk)::kPlain ? image.ReadAligned(offset)
                                           : image.Read(offset, chunk.range);
          },
          detour);
}

}  // namespace restride::gpu::RESTRIDE_VENDOR

#endif  // RESTRIDE_GPU_WALK_TILES_H_
