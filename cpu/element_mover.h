// A gather or scatter of single elements, straight from its indices.

#ifndef RESTRIDE_CPU_ELEMENT_MOVER_H_
#define RESTRIDE_CPU_ELEMENT_MOVER_H_

#include <cstdint>

#include "restride/cpu/index_op.h"
#include "restride/cpu/scheduler.h"

namespace restride::cpu {

// Moves the slices at these positions in order, and returns the position where
// it stopped: at an index that is not a place as it stands. It stops at once
// unless the indices are one row, and a slice is one run of `bytes` that a
// register holds. With `fetches`, it prefetches the table.
int64_t MoveElements(const IndexOp& op, int64_t bytes, Range positions,
                     bool fetches);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_ELEMENT_MOVER_H_
