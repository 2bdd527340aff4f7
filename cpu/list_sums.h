// Adds listed runs of elements to a destination's.

#ifndef RESTRIDE_CPU_LIST_SUMS_H_
#define RESTRIDE_CPU_LIST_SUMS_H_

#include <cstdint>

#include "restride/cpu/runs.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {

// For runs of so many bytes, of a dtype that arithmetic takes. They are added
// in order, so several may have one destination.
ListFn FindAddList(DType dtype, int64_t run);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_LIST_SUMS_H_
