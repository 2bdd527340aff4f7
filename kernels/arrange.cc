#include "restride/kernels/arrange.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "restride/kernels/axis_map.h"
#include "restride/kernels/operands.h"
#include "restride/shape/status.h"

namespace restride {
namespace {

using internal::AxisMap;
using AxisMaps = absl::InlinedVector<AxisMap, 4>;

// All the checks of an op with one input and an output of shape `inferred`.
absl::Status CheckArrangement(std::string_view op, const Backend& on,
                              const ConstView& input,
                              const absl::StatusOr<Shape>& inferred,
                              const View& output) {
  RESTRIDE_RETURN_IF_ERROR(CheckMove(op, on.device(), input, output));
  RESTRIDE_RETURN_IF_ERROR(inferred.status());
  RESTRIDE_RETURN_IF_ERROR(CheckShape(op, output, kTheOutput, *inferred));
  return CheckDisjoint(op, output, kTheOutput, input, kTheInput);
}

// An axis of `extent`, which is not 0, with its padding.
AxisMap MapPadded(int64_t extent, PadWidth width, PadMode mode) {
  const int64_t end = width.before + extent;
  const internal::Run centre = {width.before, 0, extent};
  AxisMap map(end + width.after);
  if (mode == PadMode::kConstant) {
    map.Add(centre);
  } else if (mode == PadMode::kWrap || extent == 1) {
    map.AddPeriodic(centre, extent);
  } else if (mode == PadMode::kEdge) {
    map.Add({0, 0, width.before, /*step=*/0});
    map.Add(centre);
    map.Add({end, extent - 1, width.after, /*step=*/0});
  } else {
    // Up the whole axis, and back down without either end.
    const absl::int128 period = absl::int128(extent - 1) * 2;
    map.AddPeriodic(centre, period);
    map.AddPeriodic({end, extent - 2, extent - 2, /*step=*/-1}, period);
  }
  return map;
}

// Peels two slabs off each axis in turn, so that no element is filled twice.
absl::Status FillBorders(const Backend& on, absl::Span<const PadWidth> widths,
                         const Scalar& value, View inner) {
  std::vector<View> slabs;
  for (int axis = 0; axis < inner.rank(); ++axis) {
    const int64_t begin = widths[axis].before;
    const int64_t end = inner.shape()[axis] - widths[axis].after;
    if (widths[axis].before > 0) slabs.push_back(inner.Slice(axis, {0, begin}));
    if (widths[axis].after > 0) slabs.push_back(inner.Slice(axis, {end}));
    inner = inner.Slice(axis, {begin, end});
  }
  return on.Fill(value.bits(), slabs);
}

// `a + b` modulo `extent`, in [0, extent), for any `b` and an `a` in that
// range.
int64_t AddModulo(int64_t a, int64_t b, int64_t extent) {
  b %= extent;
  const int64_t sum = a + (b > 0 ? b - extent : b);
  return sum < 0 ? sum + extent : sum;
}

}  // namespace

absl::Status Fill(const Backend& on, const Scalar& value, const View& output) {
  constexpr std::string_view kOp = "Fill";
  RESTRIDE_RETURN_IF_ERROR(
      CheckDestination(kOp, on.device(), output, kTheOutput));
  RESTRIDE_RETURN_IF_ERROR(value.CheckIs(kOp, output.dtype()));
  output.MarkWritten();
  return on.Fill(value.bits(), {&output, 1});
}

absl::Status Pad(const Backend& on, const ConstView& input,
                 absl::Span<const PadWidth> widths, const Padding& padding,
                 const View& output) {
  RESTRIDE_RETURN_IF_ERROR(CheckArrangement(
      "Pad", on, input, InferPad(input.shape(), widths, padding.mode), output));
  RESTRIDE_RETURN_IF_ERROR(padding.constant.CheckIs("Pad", output.dtype()));
  output.MarkWritten();
  if (padding.mode == PadMode::kConstant) {
    RESTRIDE_RETURN_IF_ERROR(FillBorders(on, widths, padding.constant, output));
  }
  if (input.num_elements() == 0) return absl::OkStatus();

  AxisMaps maps;
  for (int axis = 0; axis < input.rank(); ++axis) {
    maps.push_back(MapPadded(input.shape()[axis], widths[axis], padding.mode));
  }
  return CopyMapped("Pad", on, input, maps, output);
}

absl::Status Roll(const Backend& on, const ConstView& input,
                  absl::Span<const int64_t> shifts,
                  absl::Span<const int64_t> axes, const View& output) {
  const Shape& shape = input.shape();
  RESTRIDE_RETURN_IF_ERROR(CheckArrangement(
      "Roll", on, input, InferRoll(shape, shifts, axes), output));
  output.MarkWritten();
  if (input.num_elements() == 0) return absl::OkStatus();

  Dims total(shape.rank(), 0);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = *ResolveAxis("Roll", axes[i], shape.rank());
    total[axis] = AddModulo(total[axis], shifts[i], shape[axis]);
  }
  // Along one axis it is a concat, which writes the output in order however
  // short the rows are.
  if (std::count(total.begin(), total.end(), 0) == shape.rank() - 1) {
    const auto axis = static_cast<int>(
        std::max_element(total.begin(), total.end()) - total.begin());
    const int64_t cut = shape[axis] - total[axis];
    return on.Join({input.Slice(axis, {cut}), input.Slice(axis, {0, cut})},
                   {axis}, output, Overflow::kIeee);
  }
  AxisMaps maps;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    maps.emplace_back(shape[axis])
        .AddPeriodic({total[axis], 0, shape[axis]}, shape[axis]);
  }
  return CopyMapped("Roll", on, input, maps, output);
}

absl::Status Tile(const Backend& on, const ConstView& input,
                  absl::Span<const int64_t> repeats, const View& output) {
  RESTRIDE_RETURN_IF_ERROR(CheckArrangement(
      "Tile", on, input, InferTile(input.shape(), repeats), output));
  // Inference takes -1 as unknown, and an empty axis hides it in the result.
  if (Shape(repeats).HasUnknown()) {
    return InvalidArgument("Tile: repeats ", Listed{repeats}, " are negative");
  }
  output.MarkWritten();
  if (output.num_elements() == 0) return absl::OkStatus();

  ConstView tile = input;
  while (tile.rank() < output.rank()) tile = tile.Unsqueeze(0);
  AxisMaps maps;
  for (int axis = 0; axis < tile.rank(); ++axis) {
    const int64_t extent = tile.shape()[axis];
    maps.emplace_back(output.shape()[axis]).AddPeriodic({0, 0, extent}, extent);
  }
  return CopyMapped("Tile", on, tile, maps, output);
}

}  // namespace restride
