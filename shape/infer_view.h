// The shapes of views. Layout calls these same functions, so whatever they
// accept for known extents is what a view accepts. Slices are in slice.h, and
// reshape and transpose are methods of Shape.

#ifndef RESTRIDE_SHAPE_INFER_VIEW_H_
#define RESTRIDE_SHAPE_INFER_VIEW_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "restride/shape/dtype.h"
#include "restride/shape/shape.h"

namespace restride {

// Drops `axis`, keeping position `index`, which counts from the end if
// negative.
absl::StatusOr<Shape> InferSelect(const Shape& shape, int64_t axis,
                                  int64_t index);

// Drops `axis`, whose extent must be 1.
absl::StatusOr<Shape> InferSqueeze(const Shape& shape, int64_t axis);

// Adds an extent of 1 that is `axis` of the result.
absl::StatusOr<Shape> InferUnsqueeze(const Shape& shape, int64_t axis);

// numpy.broadcast_to: `shape` may gain leading axes and stretch extents of 1.
absl::StatusOr<Shape> InferBroadcastTo(const Shape& shape, const Shape& target);

// numpy.diagonal: drops both axes and appends one that holds the positions
// (i, i + offset).
absl::StatusOr<Shape> InferDiagonal(const Shape& shape, int64_t offset,
                                    int64_t axis1, int64_t axis2);

// Sliding windows, `step` apart: `axis` counts the windows and a new last axis
// of extent `size` walks along one.
absl::StatusOr<Shape> InferWindows(const Shape& shape, int64_t axis,
                                   int64_t size, int64_t step);

// The same bytes as another dtype. If the widths differ, the last axis scales.
absl::StatusOr<Shape> InferReinterpret(const Shape& shape, DType from,
                                       DType to);

}  // namespace restride

#endif  // RESTRIDE_SHAPE_INFER_VIEW_H_
