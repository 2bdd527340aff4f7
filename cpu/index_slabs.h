// A gather or scatter whose indexed axis is innermost in the table but not in
// the other tensor, or the reverse if the slices are short. A slab of that
// tensor at a time is staged in the table's order.

#ifndef RESTRIDE_CPU_INDEX_SLABS_H_
#define RESTRIDE_CPU_INDEX_SLABS_H_

#include "restride/cpu/index_op.h"
#include "restride/cpu/scheduler.h"

namespace restride::cpu {

bool SuitsSlabs(const IndexOp& op);

// No index may be bad.
void MoveSlabs(const IndexOp& op, const Worker& worker, Share share);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_INDEX_SLABS_H_
