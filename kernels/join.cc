#include "restride/kernels/join.h"

#include <string_view>

#include "restride/kernels/operands.h"
#include "restride/shape/infer_join.h"
#include "restride/shape/prefetch.h"
#include "restride/shape/room.h"
#include "restride/shape/status.h"

namespace restride {
namespace {

// For JoinAxis::alike. Pieces differ in extent on one axis at most, so unless
// the whole is empty, those of one size have one shape.
bool IsAlike(const ConstView& piece, const ConstView& first) {
  if (piece.dtype() != first.dtype() ||
      piece.num_elements() != first.num_elements()) {
    return false;
  }
  if (piece.is_contiguous() && first.is_contiguous()) return true;
  const int64_t* other = first.strides().data();
  for (const int64_t stride : piece.strides()) {
    if (stride != *other++) return false;
  }
  return true;
}

[[gnu::flatten]] absl::Status Join(std::string_view op, bool stacked,
                                   const Backend& on,
                                   absl::Span<const ConstView> pieces,
                                   int64_t axis, const View& whole,
                                   Conversion conversion) {
  if (pieces.empty()) return InvalidArgument(op, ": there are no inputs");
  RESTRIDE_RETURN_IF_ERROR(CheckOperandCount(op, "input", pieces.size()));
  const Device device = on.device();
  RESTRIDE_RETURN_IF_ERROR(CheckDestination(op, device, whole, kTheOutput));

  JoinInference join(op, "input", stacked);
  bool alike = true;
  for (int64_t i = 0; i < static_cast<int64_t>(pieces.size()); ++i) {
    internal::PrefetchAhead(pieces, i);
    const ConstView& piece = pieces[i];
    const Operand name = {"input", i};
    RESTRIDE_RETURN_IF_ERROR(CheckSource(op, device, piece, name));
    RESTRIDE_RETURN_IF_ERROR(
        CheckDTypes(op, piece, name, whole, kTheOutput, conversion));
    RESTRIDE_RETURN_IF_ERROR(i == 0 ? join.Start(piece.shape(), axis)
                                    : join.Add(piece.shape()));
    RESTRIDE_RETURN_IF_ERROR(CheckDisjoint(op, whole, kTheOutput, piece, name));
    alike = alike && IsAlike(piece, pieces[0]);
  }
  RESTRIDE_RETURN_IF_ERROR(CheckShape(op, whole, kTheOutput, join.Finish()));
  RESTRIDE_RETURN_IF_ERROR(
      internal::CheckRoom(op, PlanningBytes(pieces.size(), whole.rank())));
  whole.MarkWritten();
  return on.Join(pieces, {join.axis(), stacked, alike}, whole,
                 OverflowOf(conversion));
}

[[gnu::flatten]] absl::Status Part(std::string_view op, bool stacked,
                                   const Backend& on, const ConstView& whole,
                                   int64_t axis,
                                   absl::Span<const View> pieces) {
  RESTRIDE_RETURN_IF_ERROR(CheckOperandCount(op, "output", pieces.size()));
  const Device device = on.device();
  RESTRIDE_RETURN_IF_ERROR(CheckSource(op, device, whole, kTheInput));
  RESTRIDE_ASSIGN_OR_RETURN(const int at, ResolveAxis(op, axis, whole.rank()));
  if (pieces.empty()) {
    // An empty axis unstacks into nothing.
    if (stacked && whole.shape()[at] == 0) return absl::OkStatus();
    return InvalidArgument(op, ": there are no outputs");
  }

  // Many views outgrow the cache, so one pass gathers all that it can.
  JoinInference join(op, "output", stacked);
  internal::Hull hull;
  bool alike = true;
  bool versioned = false;
  for (int64_t i = 0; i < static_cast<int64_t>(pieces.size()); ++i) {
    internal::PrefetchAhead(pieces, i);
    const View& piece = pieces[i];
    const Operand name = {"output", i};
    RESTRIDE_RETURN_IF_ERROR(CheckDestination(op, device, piece, name));
    RESTRIDE_RETURN_IF_ERROR(CheckSameDType(op, piece, name, whole, kTheInput));
    if (piece.rank() + (stacked ? 1 : 0) != whole.rank()) {
      return InvalidArgument(op, ": ", name, " of shape ", piece.shape(),
                             " has the wrong rank for an input of shape ",
                             whole.shape());
    }
    RESTRIDE_RETURN_IF_ERROR(i == 0 ? join.Start(piece.shape(), at)
                                    : join.Add(piece.shape()));
    hull.Add(piece);
    alike = alike && IsAlike(piece, pieces[0]);
    versioned |= piece.is_versioned();
  }
  RESTRIDE_RETURN_IF_ERROR(CheckShape(op, whole, kTheInput, join.Finish()));
  if (!hull.in_order() || hull.Meets(whole))
    RESTRIDE_RETURN_IF_ERROR(CheckAllDisjoint(op, {&whole, 1}, pieces));
  RESTRIDE_RETURN_IF_ERROR(
      internal::CheckRoom(op, PlanningBytes(pieces.size(), whole.rank())));
  if (versioned) {
    for (const View& piece : pieces) piece.MarkWritten();
  }
  return on.Split(whole, {at, stacked, alike}, pieces);
}

}  // namespace

absl::Status Concat(const Backend& on, const Inputs& inputs, int64_t axis,
                    const View& output, Conversion conversion) {
  return Join("Concat", /*stacked=*/false, on, inputs.views(), axis, output,
              conversion);
}

absl::Status Stack(const Backend& on, const Inputs& inputs, int64_t axis,
                   const View& output, Conversion conversion) {
  return Join("Stack", /*stacked=*/true, on, inputs.views(), axis, output,
              conversion);
}

absl::Status Split(const Backend& on, const ConstView& input, int64_t axis,
                   const Outputs& outputs) {
  return Part("Split", /*stacked=*/false, on, input, axis, outputs.views());
}

absl::Status Unstack(const Backend& on, const ConstView& input, int64_t axis,
                     const Outputs& outputs) {
  return Part("Unstack", /*stacked=*/true, on, input, axis, outputs.views());
}

}  // namespace restride
