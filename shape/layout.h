// Where the elements of a tensor lie in its storage, and the view algebra.

#ifndef RESTRIDE_SHAPE_LAYOUT_H_
#define RESTRIDE_SHAPE_LAYOUT_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/base/optimization.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "restride/shape/dtype.h"
#include "restride/shape/shape.h"
#include "restride/shape/slice.h"

namespace restride {

// The element at index i is at position offset + sum(i[axis] * strides[axis])
// of the storage. Everything here counts elements.
//
// A Layout is always valid: its extents are known, and its element count and
// all its positions lie in [0, 2^63). A stride that is never followed, because
// its axis has extent 1 or the layout is empty, may be anything; one too large
// to be scaled to bytes is stored as 0.
class Layout {
 public:
  // Rank 0: one element, at position 0.
  Layout() = default;

  static absl::StatusOr<Layout> RowMajor(const Shape& shape);
  static absl::StatusOr<Layout> Strided(const Shape& shape,
                                        absl::Span<const int64_t> strides,
                                        int64_t offset = 0);
  // With the offset that puts the lowest element at position 0.
  static absl::StatusOr<Layout> Covering(const Shape& shape,
                                         absl::Span<const int64_t> strides);

  // Covering, in place and at a fraction of the cost, for importing another
  // library's tensors. On false, the layout is fit only to be assigned to, and
  // Covering has the verdict.
  bool TryCover(absl::Span<const int64_t> extents,
                absl::Span<const int64_t> strides);

  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  absl::Span<const int64_t> strides() const { return strides_; }
  int64_t offset() const { return offset_; }
  int64_t num_elements() const { return num_elements_; }

  // All elements lie in [span_begin, span_end). Both are 0 if there are none.
  int64_t span_begin() const { return span_begin_; }
  int64_t span_end() const { return span_end_; }

  // Whether the elements are adjacent and in row-major order.
  bool is_contiguous() const { return contiguous_; }

  // Refuses a layout that reaches past a storage of so many elements.
  absl::Status CheckFits(int64_t storage_elements) const;

  // The view algebra. Each function changes this layout into one that reaches
  // only elements that it reached before, or fails and changes nothing. Axes
  // count from the end when negative. infer_view.h describes the shapes.
  absl::Status Slice(int64_t axis, const Range& range,
                     SliceMode mode = SliceMode::kNumPy);
  absl::Status Slice(const SliceSpec& spec);
  absl::Status Flip(int64_t axis);
  absl::Status Select(int64_t axis, int64_t index);
  absl::Status Squeeze(int64_t axis);
  absl::Status Unsqueeze(int64_t axis);
  absl::Status Permute(absl::Span<const int64_t> axes);
  absl::Status BroadcastTo(const Shape& target);
  absl::Status Diagonal(int64_t offset = 0, int64_t axis1 = 0,
                        int64_t axis2 = 1);
  absl::Status Windows(int64_t axis, int64_t size, int64_t step = 1);
  // Fails where no strides express the result, so that a copy is needed.
  absl::Status Reshape(absl::Span<const int64_t> target,
                       ReshapeMode mode = ReshapeMode::kNumPy);
  // Recounts everything in elements of `to`. The offset is rounded down: the
  // caller moves the storage's start by the bytes left over.
  absl::Status Reinterpret(DType from, DType to);

  // "shape [2, 3], strides [3, 1], offset 0".
  std::string ToString() const;

  friend bool operator==(const Layout& a, const Layout& b) {
    return a.offset_ == b.offset_ && a.shape_ == b.shape_ &&
           a.strides_ == b.strides_;
  }
  friend bool operator!=(const Layout& a, const Layout& b) { return !(a == b); }

  template <typename Sink>
  friend void AbslStringify(Sink& sink, const Layout& layout) {
    sink.Append(layout.ToString());
  }

 private:
  // Times the widest element, 16 bytes, this still fits in 63 bits.
  static constexpr int64_t kLargestUnusedStride = int64_t{1} << 58;

  // Checks all but that the span begins at 0 or later.
  static absl::StatusOr<Layout> Measured(std::string_view op,
                                         const Shape& shape,
                                         absl::Span<const int64_t> strides,
                                         int64_t offset);

  // Becomes the given layout, unless that is invalid.
  absl::Status Assign(std::string_view op, const Shape& shape,
                      absl::Span<const int64_t> strides, int64_t offset);

  // Recomputes the cached figures. False if one of them overflows.
  bool Measure();
  // Measure, for a layout with no elements. False if it has some.
  bool MeasureEmpty();

  // Ops ask for these of every operand, so they are cached and come first.
  int64_t num_elements_ = 1;
  int64_t span_begin_ = 0;
  int64_t span_end_ = 1;
  bool contiguous_ = true;

  int64_t offset_ = 0;
  Shape shape_;
  Dims strides_;
};

// These two are most of the cost of making a view, so they are inline.

inline bool Layout::Measure() {
  const int64_t* const extents = shape_.begin();
  const int64_t* const strides = strides_.data();
  int64_t count = 1;
  int64_t lowest = offset_;
  int64_t highest = offset_;
  int64_t gaps = 0;
  for (size_t axis = strides_.size(); axis-- > 0;) {
    const int64_t extent = extents[axis];
    if (extent == 1) continue;
    gaps |= strides[axis] ^ count;
    int64_t reach = 0;
    if (ABSL_PREDICT_FALSE(
            __builtin_mul_overflow(count, extent, &count) ||
            __builtin_mul_overflow(strides[axis], extent - 1, &reach) ||
            (reach < 0 ? __builtin_add_overflow(lowest, reach, &lowest)
                       : __builtin_add_overflow(highest, reach, &highest)))) {
      return MeasureEmpty();
    }
  }
  if (ABSL_PREDICT_FALSE(count == 0)) return MeasureEmpty();
  num_elements_ = count;
  span_begin_ = lowest;
  contiguous_ = gaps == 0;
  int64_t length = 0;
  return !__builtin_add_overflow(highest, 1, &span_end_) &&
         !__builtin_sub_overflow(span_end_, lowest, &length);
}

inline bool Layout::TryCover(absl::Span<const int64_t> extents,
                             absl::Span<const int64_t> strides) {
  if (rank() != 0 || extents.size() > kMaxRank ||
      extents.size() != strides.size()) {
    return false;
  }
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    const int64_t extent = extents[axis];
    const int64_t stride = strides[axis];
    if (extent < 0 || stride > kLargestUnusedStride ||
        stride < -kLargestUnusedStride) {
      return false;
    }
    shape_.Append(extent);
    strides_.push_back(stride);
  }
  offset_ = 0;
  if (!Measure()) return false;
  offset_ = -std::exchange(span_begin_, 0);
  span_end_ += offset_;
  return true;
}

// Checks as_strided for a graph compiler and returns `shape`. Bounds are
// checked as far as the extents and `storage_elements` are known.
absl::StatusOr<Shape> InferAsStrided(int64_t storage_elements,
                                     const Shape& shape,
                                     absl::Span<const int64_t> strides,
                                     int64_t offset);

}  // namespace restride

#endif  // RESTRIDE_SHAPE_LAYOUT_H_
