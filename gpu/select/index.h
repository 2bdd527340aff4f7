// Launch selection for Gather, Scatter and ScatterAdd. Pure host functions.

#ifndef RESTRIDE_GPU_SELECT_INDEX_H_
#define RESTRIDE_GPU_SELECT_INDEX_H_

#include <cstdint>

#include "restride/gpu/kernel.h"
#include "restride/gpu/select/index_job.h"
#include "restride/gpu/select/plan_cache.h"
#include "restride/gpu/tuning.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/plan/plan.h"
#include "restride/kernels/view.h"

namespace restride::gpu {

// A gather or a scatter that has elements to move.
struct IndexOp {
  plan::IndexPlan plan;
  // Its two steps are left for selection to set.
  IndexRule rule;
  const ConstView* from;
  const View* to;
  bool scatters;
  const Limits* limits;
  const Tuning* tuning;
  PlanCache* plans;
};

// A Gather, or a Scatter whose indices do not repeat.
IndexJob SelectMove(const IndexOp& op, const ElementBits& fill);

// A ScatterAdd whose indices do not repeat.
IndexJob SelectAdd(const IndexOp& op);

// A scatter whose indices may repeat starts by writing and sorting pairs. The
// sort's two arrays of values follow its arrays of keys at the same distance.
IndexJob SelectKeys(const IndexOp& op, const PairSort& sort, bool adds);

// Then ScatterAdd takes this one job,
IndexJob SelectSortedAdd(const IndexOp& op, const PairSort& sort);

// and Scatter these two.
IndexJob SelectWinners(const IndexOp& op, const PairSort& sort);
IndexJob SelectMoveOfWinners(const IndexOp& op, const PairSort& sort);

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_SELECT_INDEX_H_
