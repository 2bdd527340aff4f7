#include "restride/shape/infer_view.h"

#include <algorithm>
#include <string_view>

#include "restride/shape/status.h"

namespace restride {

absl::StatusOr<Shape> InferSelect(const Shape& shape, int64_t axis,
                                  int64_t index) {
  RESTRIDE_ASSIGN_OR_RETURN(const int at, shape.Axis("Select", axis));
  if (shape[at] != kUnknown && (index < -shape[at] || index >= shape[at])) {
    return OutOfRange("Select: index ", index, " is out of range for axis ",
                      axis, " of shape ", shape);
  }
  Shape result = shape;
  result.Erase(at);
  return result;
}

absl::StatusOr<Shape> InferSqueeze(const Shape& shape, int64_t axis) {
  RESTRIDE_ASSIGN_OR_RETURN(const int at, shape.Axis("Squeeze", axis));
  if (!Compatible(shape[at], 1)) {
    return InvalidArgument("Squeeze: axis ", axis, " of shape ", shape,
                           " does not have extent 1");
  }
  return InferSelect(shape, at, 0);
}

absl::StatusOr<Shape> InferUnsqueeze(const Shape& shape, int64_t axis) {
  constexpr std::string_view kOp = "Unsqueeze";
  RESTRIDE_ASSIGN_OR_RETURN(const int at,
                            ResolveAxis(kOp, axis, shape.rank() + 1));
  Shape result = shape;
  result.Insert(at, 1);
  RESTRIDE_RETURN_IF_ERROR(result.Validate(kOp));
  return result;
}

absl::StatusOr<Shape> InferBroadcastTo(const Shape& shape,
                                       const Shape& target) {
  constexpr std::string_view kOp = "BroadcastTo";
  RESTRIDE_RETURN_IF_ERROR(shape.Validate(kOp));
  RESTRIDE_RETURN_IF_ERROR(target.Validate(kOp));
  const int added = target.rank() - shape.rank();
  bool fits = added >= 0;
  Shape result = target;
  for (int axis = 0; fits && axis < shape.rank(); ++axis) {
    if (shape[axis] == 1 || shape[axis] == kUnknown) continue;
    fits = Compatible(shape[axis], target[added + axis]);
    result[added + axis] = shape[axis];
  }
  if (!fits) {
    return InvalidArgument(kOp, ": shape ", shape, " does not broadcast to ",
                           target);
  }
  return result;
}

absl::StatusOr<Shape> InferDiagonal(const Shape& shape, int64_t offset,
                                    int64_t axis1, int64_t axis2) {
  constexpr std::string_view kOp = "Diagonal";
  RESTRIDE_RETURN_IF_ERROR(shape.Validate(kOp));
  RESTRIDE_ASSIGN_OR_RETURN(const Dims axes,
                            ResolveAxes(kOp, {axis1, axis2}, shape.rank()));
  const auto row_axis = static_cast<int>(axes[0]);
  const auto column_axis = static_cast<int>(axes[1]);
  const int64_t rows = shape[row_axis];
  const int64_t columns = shape[column_axis];
  int64_t length = kUnknown;
  if (rows != kUnknown && columns != kUnknown) {
    length = offset < 0 ? std::min(rows + offset, columns)
                        : std::min(rows, columns - offset);
    length = std::max<int64_t>(length, 0);
  }
  Shape result = shape;
  result.Erase(std::max(row_axis, column_axis));
  result.Erase(std::min(row_axis, column_axis));
  result.Insert(result.rank(), length);
  return result;
}

absl::StatusOr<Shape> InferWindows(const Shape& shape, int64_t axis,
                                   int64_t size, int64_t step) {
  constexpr std::string_view kOp = "Windows";
  RESTRIDE_ASSIGN_OR_RETURN(const int at, shape.Axis(kOp, axis));
  if (size < 1 || step < 1) {
    return InvalidArgument(kOp, ": size ", size, " and step ", step,
                           " must be positive");
  }
  Shape result = shape;
  if (shape[at] != kUnknown) {
    if (size > shape[at]) {
      return InvalidArgument(kOp, ": size ", size, " is longer than axis ",
                             axis, " of shape ", shape);
    }
    result[at] = (shape[at] - size) / step + 1;
  }
  result.Insert(result.rank(), size);
  RESTRIDE_RETURN_IF_ERROR(result.Validate(kOp));
  return result;
}

absl::StatusOr<Shape> InferReinterpret(const Shape& shape, DType from,
                                       DType to) {
  RESTRIDE_RETURN_IF_ERROR(shape.Validate("Reinterpret"));
  const auto refuse = [&](std::string_view reason) {
    return InvalidArgument("Reinterpret: cannot view ", from, " of shape ",
                           shape, " as ", to, ": ", reason);
  };
  if (SizeOf(from) == 0 || SizeOf(to) == 0) return refuse("no such dtype");
  if (SizeOf(from) == SizeOf(to)) return shape;
  if (shape.rank() == 0) return refuse("rank 0 has no axis to scale");
  Shape result = shape;
  int64_t& last = result[shape.rank() - 1];
  if (last == kUnknown) return result;
  int64_t bytes = 0;
  if (__builtin_mul_overflow(last, SizeOf(from), &bytes)) {
    return refuse("the last axis has 2^63 bytes or more");
  }
  if (bytes % SizeOf(to) != 0) {
    return refuse("the last axis does not hold whole elements");
  }
  last = bytes / SizeOf(to);
  return result;
}

}  // namespace restride
