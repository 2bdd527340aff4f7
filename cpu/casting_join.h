// A join of narrow pieces that are all of another dtype than the whole. They
// are joined as they are, a slab at a time, and each slab is then cast.

#ifndef RESTRIDE_CPU_CASTING_JOIN_H_
#define RESTRIDE_CPU_CASTING_JOIN_H_

#include "restride/cpu/scheduler.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/plan/join.h"

namespace restride::cpu {

bool SuitsCastingJoin(const plan::JoinPlan& plan);

void RunCastingJoin(const plan::JoinPlan& plan, Overflow overflow,
                    const Worker& worker, Share share);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_CASTING_JOIN_H_
