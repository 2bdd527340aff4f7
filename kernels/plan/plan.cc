#include "restride/kernels/plan/plan.h"

#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "restride/kernels/plan/nest.h"
#include "restride/kernels/view.h"

namespace restride::plan {
namespace {

// The bytes of a step along each axis of a view. It is 0 where there is no step
// to take: an axis that the view lacks or that has one position may hold any
// stride. A store to a plan might alias the view, so this keeps what it needs.
class ByteStrides {
 public:
  ByteStrides() = default;
  explicit ByteStrides(const ConstView& view)
      : extents_(view.shape().begin()),
        strides_(view.strides().data()),
        width_(view.num_elements() == 0 ? 0 : view.element_bytes()) {}

  int64_t operator[](int64_t axis) const {
    return axis < 0 || extents_[axis] == 1 ? 0 : strides_[axis] * width_;
  }

 private:
  const int64_t* extents_ = nullptr;
  const int64_t* strides_ = nullptr;
  int64_t width_ = 0;
};

// Out of line, so that it takes no registers from the usual case.
template <int N>
[[gnu::noinline]] void CanonicalizeApart(Nest<N>& nest) {
  Canonicalize(nest);
}

template <int N>
Nest<N> PlanElementwise(const std::array<const ConstView*, N>& from,
                        const View& to) {
  Nest<N> nest;
  nest.to = to.data();
  ByteStrides from_strides[N];
  int64_t lacking[N];  // The leading axes of `to` that a source does not have.
  for (int s = 0; s < N; ++s) {
    nest.from[s] = from[s]->data();
    from_strides[s] = ByteStrides(*from[s]);
    lacking[s] = to.rank() - from[s]->rank();
  }
  const int64_t* const extents = to.shape().begin();
  const int64_t* const strides = to.strides().data();
  const int64_t width = to.element_bytes();
  // Most destinations ascend already, and then this pass is all that it takes.
  Axis<N>* end = nest.axes;
  bool ascending = true;
  for (int64_t i = to.rank() - 1; i >= 0; --i) {
    if (extents[i] == 1) continue;
    Axis<N> axis = {extents[i], strides[i] * width, {}};
    for (int s = 0; s < N; ++s) axis.from[s] = from_strides[s][i - lacking[s]];
    if (end == nest.axes) {
      ascending = axis.to > 0;
    } else if (axis.to <= end[-1].to) {
      ascending = false;
    } else if (Extends(end[-1], axis)) {
      end[-1].extent *= axis.extent;
      continue;
    }
    *end++ = axis;
  }
  nest.rank = static_cast<int>(end - nest.axes);
  if (!ascending) CanonicalizeApart(nest);
  return nest;
}

// Plans all but the slice's pointers and canonical form. The slice's `to`
// strides are those of `listed`, the side that is not indexed.
IndexPlan PlanIndexing(const ConstView& table, const ConstView& indices,
                       int axis, const ConstView& listed) {
  IndexPlan plan;
  const ByteStrides table_strides(table);
  const ByteStrides index_strides(indices);
  const ByteStrides listed_strides(listed);
  plan.extent = table.shape()[axis];
  plan.stride = table_strides[axis];
  plan.positions.from[0] = indices.data();
  for (int i = listed.rank() - 1; i >= 0; --i) {
    const int64_t extent = listed.shape()[i];
    if (extent == 1) continue;
    const int64_t stride = listed_strides[i];
    if (i >= axis && i < axis + indices.rank()) {
      plan.positions.Push({extent, stride, {index_strides[i - axis]}});
    } else {
      const int table_axis = i < axis ? i : i - indices.rank() + 1;
      plan.slice.Push({extent, stride, {table_strides[table_axis]}});
    }
  }
  MergeNeighbours(plan.positions);
  return plan;
}

}  // namespace

[[gnu::flatten]] Nest<1> PlanCopy(const ConstView& from, const View& to) {
  return PlanElementwise<1>({&from}, to);
}

[[gnu::flatten]] Nest<2> PlanBinary(const ConstView& a, const ConstView& b,
                                    const View& to) {
  return PlanElementwise<2>({&a, &b}, to);
}

Nest<1> PlanFill(const View& to) {
  Nest<1> nest = PlanCopy(to, to);
  nest.from[0] = nullptr;
  for (int i = 0; i < nest.rank; ++i) nest.axes[i].from[0] = 0;
  return nest;
}

[[gnu::flatten]] IndexPlan PlanGather(const ConstView& table,
                                      const ConstView& indices, int axis,
                                      const View& out) {
  IndexPlan plan = PlanIndexing(table, indices, axis, out);
  plan.slice.to = out.data();
  plan.slice.from[0] = plan.extent == 0 ? nullptr : table.data();
  Canonicalize(plan.slice);
  return plan;
}

[[gnu::flatten]] IndexPlan PlanScatter(const ConstView& values,
                                       const ConstView& indices, int axis,
                                       const View& table) {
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
