// The view algebra of Layout. Inference checks the arguments and gives the
// shape; what is left here is the strides and the offset.
//
// A product or sum of strides cannot overflow where it is a distance between
// two elements. Where it is not, nothing follows it, and it is not computed.

#include <optional>
#include <utility>

#include "restride/shape/infer_view.h"
#include "restride/shape/layout.h"
#include "restride/shape/status.h"

namespace restride {
namespace {

// `axis`, which inference has checked, as a number in [0, rank).
int Wrap(int64_t axis, int rank) {
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

// Strides under which `target` visits the elements of `from`, of which there
// are some, in the same order. Works outward from the last axis: each new axis
// takes its elements from a run of old axes that are evenly spaced.
std::optional<Dims> ReshapedStrides(const Layout& from, const Shape& target) {
  Dims strides(target.rank());
  int next = from.rank() - 1;
  int64_t run = 1;     // Positions of the current run that are not yet taken.
  int64_t stride = 1;  // The distance between them.
  for (int axis = target.rank() - 1; axis >= 0; --axis) {
    while (run % target[axis] != 0) {
      const int64_t extent = from.shape()[next];
      const int64_t outer = from.strides()[next--];
      if (extent == 1) continue;
      int64_t continued = 0;
      if (run == 1) {
        stride = outer;
      } else if (__builtin_mul_overflow(stride, run, &continued) ||
                 continued != outer) {
        return std::nullopt;
      }
      run *= extent;
    }
    strides[axis] = stride;
    run /= target[axis];
    if (__builtin_mul_overflow(stride, target[axis], &stride)) stride = 0;
  }
  return strides;
}

// Keeps the positions `taken` of an axis of a layout, which may be `empty`.
void Narrow(const Progression& taken, bool empty, int64_t& extent,
            int64_t& stride, int64_t& offset) {
  extent = taken.count;
  if (empty) return;
  offset += taken.first * stride;
  if (taken.count > 1) stride *= taken.step;
}

}  // namespace

[[gnu::flatten]] absl::Status Layout::Slice(int64_t axis, const Range& range,
                                            SliceMode mode) {
  RESTRIDE_ASSIGN_OR_RETURN(const int at, CheckSlice(rank(), axis, range));
  Narrow(ResolveRange(range, shape_[at], mode), num_elements_ == 0, shape_[at],
         strides_[at], offset_);
  Measure();
  return absl::OkStatus();
}

[[gnu::flatten]] absl::Status Layout::Slice(const SliceSpec& spec) {
  RESTRIDE_RETURN_IF_ERROR(CheckSlice(rank(), spec));
  if (spec.starts.empty()) return absl::OkStatus();
  // These are locals, since a store to an extent might alias the members.
  int64_t* const extents = &shape_[0];
  int64_t* const strides = strides_.data();
  int64_t offset = offset_;
  const auto narrow = [&](size_t at, const Range& range, bool empty) {
    Narrow(ResolveRange(range, extents[at], spec.mode), empty, extents[at],
           strides[at], offset);
  };
  // The usual case comes first, where most of `narrow` folds away.
  size_t i = 0;
  if (spec.axes.empty() && num_elements_ != 0) {
    for (; i < spec.starts.size() && spec.range(i).step > 0; ++i)
      narrow(i, spec.range(i), /*empty=*/false);
  }
  for (; i < spec.starts.size(); ++i)
    narrow(spec.axis(i, rank()), spec.range(i), num_elements_ == 0);
  offset_ = offset;
  Measure();
  return absl::OkStatus();
}

absl::Status Layout::Flip(int64_t axis) {
  RESTRIDE_RETURN_IF_ERROR(ResolveAxis("Flip", axis, rank()).status());
  return Slice(axis, {std::nullopt, std::nullopt, -1});
}

absl::Status Layout::Select(int64_t axis, int64_t index) {
  RESTRIDE_ASSIGN_OR_RETURN(Shape shape, InferSelect(shape_, axis, index));
  const int at = Wrap(axis, rank());
  Narrow({index < 0 ? index + shape_[at] : index, 1, 1}, num_elements_ == 0,
         shape_[at], strides_[at], offset_);
  shape_ = std::move(shape);
  strides_.erase(strides_.begin() + at);
  Measure();
  return absl::OkStatus();
}

absl::Status Layout::Squeeze(int64_t axis) {
  RESTRIDE_ASSIGN_OR_RETURN(shape_, InferSqueeze(shape_, axis));
  strides_.erase(strides_.begin() + Wrap(axis, rank() + 1));
  return absl::OkStatus();
}

absl::Status Layout::Unsqueeze(int64_t axis) {
  RESTRIDE_ASSIGN_OR_RETURN(shape_, InferUnsqueeze(shape_, axis));
  strides_.insert(strides_.begin() + Wrap(axis, rank()), 0);
  return absl::OkStatus();
}

absl::Status Layout::Permute(absl::Span<const int64_t> axes) {
  // `axes` may refer to this layout's own lists, so it is read before they
  // change.
  RESTRIDE_ASSIGN_OR_RETURN(Shape shape, shape_.Transpose(axes));
  Dims strides;
  for (const int64_t axis : axes)
    strides.push_back(strides_[Wrap(axis, rank())]);
  shape_ = std::move(shape);
  strides_ = std::move(strides);
  Measure();
  return absl::OkStatus();
}

absl::Status Layout::BroadcastTo(const Shape& target) {
  RESTRIDE_RETURN_IF_ERROR(InferBroadcastTo(shape_, target).status());
  const int added = target.rank() - rank();
  Dims strides(target.rank(), 0);
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape_[axis] == target[added + axis]) {
      strides[added + axis] = strides_[axis];
    }
  }
  return Assign("BroadcastTo", target, strides, offset_);
}

