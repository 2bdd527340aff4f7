// The arguments of the Index, IndexTiles, IndexLines and Accumulate families.
//
// They walk rows and slots as the Rows family does (rows.h), or tiles as the
// Tiles family does (tiles.h), with one more operand: each row or run reads an
// index, which moves the table's address.

#ifndef RESTRIDE_GPU_ARGS_INDEX_H_
#define RESTRIDE_GPU_ARGS_INDEX_H_

#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/kernel.h"
#include "restride/kernels/op_kinds.h"
#include "restride/shape/dtype.h"

namespace restride::gpu {

// The Index family's table, in order.
enum class IndexKernel : uint8_t {
  // As the RowModes of the same names.
  kAligned,
  kElements,
  kShifted,
  // Short rows, where the side that is not indexed is dense. A slot is a unit
  // of 1, 2, 4 or 8 bytes, and a thread moves whole chunks of the dense side.
  kPacked1,
  kPacked2,
  kPacked4,
  kPacked8,
};

// IndexTiles and IndexLines have a kernel to gather each unit of 1, 2, 4 and 8
// bytes, and then four to scatter them.
constexpr int IndexVariant(bool scatters, int unit) {
  return (scatters ? 4 : 0) + CeilLog2(unit);
}

// The Accumulate family's table, in order: what repeated indices need.
enum class AccumulateKernel : uint8_t { kKeys, kWinners, kAdd };

inline constexpr int kIndexThreads = 256;
inline constexpr int kIndexRowItems = 4;  // Slots of a thread.

// Of a packed kernel's thread: whole chunks, but few enough units to keep their
// indices and addresses in registers.
constexpr int PackedItems(int unit) { return unit == 1 ? 16 : 8; }

struct IndexLoop {
  Divisor extent;
  Address from;
  Address to;
  Address index;
};

// A line is all that a gather or a scatter along the contiguous axis takes
// from, or gives, at one index of the other axes. The walk's slots are the
// lines.
struct IndexLines {
  Address index_step;  // From one position's index to the next.
  uint32_t positions;
  Divisor columns;  // The slots of a line of the side that is not indexed.
  // The lines that a gather has in shared memory at once, or that a scatter's
  // threads take side by side.
  uint32_t per_batch;
  uint32_t per_block;

  // The rest is for a gather.
  uint32_t table_bytes;   // Of a line of the table,
  Divisor table_columns;  // and its chunks.
  // Where the resolved indices start in shared memory, and the bytes of those
  // for one unit of each chunk.
  uint32_t offsets;
  uint32_t offsets_pitch;
};

// What the indices are, and what they do.
struct IndexRule {
  int64_t extent;
  // The step of each address for one of the index. One of the two is zero.
  Address from_step;
  Address to_step;
  DataErrorRecord* record;
  DataError error;
  BadIndex bad_index;
  bool wrap_negative;
  uint8_t bytes;  // 4 or 8.
  bool aligned;
};

// The plan of a job of IndexTiles, which a TilePlan follows.
struct IndexTilePlan {
  Address index;  // The first.
  IndexRule rule;
  // For BadIndex::kFill: any aligned chunk of a table of nothing but the fill.
  uint32_t fill[4];
};

// On a multiprocessor. It caps a thread at 96 registers.
inline constexpr int kResidentIndexTileThreads = 640;

// There are under 2^31 slots, and every loop goes round twice or more.
inline constexpr int kMaxIndexLoops = 32;

struct IndexArgs {
  // Of the first row, as if its index were 0.
  Address from;
  Address to;
  Address index;
  int64_t row_bytes;
  IndexRule rule;

  // The bytes of the source and of the destination that may be read.
  Address from_begin, from_end;
  Address to_begin, to_end;

  // For BadIndex::kFill: any aligned chunk of a filled destination.
  alignas(16) uint32_t fill[4];

  // Once the indices are sorted, `index` walks their keys. The value of a key
  // lies `key_to_value` bytes after it. Until then all three are zero.
  Address keys_begin, keys_end;
  Address key_to_value;

  DType dtype;            // For kAdd,
  uint8_t element_bytes;  // as is this.
  bool scatters;          // For the packed kernels.
  IndexLines lines;

  uint32_t slots;  // Of all rows.
  uint32_t rank;
  Divisor columns;                  // The slots of a row.
  IndexLoop loops[kMaxIndexLoops];  // Innermost first.
};

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_ARGS_INDEX_H_
