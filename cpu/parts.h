// An operand whose parts are alike, but lie in separate allocations. A mover is
// planned as if they were a loop, and its tables are then corrected.

#ifndef RESTRIDE_CPU_PARTS_H_
#define RESTRIDE_CPU_PARTS_H_

#include <cstdint>
#include <vector>

#include "restride/cpu/loops.h"

namespace restride::cpu {

// The stride of that loop. No block of real memory spans half as much.
inline constexpr int64_t kApart = int64_t{1} << 54;

constexpr bool JoinsParts(const Loop& loop) {
  return loop.to == kApart || loop.from[0] == kApart;
}

constexpr int64_t PartOf(int64_t offset) {
  return (offset + kApart / 2) / kApart;
}

struct Parts {
  // The real offset for a planned one.
  int64_t Place(int64_t offset) const {
    return offset - PartOf(offset) * kApart + starts[PartOf(offset)];
  }

  std::vector<int64_t> starts;  // From that of the first.
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_PARTS_H_
