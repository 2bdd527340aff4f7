// Walking the indices of a shape.

#ifndef RESTRIDE_SHAPE_ODOMETER_H_
#define RESTRIDE_SHAPE_ODOMETER_H_

#include <algorithm>
#include <cstdint>

#include "absl/types/span.h"
#include "restride/shape/shape.h"

namespace restride {

// Visits every index in row-major order: one for rank 0, and none if an extent
// is zero or unknown.
//
//   for (Odometer at(shape); !at.done(); at.Next()) Use(at.index());
class Odometer {
 public:
  explicit Odometer(const Shape& shape)
      : shape_(shape),
        index_(shape_.rank(), 0),
        done_(std::any_of(shape_.begin(), shape_.end(),
                          [](int64_t extent) { return extent <= 0; })) {}

  bool done() const { return done_; }
  absl::Span<const int64_t> index() const { return index_; }

  void Next() {
    for (int axis = shape_.rank() - 1; axis >= 0; --axis) {
      if (++index_[axis] < shape_[axis]) return;
      index_[axis] = 0;
    }
    done_ = true;
  }

 private:
  Shape shape_;
  Dims index_;
  bool done_;
};

// How far from its first element an operand is read, for `index` of a shape
// that it broadcasts to.
inline int64_t BroadcastOffset(absl::Span<const int64_t> index,
                               const Shape& shape,
                               absl::Span<const int64_t> strides) {
  const int64_t* position = index.end() - shape.rank();
  const int64_t* stride = strides.begin();
  int64_t offset = 0;
  for (const int64_t extent : shape) {
    if (extent != 1) offset += *position * *stride;
    ++position;
    ++stride;
  }
  return offset;
}

// The same for a dense row-major operand.
inline int64_t BroadcastOffset(absl::Span<const int64_t> index,
                               const Shape& shape) {
  const int64_t* position = index.end() - shape.rank();
  int64_t offset = 0;
  for (const int64_t extent : shape) {
    if (extent != 1) offset = offset * extent + *position;
    ++position;
  }
  return offset;
}

}  // namespace restride

#endif  // RESTRIDE_SHAPE_ODOMETER_H_
