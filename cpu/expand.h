// A small source that an op reads many times over, such as a bias, is put in
// the destination's order once. The op then reads it in long dense rows.

#ifndef RESTRIDE_CPU_EXPAND_H_
#define RESTRIDE_CPU_EXPAND_H_

#include "restride/cpu/operation.h"
#include "restride/cpu/scheduler.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {

// Copies such sources of a canonical nest to the scratch's room, and points the
// nest there. Each task does so for itself. A cast is done on the way, and
// becomes a copy.
template <int N>
void ExpandSources(plan::Nest<N>& nest, Operation& operation,
                   const Worker& worker);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_EXPAND_H_
