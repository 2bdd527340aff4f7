// The plan of a job of the Tiles family.
//
// A block moves one tile: a box of the index space, with a side along any
// number of axes. Every global access is a 16-byte chunk, in the order that
// suits that operand's memory, and the operands meet in shared memory:
//
//   - The *whole* is laid out there much as in global memory. This is the
//     tile's *image*, and chunks move between the two unchanged.
//   - A *piece* takes each chunk apart into units of 1, 2, 4 or 8 bytes. If it
//     is a destination it gathers them from the image, else it scatters them.
//
// A copy has one piece. A join or a split of narrow operands has many, and a
// tile then spans a *group* of neighbours, each with threads of its own.
//
//   TilePlan | GridAxis... | TileGroup... | TilePiece... | TileWalk...
//
// In a gather or a scatter the whole is the table, and indices choose its runs.
// Its walk is then followed by one with the same slots, through the indices.

#ifndef RESTRIDE_GPU_ARGS_TILES_H_
#define RESTRIDE_GPU_ARGS_TILES_H_

#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/batch.h"

namespace restride::gpu {

inline constexpr int kTileUnits = 4;  // 1, 2, 4 and 8 bytes.
inline constexpr int kMaxTileThreads = 512;
// On a multiprocessor. It caps a thread at 64 registers.
inline constexpr int kResidentTileThreads = 1024;
// Offsets in the image and positions in a run take 16 bits.
inline constexpr int kMaxImageBytes = 48 * 1024;

// The 32 banks of shared memory, side by side.
inline constexpr int kBankLineBytes = 128;

// Spreads the image over the banks: some bits of an offset above its 128-byte
// line flip some of the bits that choose a word in the line.
struct Swizzle {
  RESTRIDE_HOST_DEVICE uint32_t Apply(uint32_t offset) const {
    return offset ^ (offset >> shift & mask);
  }

  uint32_t shift;
  uint32_t mask;
};

// Whether a swizzle may reorder the words within a chunk, for units of these
// sizes in the image and in the piece. Only narrow ones take enough accesses
// for their conflicts to matter.
constexpr bool SwizzlesWords(int image_unit, int piece_unit) {
  return image_unit <= 2 || (image_unit == 4 && piece_unit <= 2);
}

// A chunk of bytes takes 16 accesses, and lanes whose chunks lie side by side
// would meet in a quarter of the banks at each. So two bits of a thread's
// number decide which word of its chunk it takes first.
struct Stagger {
  static constexpr uint32_t kNone = 16;

  // The thread takes byte i ^ Of(thread) in the place of byte i.
  RESTRIDE_HOST_DEVICE uint32_t Of(uint32_t thread) const {
    return (thread >> shift & 3) * 4;
  }

  uint32_t shift = kNone;
};

// What one step of a slot number adds to the slot's coordinates.
//
// An axis that the tiles do not divide is *cut*, and has a bit field in `cuts`.
// The field starts out biased, so that an index past the end of the axis
// carries into a guard bit.
struct SlotStep {
  Address global;
  uint32_t place;  // Offset in the image << 16 | position in the run.
  uint32_t cuts;
};

// Adds `step` each time that a slot number passes a multiple of `every`. This
// is mixed-radix counting with no remainders: each level's step takes back
// what the levels inside it have run up.
struct SlotLevel {
  SlotStep step;
  SmallDivisor every;
  uint32_t unused;
};

// The same, from the number of a unit in a run to its offset in the image.
struct RunLevel {
  SmallDivisor every;
  uint32_t image;
};

// How one operand crosses a tile: as runs of adjacent bytes, each divided into
// slots of one chunk. Followed by its levels, run levels and grid steps.
struct TileWalk {
  RESTRIDE_HOST_DEVICE const SlotLevel* slot_levels() const {
    return RecordAt<SlotLevel>(this, sizeof(TileWalk));
  }
  RESTRIDE_HOST_DEVICE const RunLevel* run_levels() const {
    return RecordAt<RunLevel>(slot_levels(), slot_rank * sizeof(SlotLevel));
  }
  // From one tile to the next, for each GridAxis.
  RESTRIDE_HOST_DEVICE const Address* grid_steps() const {
    return RecordAt<Address>(run_levels(), run_rank * sizeof(RunLevel));
  }

  // Whether each unit of a run lies `step` after the last in the image.
  RESTRIDE_HOST_DEVICE bool StepsBy(uint32_t step) const {
    return run_rank == 0 && unit_step == step;
  }

  SlotStep step;   // From each slot to the next.
  Address origin;  // From the operand's lowest byte to its first run.
  Address span;    // From its lowest byte to just past its highest.
  uint32_t slots;
  uint32_t unit_step;  // In the image, from each unit of a run to the next.

  // If a run's outermost axis is cut: its field, and the bytes that the run
  // loses for each index that the tile lacks. They are lost at the run's start
  // if this is negative, since the operand is then reversed along the axis.
  int32_t cut_bytes;
  uint16_t cut_mask;
  uint8_t cut_shift;

  // A run may have short gaps, as a stepped operand's does. They then repeat
  // every `period` units, and `kept` has a bit set for each unit to move.
  uint8_t period;
  SmallDivisor periods;
  uint32_t kept;

