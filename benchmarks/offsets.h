// A walk over the elements of a workload's operand.

#ifndef RESTRIDE_BENCHMARKS_OFFSETS_H_
#define RESTRIDE_BENCHMARKS_OFFSETS_H_

#include <cstdint>

#include "absl/types/span.h"

namespace restride::benchmarks {

// Calls `visit(offset)` for each element, in row-major order.
template <typename Visitor>
void ForEachOffset(int64_t offset, absl::Span<const int64_t> shape,
                   absl::Span<const int64_t> strides, const Visitor& visit) {
  if (shape.empty()) return visit(offset);
  for (int64_t i = 0; i < shape[0]; ++i) {
    ForEachOffset(offset + i * strides[0], shape.subspan(1), strides.subspan(1),
                  visit);
  }
}

}  // namespace restride::benchmarks

#endif  // RESTRIDE_BENCHMARKS_OFFSETS_H_
