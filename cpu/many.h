// Ops on many operands, as one pass that threads share by bytes.

#ifndef RESTRIDE_CPU_MANY_H_
#define RESTRIDE_CPU_MANY_H_

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "restride/cpu/convert.h"
#include "restride/cpu/scheduler.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/plan/join.h"
#include "restride/kernels/view.h"

namespace restride::cpu {

// Whether a validated copy is empty, or of a view onto itself.
inline bool MovesNothing(const ConstView& from, const View& to) {
  return to.num_elements() == 0 ||
         (from.data() == to.data() && KeepsBits(from.dtype(), to.dtype()));
}

// A join or a split.
absl::Status RunJoin(const plan::JoinPlan& plan, Overflow overflow,
                     const Scheduler& scheduler);

// A share of one that converts nothing.
void RunJoin(const plan::JoinPlan& plan, const Worker& worker, Share share);

absl::Status RunCopies(absl::Span<const ConstView> from,
                       absl::Span<const View> to, Overflow overflow,
                       const Scheduler& scheduler);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_MANY_H_
