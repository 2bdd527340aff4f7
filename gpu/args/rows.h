// The plan of a job of the Rows and Fill families.
//
// A row is a run of bytes that is contiguous on both sides. It has one slot for
// each aligned 16-byte chunk of the destination that it may touch, and the
// slots of all rows are numbered in one sequence, so short rows share a warp.

#ifndef RESTRIDE_GPU_ARGS_ROWS_H_
#define RESTRIDE_GPU_ARGS_ROWS_H_

#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/batch.h"

namespace restride::gpu {

// The kernels of the Rows family. kShifted can run the jobs of the other two.
enum class RowMode : uint8_t {
  kAligned,   // Addresses, strides and the row's length are multiples of 16.
  kElements,  // A row is 1, 2, 4 or 8 bytes, aligned to that size.
  kShifted,   // Any row at any alignment.
};
inline constexpr int kRowModes = 3;

// A loop around the rows.
struct RowLoop {
  // The extent of what lies directly inside it: for the first loop, the slots
  // of a row. The outermost loop needs no extent.
  Divisor inside;
  uint32_t unused;
  Address from;
  Address to;
};

// Followed by `rank` loops, innermost first, and for a fill by a FillPattern.
struct RowPlan {
  RESTRIDE_HOST_DEVICE const RowLoop* loops() const {
    return RecordAt<RowLoop>(this, sizeof(RowPlan));
  }

  RESTRIDE_HOST_DEVICE int64_t RowBytes() const {
    return int64_t{rank == 0 ? slots : loops()[0].inside.value} * kChunkBytes -
           slack;
  }

  uint32_t slots;  // Of all rows; below 2^31.
  uint16_t rank;
  uint16_t slack;  // The bytes of a row's slots that the row leaves unused.
};

// The first 16 bytes of every row, which repeat.
struct FillPattern {
  uint32_t word[4];
};

// The bytes that 500 operands of different widths take when joined.
static_assert(sizeof(BatchHeader) +
                  500 * (sizeof(Job) + sizeof(RowPlan) + sizeof(RowLoop)) <=
              kLargeBatch);

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_ARGS_ROWS_H_
