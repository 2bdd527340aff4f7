#include "restride/shape/broadcast.h"

#include <utility>

#include "restride/shape/status.h"

namespace restride {

absl::StatusOr<Shape> InferBroadcast(const Shape& a, const Shape& b,
                                     std::string_view op) {
  RESTRIDE_RETURN_IF_ERROR(a.Validate(op));
  RESTRIDE_RETURN_IF_ERROR(b.Validate(op));
  const Shape& shorter = a.rank() < b.rank() ? a : b;
  Shape result = a.rank() < b.rank() ? b : a;
  int axis = result.rank() - shorter.rank();
  for (const int64_t other : shorter) {
    int64_t& extent = result[axis++];
    if (other == 1 || other == extent) continue;
    // An unknown extent must turn out to be 1 or the other one.
    if (extent == 1 || extent == kUnknown) {
      extent = other;
    } else if (other != kUnknown) {
      return InvalidArgument(op, ": shapes ", a, " and ", b,
                             " do not broadcast together");
    }
  }
  return result;
}

absl::StatusOr<AxisBroadcast> InferAxisBroadcast(const Shape& a, const Shape& b,
                                                 int64_t axis,
                                                 std::string_view op) {
  RESTRIDE_RETURN_IF_ERROR(a.Validate(op));
  RESTRIDE_RETURN_IF_ERROR(b.Validate(op));
  const auto refuse = [&] {
    return InvalidArgument(op, ": shape ", b, " does not broadcast at axis ",
                           axis, " of shape ", a);
  };
  const int64_t first = axis == -1 ? a.rank() - b.rank() : axis;
  if (first < 0 || first > a.rank()) return refuse();
  const auto begin = static_cast<int>(first);

  // An unknown extent that would stick out of `a` can only be a 1.
  int length = b.rank();
  while (length > 0 && (b[length - 1] == 1 || (b[length - 1] == kUnknown &&
                                               begin + length > a.rank()))) {
    --length;
  }
  if (begin + length > a.rank()) return refuse();

  AxisBroadcast broadcast;
  broadcast.aligned = Dims(a.rank(), 1);
  for (int i = 0; i < length; ++i) {
    broadcast.aligned[begin + i] = b[i];
    broadcast.general |= b[i] != a[begin + i] || b[i] == kUnknown;
  }
  absl::StatusOr<Shape> result = InferBroadcast(a, broadcast.aligned);
  if (!result.ok()) return refuse();
  broadcast.result = *std::move(result);

  const absl::StatusOr<Shape> parts =
      broadcast.result.Flatten({begin, begin + length});
  if (!parts.ok()) return Prefixed(parts.status(), op);
  broadcast.pre = (*parts)[0];
  broadcast.n = (*parts)[1];
  broadcast.post = (*parts)[2];
  return broadcast;
}

}  // namespace restride
