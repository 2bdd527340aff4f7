// Converts dense rows of elements to another dtype, at vector width.

#ifndef RESTRIDE_CPU_CONVERT_H_
#define RESTRIDE_CPU_CONVERT_H_

#include <cstddef>

#include "restride/cpu/rows.h"
#include "restride/kernels/op_kinds.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {

// Takes any alignment and any length, and touches nothing past the rows. `to`
// may equal `from` where the two dtypes have one width.
using ConvertFn = void (*)(const std::byte* from, std::byte* to,
                           const Rows& rows);

// Whether a cast is a plain copy.
constexpr bool KeepsBits(DType from, DType to) {
  return from == to ||
         (IsInteger(from) && IsInteger(to) && SizeOf(from) == SizeOf(to));
}

// The row function for this CPU; null if the cast keeps the bits, or if either
// dtype is complex.
ConvertFn FindConvert(DType from, DType to, Overflow overflow);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_CONVERT_H_
