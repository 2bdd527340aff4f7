// A gather or scatter of single elements or short runs, straight from its
// indices.

#ifndef RESTRIDE_CPU_ELEMENT_MOVER_H_
#define RESTRIDE_CPU_ELEMENT_MOVER_H_

#include <cstdint>

#include "restride/cpu/index_op.h"
#include "restride/cpu/scheduler.h"

namespace restride::cpu {

// Each slice is one run of `bytes`. Moves those at these positions in order,
// and returns the position where it stopped: at an index that is not a place as
// it stands, or at once unless the run is short and the indices are one row.
int64_t MoveElements(const IndexOp& op, int64_t bytes, Range positions);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_ELEMENT_MOVER_H_
