// Applies a binary op to dense rows of elements, at vector width.

#ifndef RESTRIDE_CPU_ARITHMETIC_H_
#define RESTRIDE_CPU_ARITHMETIC_H_

#include <cstddef>

#include "restride/cpu/rows.h"
#include "restride/kernels/op_kinds.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {

// Takes any alignment and any length, and touches nothing past the rows. `out`
// may equal `a` or `b`; a comparison writes one bool byte an element. Returns
// false if an integer divisor was zero, having written 0 for each such element
// and the rest as usual.
using BinaryFn = bool (*)(const std::byte* a, const std::byte* b,
                          std::byte* out, const Rows& rows);

// The row function for this CPU; null if `op` does not take `dtype`.
BinaryFn FindBinary(BinaryOp op, DType dtype);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_ARITHMETIC_H_
