// Gather and scatter along an axis.

#ifndef RESTRIDE_CPU_INDEXING_H_
#define RESTRIDE_CPU_INDEXING_H_

#include "absl/status/status.h"
#include "restride/cpu/scheduler.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/plan/plan.h"
#include "restride/kernels/view.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {

struct IndexOp {
  plan::IndexPlan plan;
  DType dtype;
  DType index_dtype;
  Indexing indexing;
  bool scatters;
  ElementBits fill;  // Of a gather.
  ScatterMode mode;  // Of a scatter. The scratch is not needed.
};

// The views are those that `op` was planned from.
absl::Status RunGather(const IndexOp& op, const ConstView& table,
                       const View& out, const Scheduler& scheduler);
absl::Status RunScatter(const IndexOp& op, const View& table,
                        const ConstView& values, const Scheduler& scheduler);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_INDEXING_H_
