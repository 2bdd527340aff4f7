// The addresses that a layout covers, in the form that overlap is decided in.
// Private to the package: see overlap.h.

#ifndef RESTRIDE_SHAPE_FOOTPRINT_H_
#define RESTRIDE_SHAPE_FOOTPRINT_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "restride/shape/layout.h"
#include "restride/shape/overlap.h"

namespace restride::internal {

// The addresses begin + sum(x * step) + r, for every 0 <= x <= last of each
// term and every 0 <= r <= run.
struct Footprint {
  struct Term {
    uint64_t step;
    uint64_t last;
  };

  // Sorts the terms, largest step first, and merges those that continue one
  // another or the run. The addresses stay the same.
  void Simplify();

  // The last address less the first.
  uint64_t Reach() const;

  uint64_t begin = 0;
  uint64_t run = 0;
  absl::InlinedVector<Term, kInlineRank> terms;
};

// A term for each axis that is longer than 1, largest step first. `layout` is
// not empty.
Footprint FootprintOf(const Layout& layout, int element_bytes, uint64_t begin);

// Whether `address` is one of a simplified footprint's. This is a bounded
// knapsack problem, so the search takes its steps out of `work`, and gives up
// when that is spent.
Overlap Contains(const Footprint& footprint, uint64_t address, int64_t& work);

// Whether two footprints share an address.
Overlap Intersect(const Footprint& a, const Footprint& b, int64_t& work);

}  // namespace restride::internal

#endif  // RESTRIDE_SHAPE_FOOTPRINT_H_
