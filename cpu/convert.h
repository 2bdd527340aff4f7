// Converts a dense row of elements to another dtype, at vector width.

#ifndef RESTRIDE_CPU_CONVERT_H_
#define RESTRIDE_CPU_CONVERT_H_

#include <cstddef>

#include "restride/cpu/stores.h"
#include "restride/kernels/op_kinds.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {

// Takes any alignment and any count, and touches nothing past either row. `to`
// may equal `from` where the two dtypes have one width.
using ConvertFn = void (*)(const std::byte* from, std::byte* to, size_t count,
                           Stores stores);

// The row function for this CPU; null if either dtype is complex. From a dtype
// to itself it keeps every bit.
ConvertFn FindConvert(DType from, DType to, Overflow overflow);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_CONVERT_H_
