// The contents of a workload's buffers: random, but the same on every run.

#ifndef RESTRIDE_BENCHMARKS_DATA_H_
#define RESTRIDE_BENCHMARKS_DATA_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "restride/benchmarks/workload.h"

namespace restride::benchmarks {

// The indices of a gather or a scatter, in row-major order. They are in random
// order, and distinct unless they outnumber the positions of the axis.
std::vector<int64_t> Indices(const Workload& workload);

// Fills all of one buffer, an output too, so that an element left unwritten and
// a gap written to both show. Floats have magnitudes from 2 to 32, which keeps
// NaNs and slow subnormals out of the results, and no divisor is zero.
void FillBuffer(const Workload& workload, int buffer, std::byte* data);

void FillRandomly(std::byte* data, int64_t bytes);

}  // namespace restride::benchmarks

#endif  // RESTRIDE_BENCHMARKS_DATA_H_
