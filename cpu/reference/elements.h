// What a cast and a binary op do to one element, written from the definitions
// with the C library's arithmetic. It shares nothing with kernels/numeric/.

#ifndef RESTRIDE_CPU_REFERENCE_ELEMENTS_H_
#define RESTRIDE_CPU_REFERENCE_ELEMENTS_H_

#include <cstddef>

#include "restride/kernels/op_kinds.h"
#include "restride/shape/dtype.h"

namespace restride::reference {

// The value of an element of a real dtype, exactly.
long double ReadElement(DType dtype, const std::byte* from);

// Stores a value in a real dtype. A float rounds to nearest, ties to even; an
// integer truncates and saturates.
void WriteElement(long double value, DType dtype, Overflow overflow,
                  std::byte* to);

// Between equal dtypes, which may then be complex, this keeps every bit.
void ConvertElement(DType from_dtype, const std::byte* from, DType to_dtype,
                    Overflow overflow, std::byte* to);

// For an integer divisor of zero, writes 0 and returns false.
bool ApplyToElements(BinaryOp op, DType dtype, const std::byte* a,
                     const std::byte* b, std::byte* out);

}  // namespace restride::reference

#endif  // RESTRIDE_CPU_REFERENCE_ELEMENTS_H_
