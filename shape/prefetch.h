// For passes over many views or layouts, of which 100,000 outgrow the cache.

#ifndef RESTRIDE_SHAPE_PREFETCH_H_
#define RESTRIDE_SHAPE_PREFETCH_H_

#include <cstddef>

#include "absl/base/attributes.h"

namespace restride::internal {

// How many items ahead a pass prefetches.
inline constexpr size_t kPrefetchDistance = 48;

// GCC takes a function that only prefetches to have no effect, and drops the
// call unless it is inlined first.
template <typename T>
ABSL_ATTRIBUTE_ALWAYS_INLINE inline void Prefetch(const T& object) {
#pragma GCC unroll 4
  for (size_t byte = 0; byte < sizeof(object); byte += 64) {
    // To L2, which can have more misses in flight than L1.
    __builtin_prefetch(reinterpret_cast<const char*>(&object) + byte, /*rw=*/0,
                       /*locality=*/2);
  }
}

// For a pass that has come to item `i` of `list`.
template <typename List>
ABSL_ATTRIBUTE_ALWAYS_INLINE inline void PrefetchAhead(const List& list,
                                                       size_t i) {
  i += kPrefetchDistance;
  if (i < list.size()) Prefetch(list[i]);
}

}  // namespace restride::internal

#endif  // RESTRIDE_SHAPE_PREFETCH_H_
