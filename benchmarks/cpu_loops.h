// The plain loops that the CPU back end is measured against.

#ifndef RESTRIDE_BENCHMARKS_CPU_LOOPS_H_
#define RESTRIDE_BENCHMARKS_CPU_LOOPS_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "restride/benchmarks/rows.h"

namespace restride::benchmarks {

// Copies whole, aligned 64-byte lines with non-temporal stores: in one
// sweep, or in two that take turns, which some processors prefetch better.
void StreamLines(const std::byte* from, std::byte* to, int64_t lines,
                 bool two_ways);

void CopyRows(absl::Span<const Row> rows);
void AddF32Rows(absl::Span<const Row> rows);

}  // namespace restride::benchmarks

#endif  // RESTRIDE_BENCHMARKS_CPU_LOOPS_H_
