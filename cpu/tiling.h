// Cuts a space of loops into blocks in which every operand is touched in long
// runs of memory, and walks the blocks.

#ifndef RESTRIDE_CPU_TILING_H_
#define RESTRIDE_CPU_TILING_H_

#include <cstddef>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"

namespace restride::cpu {

// One value for each loop, innermost first.
using PerLoop = absl::InlinedVector<int64_t, 8>;

// How an operand is touched: `unit` adjacent bytes at each point of the space.
struct Access {
  absl::Span<const int64_t> strides;
  int64_t unit;
  bool written;
};

// The bytes of memory traffic that each point costs, unused parts of its lines
// included.
int64_t TrafficPerPoint(const Access& access);

// A grid of blocks that are all of one shape.
struct Region {
  int64_t NumBlocks() const;

  PerLoop origin;
  PerLoop block;
  PerLoop count;
};

// Calls `visit` with regions that cover the space once: the full blocks, and
// those at its far edges. Staged at `point_bytes` a point, which is at most
// kMaxBlockBytes, no block exceeds kMaxBlockBytes.
void ForEachRegion(const PerLoop& extents, absl::Span<const Access> operands,
                   int64_t point_bytes,
                   absl::FunctionRef<void(const Region&)> visit);

// An odometer over the blocks of a region, which must outlive it.
class BlockCursor {
 public:
  BlockCursor(const Region& region, int64_t first);

  // The offset of the block's first point in an operand.
  int64_t Offset(const int64_t* strides) const {
    int64_t offset = 0;
    for (size_t i = 0; i < point_.size(); ++i) offset += point_[i] * strides[i];
    return offset;
  }

  // Returns false, and is at the first block again, after the last.
  bool Next() {
    for (size_t i = 0; i < point_.size(); ++i) {
      point_[i] += region_.block[i];
      if (point_[i] < end_[i]) return true;
      point_[i] = region_.origin[i];
    }
    return false;
  }

 private:
  const Region& region_;
  PerLoop point_;
  PerLoop end_;
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_TILING_H_
