// Reduces the validated views of an op to its canonical form. Callers deal
// with an empty destination first: nothing here takes one.

#ifndef RESTRIDE_KERNELS_PLAN_PLAN_H_
#define RESTRIDE_KERNELS_PLAN_PLAN_H_

#include <cstdint>
#include <string>

#include "restride/kernels/plan/nest.h"
#include "restride/kernels/view.h"

namespace restride::plan {

// Sources broadcast to the destination by NumPy's rule. Dtypes may differ.
Nest<1> PlanCopy(const ConstView& from, const View& to);
Nest<2> PlanBinary(const ConstView& a, const ConstView& b, const View& to);

// The source of a fill is null, and its strides are zero.
Nest<1> PlanFill(const View& to);

// A gather or scatter: for each position of the indices, one slice moves.
struct IndexPlan {
  // The canonical copy of the slice for the first position and index 0.
  Nest<1> slice;
  // The positions, in row-major order. `from` walks the indices; the `to`
  // strides, of either sign, move the side of `slice` that is not indexed.
  // The `to` pointer is unused.
  Nest<1> positions;
  // The indexed axis: how far it goes, and the bytes of a step along it. An
  // extent of 0 leaves no valid index, and the table's pointer is then null.
  int64_t extent;
  int64_t stride;
};

// Nothing here takes an empty `out` or empty `values`.
IndexPlan PlanGather(const ConstView& table, const ConstView& indices, int axis,
                     const View& out);
IndexPlan PlanScatter(const ConstView& values, const ConstView& indices,
                      int axis, const View& table);

// The loops, outermost first, each as `extent (to <- from...)`.
template <int N>
std::string ToString(const Nest<N>& nest);

}  // namespace restride::plan

#endif  // RESTRIDE_KERNELS_PLAN_PLAN_H_
