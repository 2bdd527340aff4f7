// Gather and scatter along an axis.

#ifndef RESTRIDE_CPU_INDEXING_H_
#define RESTRIDE_CPU_INDEXING_H_

#include "absl/status/status.h"
#include "restride/cpu/index_op.h"
#include "restride/cpu/scheduler.h"
#include "restride/kernels/view.h"

namespace restride::cpu {

// The views are those that `op` was planned from.
absl::Status RunGather(const IndexOp& op, const ConstView& table,
                       const View& out, const Scheduler& scheduler);
absl::Status RunScatter(const IndexOp& op, const View& table,
                        const ConstView& values, const Scheduler& scheduler);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_INDEXING_H_
