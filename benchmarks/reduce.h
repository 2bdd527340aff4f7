// Small versions of workloads, for tests and for the emulator.

#ifndef RESTRIDE_BENCHMARKS_REDUCE_H_
#define RESTRIDE_BENCHMARKS_REDUCE_H_

#include <cstdint>

#include "restride/benchmarks/workload.h"

namespace restride::benchmarks {

// Shortens axes until the operands' elements take `max_bytes` or less together,
// or no axis can be shortened. The result has the same operands, order of axes
// in memory, steps, flips and broadcasts. Outer axes go first, and an axis
// keeps its remainder by powers of two, so rows keep their alignment and their
// tails.
Workload Reduce(const Workload& workload, int64_t max_bytes);

}  // namespace restride::benchmarks

#endif  // RESTRIDE_BENCHMARKS_REDUCE_H_
