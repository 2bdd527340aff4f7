// A gather or scatter of single elements or short runs, straight from its
// indices.

#ifndef RESTRIDE_CPU_ELEMENT_MOVER_H_
#define RESTRIDE_CPU_ELEMENT_MOVER_H_

#include <cstdint>

#include "restride/cpu/index_op.h"
#include "restride/cpu/scheduler.h"

namespace restride::cpu {

// Whether each slice is one short run, or one element of a sum, and the indices
// are one row.
bool SuitsElements(const IndexOp& op);

// Moves the slices at these positions in order, and returns the position where
// it stopped: their end, or a bad index that is an error.
int64_t MoveElements(const IndexOp& op, Range positions);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_ELEMENT_MOVER_H_
