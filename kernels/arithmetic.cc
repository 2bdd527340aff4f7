#include "restride/kernels/arithmetic.h"

#include <cstdint>
#include <string_view>

#include "absl/base/attributes.h"
#include "restride/kernels/operands.h"
#include "restride/shape/broadcast.h"
#include "restride/shape/status.h"

namespace restride {
namespace {

constexpr Operand kFirst = {"input", 0};
constexpr Operand kSecond = {"input", 1};

bool BroadcastsTo(const Shape& shape, const Shape& target) {
  if (shape.rank() > target.rank()) return false;
  const int64_t* wanted = target.end() - shape.rank();
  for (const int64_t extent : shape) {
    if (extent != *wanted++ && extent != 1) return false;
  }
  return true;
}

ABSL_ATTRIBUTE_COLD ABSL_ATTRIBUTE_NOINLINE absl::Status RefuseShapes(
    std::string_view op, const Shape& a, const Shape& b, const Shape& output) {
  RESTRIDE_ASSIGN_OR_RETURN(const Shape result, InferBroadcast(a, b, op));
  return InvalidArgument(op, ": the output has shape ", output,
                         ", but inputs of shapes ", a, " and ", b, " give ",
                         result);
}

}  // namespace

std::string_view OpName(BinaryOp op) {
  static constexpr std::string_view kNames[kNumBinaryOps] = {
      "Add",      "Sub",       "Mul",     "Div",         "DivTrunc",
      "DivFloor", "Minimum",   "Maximum", "Equal",       "NotEqual",
      "Less",     "LessEqual", "Greater", "GreaterEqual"};
  const int index = static_cast<int>(op);
  return index < kNumBinaryOps ? kNames[index] : "Binary";
}

bool Takes(BinaryOp op, DType dtype) {
  if (static_cast<int>(op) >= kNumBinaryOps) return false;
  if (IsInteger(dtype)) return op != BinaryOp::kDiv;
  return dtype >= DType::kF16 && dtype <= DType::kF64;
}

ConstView PlaceAtAxis(const ConstView& b, const Shape& a, int64_t axis) {
  if (!b.ok()) return b;
  const absl::StatusOr<AxisBroadcast> placed =
      InferAxisBroadcast(a, b.shape(), axis, "PlaceAtAxis");
  if (!placed.ok()) return {nullptr, 0, b.dtype(), placed.status(), b.device()};
  return b.Reshape(placed->aligned.dims());
}

[[gnu::flatten]] absl::Status Binary(const Backend& on, BinaryOp op,
                                     const ConstView& a, const ConstView& b,
                                     const View& output) {
  const std::string_view name = OpName(op);
  const Device device = on.device();
  RESTRIDE_RETURN_IF_ERROR(CheckSource(name, device, a, kFirst));
  RESTRIDE_RETURN_IF_ERROR(CheckSource(name, device, b, kSecond));
  RESTRIDE_RETURN_IF_ERROR(CheckDestination(name, device, output, kTheOutput));

  RESTRIDE_RETURN_IF_ERROR(CheckSameDType(name, b, kSecond, a, kFirst));
  if (!Takes(op, a.dtype())) {
    return InvalidArgument(name, ": the inputs are ", a.dtype(),
                           ", which it does not take",
                           IsInteger(a.dtype()) && op == BinaryOp::kDiv
                               ? "; DivTrunc and DivFloor divide integers"
                               : "");
  }
  if (output.dtype() != ResultDType(op, a.dtype())) {
    return InvalidArgument(name, ": the output is ", output.dtype(),
                           ", but the result is ", ResultDType(op, a.dtype()));
  }
  if (!BroadcastsTo(a.shape(), output.shape()) ||
      !BroadcastsTo(b.shape(), output.shape())) {
    return RefuseShapes(name, a.shape(), b.shape(), output.shape());
  }

  RESTRIDE_RETURN_IF_ERROR(
      CheckDisjoint(name, output, kTheOutput, a, kFirst, InPlace::kAllowed));
  RESTRIDE_RETURN_IF_ERROR(
      CheckDisjoint(name, output, kTheOutput, b, kSecond, InPlace::kAllowed));
  output.MarkWritten();
  return on.Binary(op, a, b, output);
}

}  // namespace restride
