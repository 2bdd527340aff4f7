// Making and measuring layouts. The view algebra is in view_algebra.cc.

#include "restride/shape/layout.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "restride/shape/status.h"

namespace restride {
namespace {

constexpr std::string_view kAsStrided = "AsStrided";

// The checks that need no extent to be known.
absl::Status CheckForm(std::string_view op, const Shape& shape,
                       absl::Span<const int64_t> strides, int64_t offset) {
  RESTRIDE_RETURN_IF_ERROR(shape.Validate(op));
  if (strides.size() != shape.dims().size()) {
    return InvalidArgument(op, ": shape ", shape, " and strides ",
                           Listed{strides}, " differ in length");
  }
  if (offset < 0)
    return InvalidArgument(op, ": offset ", offset, " is negative");
  return absl::OkStatus();
}

}  // namespace

bool Layout::MeasureEmpty() {
  if (std::find(shape_.begin(), shape_.end(), 0) == shape_.end()) return false;
  num_elements_ = span_begin_ = span_end_ = 0;
  contiguous_ = true;
  return true;
}

absl::StatusOr<Layout> Layout::Measured(std::string_view op, const Shape& shape,
                                        absl::Span<const int64_t> strides,
                                        int64_t offset) {
  RESTRIDE_RETURN_IF_ERROR(CheckForm(op, shape, strides, offset));
  if (shape.HasUnknown()) {
    return InvalidArgument(
        op, ": shape ", shape,
        " has an unknown extent, which only inference takes");
  }
  Layout layout;
  layout.shape_ = shape;
  layout.strides_.assign(strides.begin(), strides.end());
  layout.offset_ = offset;
  if (!layout.Measure()) {
    return InvalidArgument(op, ": ", layout,
                           " has a size or a span of 2^63 or more");
  }
  for (int axis = 0; axis < shape.rank(); ++axis) {
    int64_t& stride = layout.strides_[axis];
    if ((shape[axis] == 1 || layout.num_elements_ == 0) &&
        (stride > kLargestUnusedStride || stride < -kLargestUnusedStride)) {
      stride = 0;
    }
  }
  return layout;
}

absl::Status Layout::Assign(std::string_view op, const Shape& shape,
                            absl::Span<const int64_t> strides, int64_t offset) {
  RESTRIDE_ASSIGN_OR_RETURN(*this, Measured(op, shape, strides, offset));
  return absl::OkStatus();
}

absl::StatusOr<Layout> Layout::RowMajor(const Shape& shape) {
  RESTRIDE_ASSIGN_OR_RETURN(const Dims strides, shape.RowMajorStrides());
  return Measured("RowMajor", shape, strides, 0);
}

absl::StatusOr<Layout> Layout::Strided(const Shape& shape,
                                       absl::Span<const int64_t> strides,
                                       int64_t offset) {
  absl::StatusOr<Layout> layout = Measured(kAsStrided, shape, strides, offset);
  if (layout.ok() && layout->span_begin_ < 0) {
    layout = InvalidArgument(kAsStrided, ": ", *layout, " reaches position ",
                             layout->span_begin_, ", before the storage");
  }
  return layout;
}

absl::StatusOr<Layout> Layout::Covering(const Shape& shape,
                                        absl::Span<const int64_t> strides) {
  absl::StatusOr<Layout> layout = Measured(kAsStrided, shape, strides, 0);
  if (layout.ok()) {
    layout->offset_ = -std::exchange(layout->span_begin_, 0);
    layout->span_end_ += layout->offset_;
  }
  return layout;
}

absl::Status Layout::CheckFits(int64_t storage_elements) const {
  if (span_end_ > storage_elements) {
    return InvalidArgument(kAsStrided, ": ", *this, " reaches position ",
                           span_end_ - 1, ", but the storage has ",
                           storage_elements, " elements");
  }
  return absl::OkStatus();
}

std::string Layout::ToString() const {
  return absl::StrCat("shape ", shape_, ", strides ", Listed{strides_},
                      ", offset ", offset_);
}

absl::StatusOr<Shape> InferAsStrided(int64_t storage_elements,
                                     const Shape& shape,
                                     absl::Span<const int64_t> strides,
                                     int64_t offset) {
  if (shape.HasUnknown()) {
    // An unknown extent may turn out to be 0, which fits any storage.
    RESTRIDE_RETURN_IF_ERROR(CheckForm(kAsStrided, shape, strides, offset));
    return shape;
  }
  RESTRIDE_ASSIGN_OR_RETURN(const Layout layout,
                            Layout::Strided(shape, strides, offset));
  if (storage_elements != kUnknown) {
    RESTRIDE_RETURN_IF_ERROR(layout.CheckFits(storage_elements));
  }
  return shape;
}

}  // namespace restride
