// The walk of copies, casts and arithmetic. Block by block, the sources are put
// in the order of the destination, computed on as dense rows, and written out.

#ifndef RESTRIDE_CPU_NEST_PROGRAMS_H_
#define RESTRIDE_CPU_NEST_PROGRAMS_H_

#include "restride/cpu/operation.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/walk.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {

// RunElementwise with no short cut.
template <int N>
bool WalkNest(const plan::Nest<N>& nest, const Operation& operation,
              const Batch& batch, const Worker& worker, Share share);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_NEST_PROGRAMS_H_
