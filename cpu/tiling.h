// Cuts a space of loops into blocks that are staged in L1, and puts the blocks
// in an order in which every operand is touched in long runs of memory.

#ifndef RESTRIDE_CPU_TILING_H_
#define RESTRIDE_CPU_TILING_H_

#include <cstddef>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/scheduler.h"

namespace restride::cpu {

// One value for each loop, innermost first.
using PerLoop = absl::InlinedVector<int64_t, 8>;

// An operand this small stays in L2, whatever the order of the blocks.
inline constexpr int64_t kResidentBytes = 128 << 10;

// How an operand is touched: `unit` adjacent bytes at each point of the space.
struct Access {
  // The bytes of traffic that a point costs, unused parts of lines included.
  int64_t BytesPerPoint() const;
  // The same for all points, a broadcast's repeats aside.
  int64_t Bytes(const PerLoop& extents) const;

  const std::byte* address;  // Of the first point.
  absl::Span<const int64_t> strides;
  int64_t unit;
  bool written;
};

// A loop as `count` blocks. The first and the last have lengths of their own,
// so that those between them can start and end on the boundaries of lines.
struct Cut {
  int64_t Start(int64_t i) const {
    return i == 0 ? 0 : first + (i - 1) * middle;
  }
  int64_t Length(int64_t i) const {
    return i == 0 ? first : i == count - 1 ? last : middle;
  }

  int64_t count;
  int64_t first;
  int64_t middle;
  int64_t last;
};

struct BlockGoals {
  // Of a stage. No block exceeds kMaxBlockBytes, and no point may.
  int64_t point_bytes;
  // Whether the program takes a halo. The first operand is then the only one
  // written.
  bool halos;
  // Where each source costs a call, the run of it that repays one.
  int64_t call_run = 0;
  // Runs are shortened to stay within this, or within what suits the machine if
  // that is more.
  int64_t largest = 0;
  // The sizes to aim for. The first hides the cost of starting a block. While a
  // larger one is staged the streamed stores run dry, so only data in cache
  // gets that.
  int64_t far_bytes = 4 << 10;
  int64_t near_bytes = 16 << 10;
};

// Where a destination's runs cannot be cut on the boundaries of lines, a block
// also computes a halo: the start of the next one. It then writes its last line
// whole, and the next block leaves that line alone.
struct Overlap {
  int64_t halo_bytes = 0;  // At the end of each run.
  bool follows = false;    // The block before had a halo.
};

struct Tiling {
  // Blocks are cut for memory if the data is far, and otherwise to be few
  // and alike.
  Tiling(const PerLoop& extents, absl::Span<const Access> operands,
         const BlockGoals& goals, const Worker& worker);

  int64_t NumBlocks() const;

  absl::InlinedVector<Cut, 8> cuts;
  // The loops that have several blocks, in the order of the walk: innermost
  // first.
  absl::InlinedVector<int, 8> order;
  // The loop along which blocks have a halo, or -1, and its iterations.
  int halo_loop = -1;
  int64_t halo = 0;

  size_t lookahead = 0;  // In blocks.
  Level fetch_into = Level::kL2;
  int64_t free_fetches = 0;  // See Fetches::Start.
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_TILING_H_
