// The kernels of a transpose, which take a matrix tile by tile in registers.

#ifndef RESTRIDE_CPU_TRANSPOSE_KERNEL_H_
#define RESTRIDE_CPU_TRANSPOSE_KERNEL_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"

namespace restride::cpu {

// Transposes a matrix in each iteration of `batch`. Source row i is element i
// of every destination row, and the reverse.
using TransposeFn = void (*)(std::byte* to, const std::byte* from,
                             absl::Span<const int64_t> source_rows,
                             absl::Span<const int64_t> destination_rows,
                             Loop batch, Fetches& fetches);

// In bytes, for elements of 1, 2, 4, 8 or 16.
constexpr int64_t LeastTransposedSide(int64_t width) {
  return std::max<int64_t>(4, 2 * width);
}

// Narrows `sides`, the bytes of a row of each operand, to those of the kernel's
// tile. Null if no tile within them fills 16 bytes. Source rows that `crowd` in
// L1 may be gone before the rest of their lines is wanted, so they get wider
// tiles.
TransposeFn FindTransposeKernel(int64_t width, bool crowd, Offsets* sides);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_TRANSPOSE_KERNEL_H_
