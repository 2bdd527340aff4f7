#include "restride/shape/slice.h"

#include <bitset>

#include "restride/shape/status.h"

namespace restride {

[[gnu::flatten]] absl::Status internal::CheckAnySlice(int rank,
                                                      const SliceSpec& spec) {
  const size_t count = spec.starts.size();
  if (spec.ends.size() != count ||
      (!spec.axes.empty() && spec.axes.size() != count) ||
      (!spec.steps.empty() && spec.steps.size() != count)) {
    return InvalidArgument("Slice: starts ", Listed{spec.starts}, ", ends ",
                           Listed{spec.ends}, ", axes ", Listed{spec.axes},
                           " and steps ", Listed{spec.steps},
                           " differ in length");
  }
  std::bitset<kMaxRank> seen;
  for (size_t i = 0; i < count; ++i) {
    const int64_t given =
        spec.axes.empty() ? static_cast<int64_t>(i) : spec.axes[i];
    RESTRIDE_ASSIGN_OR_RETURN(const int axis,
                              CheckSlice(rank, given, spec.range(i)));
    if (seen[axis]) return ResolveAxes("Slice", spec.axes, rank).status();
    seen[axis] = true;
  }
  return absl::OkStatus();
}

absl::StatusOr<Shape> InferSlice(const Shape& shape, int64_t axis,
                                 const Range& range, SliceMode mode) {
  RESTRIDE_RETURN_IF_ERROR(shape.Validate("Slice"));
  RESTRIDE_ASSIGN_OR_RETURN(const int at,
                            CheckSlice(shape.rank(), axis, range));
  Shape result = shape;
  result[at] = ResolveRange(range, shape[at], mode).count;
  return result;
}

absl::StatusOr<Shape> InferSlice(const Shape& shape, const SliceSpec& spec) {
  RESTRIDE_RETURN_IF_ERROR(shape.Validate("Slice"));
  RESTRIDE_RETURN_IF_ERROR(CheckSlice(shape.rank(), spec));
  Shape result = shape;
  for (size_t i = 0; i < spec.starts.size(); ++i) {
    const int at = spec.axis(i, shape.rank());
    result[at] = ResolveRange(spec.range(i), shape[at], spec.mode).count;
  }
  return result;
}

}  // namespace restride
