// Axis arguments, which count from the end when negative.

#ifndef RESTRIDE_SHAPE_AXES_H_
#define RESTRIDE_SHAPE_AXES_H_

#include <cstdint>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "restride/shape/status.h"

namespace restride {

inline constexpr int kMaxRank = 64;

// Shapes, layouts and views up to this rank never use the heap.
inline constexpr int kInlineRank = 8;

// One number for each axis: extents, strides, an index or a list of axes.
using Dims = absl::InlinedVector<int64_t, kInlineRank>;

// Prints a list in a message, as "[4, -1]".
struct Listed {
  absl::Span<const int64_t> values;

  template <typename Sink>
  friend void AbslStringify(Sink& sink, const Listed& list) {
    std::string_view separator;
    sink.Append("[");
    for (const int64_t value : list.values) {
      sink.Append(absl::StrCat(separator, value));
      separator = ", ";
    }
    sink.Append("]");
  }
};

// `axis` as a number in [0, rank). `op` names the caller in the error.
inline absl::StatusOr<int> ResolveAxis(std::string_view op, int64_t axis,
                                       int rank) {
  if (axis < -rank || axis >= rank) {
    return OutOfRange(op, ": axis ", axis, " is out of range for rank ", rank);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

// Resolves each of `axes` and refuses one that is named twice.
absl::StatusOr<Dims> ResolveAxes(std::string_view op,
                                 absl::Span<const int64_t> axes, int rank);

}  // namespace restride

#endif  // RESTRIDE_SHAPE_AXES_H_
