#include "restride/kernels/plan/plan.h"

#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "restride/kernels/plan/nest.h"
#include "restride/kernels/view.h"
#include "restride/shape/dtype.h"

namespace restride::plan {
namespace {

// The bytes of a step along `axis`. It is 0 where there is no step to take: an
// axis that the view lacks or that has one position may hold any stride.
int64_t ByteStride(const ConstView& view, int axis) {
  if (axis < 0 || view.shape()[axis] == 1 || view.num_elements() == 0) return 0;
  return view.strides()[axis] * static_cast<int64_t>(SizeOf(view.dtype()));
}

template <int N>
Nest<N> PlanElementwise(const std::array<const ConstView*, N>& from,
                        const View& to) {
  Nest<N> nest;
  nest.to = to.data();
  for (int s = 0; s < N; ++s) nest.from[s] = from[s]->data();
  const int rank = to.rank();
  for (int i = rank - 1; i >= 0; --i) {
    if (to.shape()[i] == 1) continue;
    Axis<N>& axis = nest.axes[nest.rank++];
    axis.extent = to.shape()[i];
    axis.to = ByteStride(to, i);
    for (int s = 0; s < N; ++s) {
      axis.from[s] = ByteStride(*from[s], i - rank + from[s]->rank());
    }
  }
  Canonicalize(nest);
  return nest;
}

// Plans all but the slice's pointers and canonical form. The slice's `to`
// strides are those of `listed`, the side that is not indexed.
IndexPlan PlanIndexing(const ConstView& table, const ConstView& indices,
                       int axis, const ConstView& listed) {
  IndexPlan plan;
  plan.extent = table.shape()[axis];
  plan.stride = ByteStride(table, axis);
  plan.positions.from[0] = indices.data();
  for (int i = listed.rank() - 1; i >= 0; --i) {
    const int64_t extent = listed.shape()[i];
    if (extent == 1) continue;
    const int64_t stride = ByteStride(listed, i);
    if (i >= axis && i < axis + indices.rank()) {
      plan.positions.Push({extent, stride, {ByteStride(indices, i - axis)}});
    } else {
      const int table_axis = i < axis ? i : i - indices.rank() + 1;
      plan.slice.Push({extent, stride, {ByteStride(table, table_axis)}});
    }
  }
  MergeNeighbours(plan.positions);
  return plan;
}

}  // namespace

Nest<1> PlanCopy(const ConstView& from, const View& to) {
  return PlanElementwise<1>({&from}, to);
}

Nest<2> PlanBinary(const ConstView& a, const ConstView& b, const View& to) {
  return PlanElementwise<2>({&a, &b}, to);
}

Nest<1> PlanFill(const View& to) {
  Nest<1> nest = PlanCopy(to, to);
  nest.from[0] = nullptr;
  for (int i = 0; i < nest.rank; ++i) nest.axes[i].from[0] = 0;
  return nest;
}

IndexPlan PlanGather(const ConstView& table, const ConstView& indices, int axis,
                     const View& out) {
  IndexPlan plan = PlanIndexing(table, indices, axis, out);
  plan.slice.to = out.data();
  plan.slice.from[0] = plan.extent == 0 ? nullptr : table.data();
  Canonicalize(plan.slice);
  return plan;
}

IndexPlan PlanScatter(const ConstView& values, const ConstView& indices,
                      int axis, const View& table) {
  IndexPlan plan = PlanIndexing(table, indices, axis, values);
  plan.slice.to = plan.extent == 0 ? nullptr : table.data();
  plan.slice.from[0] = values.data();
  for (int i = 0; i < plan.slice.rank; ++i) {
    std::swap(plan.slice.axes[i].to, plan.slice.axes[i].from[0]);
  }
  Canonicalize(plan.slice);
  return plan;
}

template <int N>
std::string ToString(const Nest<N>& nest) {
  std::string text;
  for (int i = nest.rank - 1; i >= 0; --i) {
    const Axis<N>& axis = nest.axes[i];
    absl::StrAppend(&text, axis.extent, " (", axis.to, " <- ",
                    absl::StrJoin(axis.from, ", "), i > 0 ? ") x " : ")");
  }
  return nest.rank == 0 ? "one element" : text;
}

template std::string ToString(const Nest<1>&);
template std::string ToString(const Nest<2>&);

}  // namespace restride::plan
