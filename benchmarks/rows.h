// A workload as a list of contiguous rows, worked out ahead of the timing. It
// feeds the yardsticks that know nothing of strides.

#ifndef RESTRIDE_BENCHMARKS_ROWS_H_
#define RESTRIDE_BENCHMARKS_ROWS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "restride/benchmarks/instance.h"

namespace restride::benchmarks {

struct Row {
  std::byte* to;
  const std::byte* from;
  const std::byte* second;  // The other operand of a binary op, or null.
  int64_t bytes;
};

// The rows of one set of buffers, each as long as the strides allow. There are
// none for a cast, a gather or a scatter, or if the list would take more
// memory than the workload touches.
std::vector<Row> RowsOf(const Instance& instance, int set);

}  // namespace restride::benchmarks

#endif  // RESTRIDE_BENCHMARKS_ROWS_H_
