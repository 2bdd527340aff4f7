#include "restride/kernels/copy.h"

#include <string_view>
#include <vector>

#include "absl/base/attributes.h"
#include "restride/kernels/operands.h"
#include "restride/shape/infer_join.h"
#include "restride/shape/room.h"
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
  moved_from.reserve(from.size());
  moved_to.reserve(to.size());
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

// The rest of CopyOrCast, for an input that has the output's shape.
absl::Status CopyAlike(std::string_view op, const Backend& on,
                       const ConstView& input, const View& output,
                       Overflow overflow) {
  RESTRIDE_RETURN_IF_ERROR(CheckDisjoint(op, output, kTheOutput, input,
                                         kTheInput, InPlace::kAllowed));
  output.MarkWritten();
  return on.Copy(input, output, overflow);
}

ABSL_ATTRIBUTE_NOINLINE absl::Status CopyStretched(std::string_view op,
                                                   const Backend& on,
                                                   const ConstView& input,
                                                   const View& output,
                                                   Overflow overflow) {
  const ConstView stretched = input.BroadcastTo(output.shape());
  if (stretched.ok()) return CopyAlike(op, on, stretched, output, overflow);
  return InvalidArgument(op, ": the input has shape ", input.shape(),
                         ", which does not broadcast to the output's ",
                         output.shape());
}

absl::Status CopyOrCast(std::string_view op, const Backend& on,
                        const ConstView& input, const View& output,
                        Conversion conversion) {
  const Device device = on.device();
  RESTRIDE_RETURN_IF_ERROR(CheckSource(op, device, input, kTheInput));
  RESTRIDE_RETURN_IF_ERROR(CheckDestination(op, device, output, kTheOutput));
  RESTRIDE_RETURN_IF_ERROR(
      CheckDTypes(op, input, kTheInput, output, kTheOutput, conversion));
  const Overflow overflow = OverflowOf(conversion);
  return input.shape() == output.shape()
             ? CopyAlike(op, on, input, output, overflow)
             : CopyStretched(op, on, input, output, overflow);
}

}  // namespace

[[gnu::flatten]] absl::Status Copy(const Backend& on, const ConstView& input,
                                   const View& output) {
  return CopyOrCast("Copy", on, input, output, Conversion());
}

[[gnu::flatten]] absl::Status Cast(const Backend& on, const ConstView& input,
                                   const View& output, Overflow overflow) {
  return CopyOrCast("Cast", on, input, output, Converting{overflow});
}

absl::Status CopyMany(const Backend& on, const Inputs& inputs,
                      const Outputs& outputs, Conversion conversion) {
  constexpr std::string_view kOp = "CopyMany";
  const absl::Span<const ConstView> from = inputs.views();
  const absl::Span<const View> to = outputs.views();
  const Device device = on.device();
  if (from.size() != to.size()) {
    // A list that found no room has become one failed view.
    if (from.size() == 1)
      RESTRIDE_RETURN_IF_ERROR(CheckSource(kOp, device, from[0], {"input", 0}));
    if (to.size() == 1)
      RESTRIDE_RETURN_IF_ERROR(CheckSource(kOp, device, to[0], {"output", 0}));
    return InvalidArgument(kOp, ": there are ", from.size(), " inputs but ",
                           to.size(), " outputs");
  }
  RESTRIDE_RETURN_IF_ERROR(CheckOperandCount(kOp, "input", from.size()));
  bool some_in_place = false;
  size_t copy_bytes = 0;
  for (int64_t i = 0; i < static_cast<int64_t>(from.size()); ++i) {
    const Operand input = {"input", i};
    const Operand output = {"output", i};
    RESTRIDE_RETURN_IF_ERROR(CheckSource(kOp, device, from[i], input));
    RESTRIDE_RETURN_IF_ERROR(CheckDestination(kOp, device, to[i], output));
    RESTRIDE_RETURN_IF_ERROR(
        CheckDTypes(kOp, from[i], input, to[i], output, conversion));
    RESTRIDE_RETURN_IF_ERROR(CheckShape(kOp, to[i], output, from[i].shape()));
    some_in_place |= from[i].data() == to[i].data();
    copy_bytes += 2 * internal::CopyBytes(to[i].rank());
  }
  RESTRIDE_RETURN_IF_ERROR(CheckAllDisjoint(kOp, from, to, InPlace::kAllowed));
  RESTRIDE_RETURN_IF_ERROR(internal::CheckRoom(
      kOp, PlanningBytes(to.size(), 0) + (some_in_place ? copy_bytes : 0)));
  for (const View& output : to) output.MarkWritten();
  const Overflow overflow = OverflowOf(conversion);
  if (some_in_place) return CopyManyWithSomeInPlace(on, from, to, overflow);
  return on.CopyMany(from, to, overflow);
}

}  // namespace restride
