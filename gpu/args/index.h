// The arguments of the Index, IndexTiles, IndexLines and Accumulate families.
//
// They walk rows and slots as the Rows family does (rows.h), with one more
// operand: each row reads an index, which moves one of its two addresses.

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

// IndexTiles and IndexLines have a kernel for each element of 1, 2, 4 and 8
// bytes.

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

// A slice that must also be transposed is cut into tiles, one to a block. The
// destination is contiguous down a tile, and the source across it. A tile is
// this high, and as wide as makes 16 KiB.
constexpr int IndexTileHeight(int unit) { return unit == 1 ? 128 : 256 / unit; }
inline constexpr int kIndexTileBytes =
    kIndexThreads * kIndexRowItems * kChunkBytes;

struct IndexTileSide {
  IndexLoop step;  // The strides of one element, but the number of tiles.
  int64_t elements;
};

struct IndexTiling {
  IndexTileSide down;
  IndexTileSide across;
  Divisor columns;  // The slots of a run down a tile.
};

// A line is all that a gather along the contiguous axis takes from, or gives,
// at one index of the other axes. The walk's slots are the lines.
struct IndexLines {
  Address index_step;  // From one position's index to the next.
  uint32_t positions;
  uint32_t table_bytes;   // Of a line of the table,
  Divisor table_columns;  // and its chunks.
  Divisor columns;        // The slots of a line of the destination.
  uint32_t per_batch;     // Lines in shared memory at once.
  uint32_t per_block;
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

// There are under 2^31 slots, and every loop but those over tiles goes round
// twice or more.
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
  bool scatters;          // For the packed and tiled kernels.
  IndexTiling tiling;
  IndexLines lines;

  uint32_t slots;  // Of all rows.
  uint32_t rank;
  Divisor columns;                  // The slots of a row.
  IndexLoop loops[kMaxIndexLoops];  // Innermost first.
};

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_ARGS_INDEX_H_