  uint16_t run_bytes;
  uint16_t image_origin;  // Of the first run.
  uint8_t slot_rank;
  uint8_t run_rank;
  // Bytes of a run that are neighbours in the image too, or all one byte there,
  // are a *stretch*. Unless this is 0, a piece's runs move a stretch at a time,
  // and it is the length of one: from each step of the first run level to the
  // next.
  uint16_t stretch : 13;
  // Whether each run is one unit of a broadcast source, over and over.
  uint16_t repeats : 1;
  uint16_t far : 1;  // Whether offsets within a tile need more than 32 bits.
  // Whether it is far, repeats, has gaps, or has runs not 16n bytes apart.
  uint16_t irregular : 1;
};

// An axis along which there are several tiles.
struct GridAxis {
  Divisor tiles;
  uint32_t lack;  // The indices that its last tile lacks, in its cut field.
};

// Neighbouring pieces that share their tiles.
struct TileGroup {
  Address offset;  // In the whole.
  uint32_t lack;   // How much narrower it is than the widest, in its cut field.
  uint16_t first_piece;
  uint16_t pieces;
};

struct TilePiece {
  Address lowest;  // From the job's address.
  uint16_t first_thread;
  uint16_t threads;
  uint16_t walk;   // Bytes from the plan.
  uint16_t image;  // Where it starts along the joined axis.
};

struct TilePlan {
  RESTRIDE_HOST_DEVICE const GridAxis* grid() const {
    return RecordAt<GridAxis>(this, sizeof(TilePlan));
  }
  RESTRIDE_HOST_DEVICE const TileGroup* groups() const {
    return RecordAt<TileGroup>(grid(), grid_rank * sizeof(GridAxis));
  }
  RESTRIDE_HOST_DEVICE const TilePiece* pieces() const {
    return RecordAt<TilePiece>(groups(), group_count.value * sizeof(TileGroup));
  }
  RESTRIDE_HOST_DEVICE const TileWalk& WalkAt(uint32_t offset) const {
    return *RecordAt<TileWalk>(this, offset);
  }
  // How far a tile that scatters moves its image, so that the whole's aligned
  // chunks are aligned there too. `whole` is the address of its first unit.
  RESTRIDE_HOST_DEVICE uint32_t PhaseOfImage(Address whole) const {
    const TileWalk& walk = WalkAt(whole_walk);
    return (whole + whole_lowest + walk.origin - walk.image_origin) %
           kChunkBytes;
  }
  RESTRIDE_HOST_DEVICE const TileWalk& IndexWalk() const {
    return *RecordAt<TileWalk>(WalkAt(whole_walk).grid_steps(),
                               grid_rank * sizeof(Address));
  }

  Address whole_lowest;  // From the job's address.
  uint32_t blocks;
  Divisor group_count;  // The grid's innermost axis.
  uint32_t grid_rank;
  uint32_t whole_walk;  // Bytes from the plan.
  uint32_t cut_bias;
  uint32_t cut_guards;
  Swizzle swizzle;
  uint32_t image_bytes;  // A multiple of 128.
  Stagger stagger;
};

// A slot's coordinates, as SlotStep has them. `offset` leads from the tile's
// first slot, and is right unless the walk is `far`.
struct Slot {
  uint32_t offset;
  uint32_t place;
  uint32_t cuts;
};

// Calls advance(u, step, count) for all that makes up the coordinates of slots
// u = 0 to kCount - 1, whose numbers are first + u * stride.
template <int kCount, typename Advance>
RESTRIDE_HOST_DEVICE void ForEachStep(const TileWalk& walk, uint32_t first,
                                      uint32_t stride, Advance advance) {
  RESTRIDE_UNROLL_ANYWHERE
  for (int u = 0; u < kCount; ++u) advance(u, walk.step, first + u * stride);
  RESTRIDE_NO_UNROLL_ANYWHERE
  for (uint32_t k = 0; k < walk.slot_rank; ++k) {
    const SlotLevel& level = walk.slot_levels()[k];
    RESTRIDE_UNROLL_ANYWHERE
    for (int u = 0; u < kCount; ++u) {
      advance(u, level.step, level.every.Quotient(first + u * stride));
    }
  }
}

// For the kernels, and for the host's model of the banks. Each of `slots` holds
// the coordinates of slot 0 on entry.
template <int kCount>
RESTRIDE_HOST_DEVICE void AdvanceSlots(const TileWalk& walk, uint32_t first,
                                       uint32_t stride, Slot (&slots)[kCount]) {
  ForEachStep<kCount>(
      walk, first, stride, [&](int u, const SlotStep& step, uint32_t count) {
        slots[u].offset += static_cast<uint32_t>(step.global) * count;
        slots[u].place += step.place * count;
        slots[u].cuts += step.cuts * count;
      });
}

// The offsets in the image of some units of the run that starts at offset
// `run`: an equal share from each number in `firsts`. Those of units outside
// the run mean nothing.
template <int kShares, int kCount>
RESTRIDE_HOST_DEVICE void UnitOffsets(const TileWalk& walk, uint32_t run,
                                      const uint32_t (&firsts)[kShares],
                                      uint32_t (&offsets)[kCount]) {
  constexpr int kEach = kCount / kShares;
  const uint32_t step = walk.unit_step;
  RESTRIDE_UNROLL_ANYWHERE
  for (int i = 0; i < kCount; ++i) {
    offsets[i] = run + firsts[i / kEach] * step + i % kEach * step;
  }
  RESTRIDE_NO_UNROLL_ANYWHERE
  for (uint32_t k = 0; k < walk.run_rank; ++k) {
    const RunLevel level = walk.run_levels()[k];
    // A share's quotients come from one product, with no register for each.
    const uint64_t magic = level.every.magic;
    RESTRIDE_UNROLL_ANYWHERE
    for (int i = 0; i < kCount; ++i) {
      const uint64_t product = static_cast<int32_t>(firsts[i / kEach]) * magic;
      offsets[i] += static_cast<uint32_t>((product + i % kEach * magic) >> 32) *
                    level.image;
    }
  }
}

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_ARGS_TILES_H_
