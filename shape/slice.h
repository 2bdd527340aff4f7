// Which positions of an axis a slice takes.

#ifndef RESTRIDE_SHAPE_SLICE_H_
#define RESTRIDE_SHAPE_SLICE_H_

#include <algorithm>
#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "restride/shape/shape.h"

namespace restride {

// Python's start:stop:step. Negative bounds count from the end, and bounds
// past either end are clamped. An omitted bound is std::nullopt, never -1.
struct Range {
  std::optional<int64_t> start = std::nullopt;
  std::optional<int64_t> stop = std::nullopt;
  int64_t step = 1;
};

// The modes differ only where the step is negative.
enum class SliceMode : uint8_t {
  kNumPy,
  // A start before the first element is clamped to it, where NumPy's slice is
  // empty.
  kOnnx,
  // Paddle's strided slice: a stop of -1 lies before the first element, where
  // NumPy's is the last element.
  kPaddle,
};

// The positions first, first + step, ..., `count` of them.
struct Progression {
  int64_t first = 0;
  int64_t count = 0;
  int64_t step = 1;
};

// The positions that `range`, whose step is not zero, takes from an axis. The
// count is kUnknown if `extent` is.
inline Progression ResolveRange(const Range& range, int64_t extent,
                                SliceMode mode) {
  if (extent == kUnknown || extent == 0) return {0, extent, range.step};
  const bool forward = range.step > 0;
  // Going backward, the place past the end of the walk is -1.
  const int64_t low = forward ? 0 : -1;
  const int64_t high = extent + low;
  const auto place = [&](int64_t bound) {
    if (static_cast<uint64_t>(bound) <= static_cast<uint64_t>(high))
      return bound;
    return std::clamp(bound < 0 ? bound + extent : bound, low, high);
  };
  int64_t start = forward ? low : high;
  int64_t stop = forward ? high : low;
  if (range.start) start = place(*range.start);
  if (range.stop) stop = place(*range.stop);
  if (!forward) {
    if (mode == SliceMode::kOnnx) start = std::max<int64_t>(start, 0);
    if (mode == SliceMode::kPaddle && range.stop == -1) stop = -1;
  }

  const int64_t distance = forward ? stop - start : start - stop;
  if (distance <= 0) return {0, 0, range.step};
  if (range.step == 1) return {start, distance, 1};
  // Dividing by the signed step avoids negating INT64_MIN.
  const int64_t steps = (distance - 1) / range.step;
  return {start, (forward ? steps : -steps) + 1, range.step};
}

// A slice of several axes, in the form that ONNX and Paddle give it. It refers
// to its lists, so make it in the call that takes it.
struct SliceSpec {
  absl::Span<const int64_t> starts;
  absl::Span<const int64_t> ends;
  absl::Span<const int64_t> axes = {};   // Empty: 0, 1, 2, ...
  absl::Span<const int64_t> steps = {};  // Empty: all 1.
  SliceMode mode = SliceMode::kNumPy;

  // The i-th entry of the lists.
  Range range(size_t i) const {
    return {starts[i], ends[i], steps.empty() ? 1 : steps[i]};
  }
  // The axis of the i-th entry, in [0, rank). Only for a checked spec.
  int axis(size_t i, int rank) const {
    if (axes.empty()) return static_cast<int>(i);
    return static_cast<int>(axes[i] < 0 ? axes[i] + rank : axes[i]);
  }
};

// Refuses a missing axis or a zero step, and returns the axis in [0, rank).
inline absl::StatusOr<int> CheckSlice(int rank, int64_t axis,
                                      const Range& range) {
  if (range.step == 0) {
    return InvalidArgument("Slice: the step on axis ", axis, " is 0");
  }
  return ResolveAxis("Slice", axis, rank);
}

namespace internal {
absl::Status CheckAnySlice(int rank, const SliceSpec& spec);
}  // namespace internal

// Also refuses lists of unequal length and an axis that is named twice. `rank`
// is at most kMaxRank.
inline absl::Status CheckSlice(int rank, const SliceSpec& spec) {
  // A slice of the leading axes can name none that is missing or repeated.
  const size_t count = spec.starts.size();
  bool plain = spec.axes.empty() && spec.ends.size() == count &&
               count <= static_cast<size_t>(rank) &&
               (spec.steps.empty() || spec.steps.size() == count);
  for (const int64_t step : spec.steps) plain &= step != 0;
  return plain ? absl::OkStatus() : internal::CheckAnySlice(rank, spec);
}

absl::StatusOr<Shape> InferSlice(const Shape& shape, int64_t axis,
                                 const Range& range,
                                 SliceMode mode = SliceMode::kNumPy);
absl::StatusOr<Shape> InferSlice(const Shape& shape, const SliceSpec& spec);

}  // namespace restride

#endif  // RESTRIDE_SHAPE_SLICE_H_
