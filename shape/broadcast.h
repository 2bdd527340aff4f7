// Broadcasting two shapes against each other.

#ifndef RESTRIDE_SHAPE_BROADCAST_H_
#define RESTRIDE_SHAPE_BROADCAST_H_

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "restride/shape/shape.h"

namespace restride {

// NumPy's rule: the shapes are aligned at their last axes, and an extent of 1
// stretches to the other. `op` names the caller in the error.
absl::StatusOr<Shape> InferBroadcast(const Shape& a, const Shape& b,
                                     std::string_view op = "Broadcast");

// The result of Paddle's rule.
struct AxisBroadcast {
  Shape result;
  // The second operand with extents of 1 around it, up to the result's rank.
  // Reshaped to this, it broadcasts by NumPy's rule.
  Shape aligned;
  // The result's elements before, within and after the second operand's axes.
  // Any of them may be kUnknown.
  int64_t pre = 1;
  int64_t n = 1;
  int64_t post = 1;
  // If false, the operands are [pre, n, post] and [n]. If true, one of them
  // stretches within those axes, or may, and only the general path applies.
  bool general = false;
};

// Paddle's rule: `b`, less its trailing extents of 1, is placed at `axis` of
// `a`. An axis of -1 aligns the last axes.
absl::StatusOr<AxisBroadcast> InferAxisBroadcast(
    const Shape& a, const Shape& b, int64_t axis = -1,
    std::string_view op = "Broadcast");

}  // namespace restride

#endif  // RESTRIDE_SHAPE_BROADCAST_H_
