#include "restride/shape/infer_ops.h"

#include "restride/shape/status.h"

namespace restride {

[[gnu::flatten]] absl::StatusOr<Shape> InferGather(const Shape& table,
                                                   const Shape& indices,
                                                   int64_t axis,
                                                   std::string_view op) {
  RESTRIDE_ASSIGN_OR_RETURN(const int at, table.Axis(op, axis));
  RESTRIDE_RETURN_IF_ERROR(indices.Validate(op));
  Shape result;
  for (int i = 0; i < at; ++i) result.Append(table[i]);
  for (const int64_t extent : indices) result.Append(extent);
  for (int i = at + 1; i < table.rank(); ++i) result.Append(table[i]);
  if (result.rank() > kMaxRank) return result.Validate(op);
  return result;
}

absl::StatusOr<Shape> InferPad(const Shape& input,
                               absl::Span<const PadWidth> widths,
                               PadMode mode) {
  RESTRIDE_RETURN_IF_ERROR(input.Validate("Pad"));
  if (widths.size() != input.dims().size()) {
    return InvalidArgument("Pad: there are ", widths.size(),
                           " widths, but the input has shape ", input);
  }
  Shape result = input;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const PadWidth width = widths[axis];
    const auto refuse = [&](std::string_view reason) {
      return InvalidArgument("Pad: cannot pad axis ", axis, " of shape ", input,
                             " by ", width.before, " and ", width.after, ": ",
                             reason);
    };
    if (width.before < 0 || width.after < 0) {
      return refuse("a width is negative; crop with a slice");
    }
    int64_t& extent = result[axis];
    if (extent == kUnknown) continue;
    if (__builtin_add_overflow(extent, width.before, &extent) ||
        __builtin_add_overflow(extent, width.after, &extent)) {
      return refuse("the extent would be 2^63 or more");
    }
    if (input[axis] == 0 && extent > 0 && mode != PadMode::kConstant) {
      return refuse("only a constant can extend an empty axis");
    }
  }
  return result;
}

absl::StatusOr<Shape> InferRoll(const Shape& input,
                                absl::Span<const int64_t> shifts,
                                absl::Span<const int64_t> axes) {
  RESTRIDE_RETURN_IF_ERROR(input.Validate("Roll"));
  if (shifts.size() != axes.size()) {
    return InvalidArgument("Roll: shifts ", Listed{shifts}, " and axes ",
                           Listed{axes}, " differ in length");
  }
  for (const int64_t axis : axes) {
    RESTRIDE_RETURN_IF_ERROR(ResolveAxis("Roll", axis, input.rank()).status());
  }
  return input;
}

absl::StatusOr<Shape> InferTile(const Shape& input,
                                absl::Span<const int64_t> repeats) {
  const Shape counts(repeats);
  RESTRIDE_RETURN_IF_ERROR(input.Validate("Tile"));
  RESTRIDE_RETURN_IF_ERROR(counts.Validate("Tile"));
  Shape result = input;
  while (result.rank() < counts.rank()) result.Insert(0, 1);
  int axis = result.rank() - counts.rank();
  for (const int64_t count : counts) {
    int64_t& extent = result[axis++];
    const absl::StatusOr<int64_t> product = Shape{extent, count}.NumElements();
    if (!product.ok()) {
      return InvalidArgument("Tile: shape ", input, " times ", counts,
                             " has an extent of 2^63 or more");
    }
    extent = *product;
  }
  return result;
}

}  // namespace restride
