// The memory that a workload cannot avoid moving.

#ifndef RESTRIDE_BENCHMARKS_TOUCHED_H_
#define RESTRIDE_BENCHMARKS_TOUCHED_H_

#include <cstdint>

#include "restride/benchmarks/workload.h"

namespace restride::benchmarks {

inline constexpr int64_t kLineBytes = 64;

// The bytes of the distinct lines read, plus those of the distinct lines
// written. Each buffer counts as starting on a line.
int64_t TouchedBytes(const Workload& workload);

// The distinct lines that one operand touches, for any power of two. Here and
// below, `operand` must be the workload's own and not a copy.
int64_t TouchedLines(const Workload& workload, const Operand& operand,
                     int64_t line_bytes);

// The longest run of adjacent bytes in an operand, its indexed axis left out.
int64_t RunBytes(const Workload& workload, const Operand& operand);

}  // namespace restride::benchmarks

#endif  // RESTRIDE_BENCHMARKS_TOUCHED_H_
