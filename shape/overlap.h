// Whether strided layouts share memory. The question is NP-complete in general,
// so work is bounded and there is a third answer; blocks, columns and
// interleaved steps of one array are decided at once. A yes or a no is exact.

#ifndef RESTRIDE_SHAPE_OVERLAP_H_
#define RESTRIDE_SHAPE_OVERLAP_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "restride/shape/layout.h"

namespace restride {

enum class Overlap : uint8_t { kNo, kYes, kUndecided };

// Whether two indices of `layout` give the same position.
Overlap SelfOverlap(const Layout& layout);

// A layout that is not empty, placed in memory.
struct Region {
  uint64_t begin;  // The address of its lowest byte.
  uint64_t end;    // One past its highest.
  const Layout* layout;
  uint32_t id;  // The caller's name for it.
  uint8_t element_bytes;
  bool written;
};

struct Conflict {
  Overlap overlap = Overlap::kNo;
  // Unless the answer is no, the ids of a written region and of the other one.
  uint32_t written = 0;
  uint32_t other = 0;
  // The answer is kUndecided for want of memory, and the ids mean nothing.
  bool out_of_memory = false;
};

// Looks for a written region that shares a byte with another region, in
// O(n log n) time. Reorders `regions`.
Conflict FindConflict(absl::Span<Region> regions);

}  // namespace restride

#endif  // RESTRIDE_SHAPE_OVERLAP_H_
