#include "restride/kernels/copy.h"

#include <string_view>
#include <vector>

#include "restride/kernels/operands.h"
#include "restride/shape/infer_join.h"
#include "restride/shape/status.h"

namespace restride {
namespace {

// Back ends take no pair that is in place. Such a pair has nothing to move.
absl::Status CopyThoseNotInPlace(const Backend& on,
                                 absl::Span<const ConstView> from,
                                 absl::Span<const View> to) {
  std::vector<ConstView> moved_from;
  std::vector<View> moved_to;
  for (size_t i = 0; i < from.size(); ++i) {
    if (IsSameView(from[i], to[i])) continue;
    moved_from.push_back(from[i]);
    moved_to.push_back(to[i]);
  }
  return on.CopyMany(moved_from, moved_to, Overflow::kIeee);
}

}  // namespace

absl::Status Copy(const Backend& on, const ConstView& input,
                  const View& output) {
  constexpr std::string_view kOp = "Copy";
  RESTRIDE_RETURN_IF_ERROR(CheckMove(kOp, on.device(), input, output));
  if (input.shape() != output.shape()) {
    const ConstView stretched = input.BroadcastTo(output.shape());
    if (stretched.ok()) return Copy(on, stretched, output);
    return InvalidArgument(kOp, ": the input has shape ", input.shape(),
                           ", which does not broadcast to the output's ",
                           output.shape());
  }
  RESTRIDE_RETURN_IF_ERROR(CheckDisjoint(kOp, output, kTheOutput, input,
                                         kTheInput, InPlace::kAllowed));
  output.MarkWritten();
  return on.Copy(input, output, Overflow::kIeee);
}

absl::Status CopyMany(const Backend& on, const Inputs& inputs,
                      const Outputs& outputs) {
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
        CheckSameDType(kOp, from[i], input, to[i], output));
    RESTRIDE_RETURN_IF_ERROR(CheckShape(kOp, to[i], output, from[i].shape()));
    some_in_place |= from[i].data() == to[i].data();
  }
  RESTRIDE_RETURN_IF_ERROR(CheckAllDisjoint(kOp, from, to, InPlace::kAllowed));
  for (const View& output : to) output.MarkWritten();
  if (some_in_place) return CopyThoseNotInPlace(on, from, to);
  return on.CopyMany(from, to, Overflow::kIeee);
}

}  // namespace restride