absl::Status Layout::Diagonal(int64_t offset, int64_t axis1, int64_t axis2) {
  RESTRIDE_ASSIGN_OR_RETURN(const Shape shape,
                            InferDiagonal(shape_, offset, axis1, axis2));
  const int rows = Wrap(axis1, rank());
  const int columns = Wrap(axis2, rank());
  const int64_t length = num_elements_ == 0 ? 0 : shape[shape.rank() - 1];
  Dims strides;
  for (int axis = 0; axis < rank(); ++axis) {
    if (axis != rows && axis != columns) strides.push_back(strides_[axis]);
  }
  strides.push_back(length > 1 ? strides_[rows] + strides_[columns] : 0);
  int64_t first = offset_;
  if (length > 0) {
    first += offset < 0 ? -offset * strides_[rows] : offset * strides_[columns];
  }
  return Assign("Diagonal", shape, strides, first);
}

absl::Status Layout::Windows(int64_t axis, int64_t size, int64_t step) {
  RESTRIDE_ASSIGN_OR_RETURN(const Shape shape,
                            InferWindows(shape_, axis, size, step));
  const int at = Wrap(axis, rank());
  Dims strides = strides_;
  strides.push_back(strides_[at]);
  if (num_elements_ > 0 && shape[at] > 1) strides[at] *= step;
  return Assign("Windows", shape, strides, offset_);
}

absl::Status Layout::Reshape(absl::Span<const int64_t> target,
                             ReshapeMode mode) {
  RESTRIDE_ASSIGN_OR_RETURN(const Shape shape, shape_.Reshape(target, mode));
  const std::optional<Dims> strides =
      num_elements_ == 0
          ? shape.RowMajorStrides().value_or(Dims(shape.rank(), 0))
          : ReshapedStrides(*this, shape);
  if (!strides) {
    return InvalidArgument("Reshape: no strides give shape ", shape,
                           " to a view of ", *this, "; a copy is needed");
  }
  return Assign("Reshape", shape, *strides, offset_);
}

absl::Status Layout::Reinterpret(DType from, DType to) {
  RESTRIDE_ASSIGN_OR_RETURN(const Shape shape,
                            InferReinterpret(shape_, from, to));
  if (SizeOf(from) == SizeOf(to)) return absl::OkStatus();
  const auto refuse = [&](std::string_view reason) {
    return InvalidArgument("Reinterpret: cannot view ", from, " of ", *this,
                           " as ", to, ": ", reason, "; a copy is needed");
  };
  Dims strides(rank(), 0);
  strides.back() = 1;
  if (num_elements_ == 0) return Assign("Reinterpret", shape, strides, 0);

  const int last = rank() - 1;
  if (shape_[last] > 1 && strides_[last] != 1) {
    return refuse("the last axis is not contiguous");
  }
  int64_t span_bytes = 0;
  if (__builtin_mul_overflow(span_end_, SizeOf(from), &span_bytes)) {
    return refuse("it spans 2^63 bytes or more");
  }
  for (int axis = 0; axis < last; ++axis) {
    if (shape_[axis] == 1) continue;
    const int64_t bytes = strides_[axis] * SizeOf(from);
    if (bytes % SizeOf(to) != 0)
      return refuse("a stride is not whole elements");
    strides[axis] = bytes / SizeOf(to);
  }
  return Assign("Reinterpret", shape, strides,
                offset_ * SizeOf(from) / SizeOf(to));
}

}  // namespace restride
