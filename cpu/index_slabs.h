// A gather or scatter along a table's innermost axis, whose other tensor lies
// the other way. A slab of that tensor at a time is staged in the table's
// order.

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
