#include "restride/kernels/copy.h"

#include <string_view>
#include <vector>

#include "restride/kernels/operands.h"
#include "restride/shape/infer_join.h"
#include "restride/shape/status.h"

namespace restride {
namespace {

// A back end's CopyMany takes no pair that is in place. Such a pair has nothing
// to move, unless it converts.
absl::Status CopyManyWithSomeInPlace(const Backend& on,
                                     absl::Span<const ConstView> from,
                                     absl::Span<const View> to,
                                     Overflow overflow) {
  std::vector<ConstView> moved_from;
  std::vector<View> moved_to;
  for (size_t i = 0; i < from.size(); ++i) {
    if (!IsSameView(from[i], to[i])) {
      moved_from.push_back(from[i]);
      moved_to.push_back(to[i]);
    } else if (from[i].dtype() != to[i].dtype()) {
      RESTRIDE_RETURN_IF_ERROR(on.Copy(from[i], to[i], overflow));
    }
  }
  return on.CopyMany(moved_from, moved_to, overflow);
}

absl::Status CopyOrCast(std::string_view op, const Backend& on,
                        const ConstView& input, const View& output,
                        Conversion conversion) {
  const Device device = on.device();
  RESTRIDE_RETURN_IF_ERROR(CheckSource(op, device, input, kTheInput));
  RESTRIDE_RETURN_IF_ERROR(CheckDestination(op, device, output, kTheOutput));
  RESTRIDE_RETURN_IF_ERROR(
      CheckDTypes(op, input, kTheInput, output, kTheOutput, conversion));
  if (input.shape() != output.shape()) {
    const ConstView stretched = input.BroadcastTo(output.shape());
    if (stretched.ok())
      return CopyOrCast(op, on, stretched, output, conversion);
    return InvalidArgument(op, ": the input has shape ", input.shape(),
                           ", which does not broadcast to the output's ",
                           output.shape());
  }
  RESTRIDE_RETURN_IF_ERROR(CheckDisjoint(op, output, kTheOutput, input,
                                         kTheInput, InPlace::kAllowed));
  output.MarkWritten();
  return on.Copy(input, output, OverflowOf(conversion));
}

}  // namespace

absl::Status Copy(const Backend& on, const ConstView& input,
                  const View& output) {
  return CopyOrCast("Copy", on, input, output, Conversion());
}

absl::Status Cast(const Backend& on, const ConstView& input, const View& output,
                  Overflow overflow) {
  return CopyOrCast("Cast", on, input, output, Converting{overflow});
}

absl::Status CopyMany(const Backend& on, const Inputs& inputs,
                      const Outputs& outputs, Conversion conversion) {
  constexpr std::string_view kOp = "CopyMany";
  const absl::Span<const ConstView> from = inputs.views();
  const absl::Span<const View> to = outputs.views();
  if (from.size() != to.size()) {
    return InvalidArgument(kOp, ": there are ", from.size(), " inputs but ",
                           to.size(), " outputs");
  }
  RESTRIDE_RETURN_IF_ERROR(CheckOperandCount(kOp, "input", from.size()));
  const Device device = on.device();
  bool some_in_place = false;
  for (int64_t i = 0; i < static_cast<int64_t>(from.size()); ++i) {
    const Operand input = {"input", i};
    const Operand output = {"output", i};
    RESTRIDE_RETURN_IF_ERROR(CheckSource(kOp, device, from[i], input));
    RESTRIDE_RETURN_IF_ERROR(CheckDestination(kOp, device, to[i], output));
    RESTRIDE_RETURN_IF_ERROR(
        CheckDTypes(kOp, from[i], input, to[i], output, conversion));
    RESTRIDE_RETURN_IF_ERROR(CheckShape(kOp, to[i], output, from[i].shape()));
    some_in_place |= from[i].data() == to[i].data();
  }
  RESTRIDE_RETURN_IF_ERROR(CheckAllDisjoint(kOp, from, to, InPlace::kAllowed));
  for (const View& output : to) output.MarkWritten();
  const Overflow overflow = OverflowOf(conversion);
  if (some_in_place) return CopyManyWithSomeInPlace(on, from, to, overflow);
  return on.CopyMany(from, to, overflow);
}

}  // namespace restride
