#include "restride/kernels/allocating.h"

#include <string_view>

#include "absl/functional/function_ref.h"
#include "restride/kernels/operands.h"
#include "restride/shape/broadcast.h"
#include "restride/shape/infer_join.h"
#include "restride/shape/room.h"
#include "restride/shape/status.h"

namespace restride {
namespace {

using Tensors = std::vector<Tensor>;

// A failed input has no shape to infer from, so its own error comes first.
absl::Status CheckInputs(std::string_view op, const Placement& on,
                         absl::Span<const ConstView> inputs) {
  int64_t index = 0;
  for (const ConstView& input : inputs) {
    RESTRIDE_RETURN_IF_ERROR(
        CheckSource(op, on.backend.device(), input, {"input", index++}));
  }
  return absl::OkStatus();
}

// Every op with one output: allocates what inference gave, and runs the op.
absl::StatusOr<Tensor> Produce(
    std::string_view op, const Placement& on,
    absl::Span<const ConstView> inputs, DType dtype,
    const absl::StatusOr<Shape>& shape,
    absl::FunctionRef<absl::Status(const View&)> run) {
  RESTRIDE_RETURN_IF_ERROR(CheckInputs(op, on, inputs));
  RESTRIDE_RETURN_IF_ERROR(shape.status());
  absl::StatusOr<Tensor> output = Tensor::Allocate(on, dtype, *shape);
  if (!output.ok()) return Prefixed(output.status(), op);
  RESTRIDE_RETURN_IF_ERROR(run(*output));
  return output;
}

// Likewise, for an op that parts `input` into `count` outputs.
absl::StatusOr<Tensors> ProduceMany(
    std::string_view op, const Placement& on, const ConstView& input,
    size_t count, absl::FunctionRef<const Shape&(size_t)> shape_of,
    absl::FunctionRef<absl::Status(const Tensors&)> run) {
  // A tensor's reference counts, and the padding that aligns its storage.
  constexpr size_t kOwnerBytes = 320;
  size_t bytes = count * (internal::CopyBytes(input.rank()) + kOwnerBytes);
  // Storage on the same heap must not take the room that was found for those.
  if (bytes >= internal::kTrustedBytes && !on.allocator &&
      input.device() == Device{}) {
    bytes += input.num_elements() * input.element_bytes();
  }
  RESTRIDE_RETURN_IF_ERROR(internal::CheckRoom(op, bytes));
  Tensors outputs;
  outputs.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    absl::StatusOr<Tensor> output =
        Tensor::Allocate(on, input.dtype(), shape_of(i));
    if (!output.ok()) return Prefixed(output.status(), op);
    outputs.push_back(*std::move(output));
  }
  RESTRIDE_RETURN_IF_ERROR(run(outputs));
  return outputs;
}

// Too many inputs are refused before their shapes are listed.
absl::StatusOr<Shape> InferJoin(std::string_view op,
                                decltype(&InferConcat) infer,
                                const Inputs& inputs, int64_t axis) {
  RESTRIDE_RETURN_IF_ERROR(
      CheckOperandCount(op, "input", inputs.views().size()));
  size_t bytes = 0;
  for (const ConstView& input : inputs.views())
    bytes += sizeof(Shape) + internal::ShapeHeapBytes(input.rank());
  RESTRIDE_RETURN_IF_ERROR(internal::CheckRoom(op, bytes));
  std::vector<Shape> shapes;
  shapes.reserve(inputs.views().size());
  for (const ConstView& input : inputs.views()) shapes.push_back(input.shape());
  return infer(shapes, axis);
}

// With no inputs inference fails, and the dtype is not used.
DType FirstDType(const Inputs& inputs) {
  return inputs.views().empty() ? DType{} : inputs.views()[0].dtype();
}

}  // namespace

absl::StatusOr<Tensor> Copy(const Placement& on, const ConstView& input) {
  return Produce("Copy", on, {input}, input.dtype(), input.shape(),
                 [&](const View& out) { return Copy(on.backend, input, out); });
}

absl::StatusOr<Tensor> Cast(const Placement& on, const ConstView& input,
                            DType dtype, Overflow overflow) {
  return Produce(
      "Cast", on, {input}, dtype, input.shape(),
      [&](const View& out) { return Cast(on.backend, input, out, overflow); });
}

absl::StatusOr<Tensor> Fill(const Placement& on, const Scalar& value,
                            DType dtype, const Shape& shape) {
  return Produce("Fill", on, {}, dtype, shape,
                 [&](const View& out) { return Fill(on.backend, value, out); });
}

absl::StatusOr<Tensor> Concat(const Placement& on, const Inputs& inputs,
                              int64_t axis) {
  return Produce(
      "Concat", on, inputs.views(), FirstDType(inputs),
      InferJoin("Concat", InferConcat, inputs, axis),
      [&](const View& out) { return Concat(on.backend, inputs, axis, out); });
}

absl::StatusOr<Tensor> Stack(const Placement& on, const Inputs& inputs,
                             int64_t axis) {
  return Produce(
      "Stack", on, inputs.views(), FirstDType(inputs),
      InferJoin("Stack", InferStack, inputs, axis),
      [&](const View& out) { return Stack(on.backend, inputs, axis, out); });
}

absl::StatusOr<Tensors> Split(const Placement& on, const ConstView& input,
                              absl::Span<const int64_t> sizes, int64_t axis) {
  RESTRIDE_RETURN_IF_ERROR(CheckInputs("Split", on, {input}));
  RESTRIDE_ASSIGN_OR_RETURN(const std::vector<Shape> shapes,
                            InferSplit(input.shape(), sizes, axis));
  return ProduceMany(
      "Split", on, input, shapes.size(),
      [&](size_t i) -> const Shape& { return shapes[i]; },
      [&](const Tensors& out) { return Split(on.backend, input, axis, out); });
}

absl::StatusOr<Tensors> Unstack(const Placement& on, const ConstView& input,
                                int64_t axis) {
  constexpr std::string_view kOp = "Unstack";
  RESTRIDE_RETURN_IF_ERROR(CheckInputs(kOp, on, {input}));
  RESTRIDE_ASSIGN_OR_RETURN(const Shape piece,
                            InferUnstack(input.shape(), axis));
  const int64_t count = input.shape()[*input.shape().Axis(kOp, axis)];
  RESTRIDE_RETURN_IF_ERROR(CheckOperandCount(kOp, "output", count));
  return ProduceMany(
      kOp, on, input, count, [&](size_t) -> const Shape& { return piece; },
      [&](const Tensors& out) {
        return Unstack(on.backend, input, axis, out);
      });
}

absl::StatusOr<Tensor> Pad(const Placement& on, const ConstView& input,
                           absl::Span<const PadWidth> widths,
                           const Padding& padding) {
  return Produce("Pad", on, {input}, input.dtype(),
                 InferPad(input.shape(), widths, padding.mode),
                 [&](const View& out) {
                   return Pad(on.backend, input, widths, padding, out);
                 });
}

absl::StatusOr<Tensor> Roll(const Placement& on, const ConstView& input,
                            absl::Span<const int64_t> shifts,
                            absl::Span<const int64_t> axes) {
  return Produce("Roll", on, {input}, input.dtype(),
                 InferRoll(input.shape(), shifts, axes), [&](const View& out) {
                   return Roll(on.backend, input, shifts, axes, out);
                 });
}

absl::StatusOr<Tensor> Tile(const Placement& on, const ConstView& input,
                            absl::Span<const int64_t> repeats) {
  return Produce(
      "Tile", on, {input}, input.dtype(), InferTile(input.shape(), repeats),
      [&](const View& out) { return Tile(on.backend, input, repeats, out); });
}

absl::StatusOr<Tensor> Binary(const Placement& on, BinaryOp op,
                              const ConstView& a, const ConstView& b) {
  return Produce(
      OpName(op), on, {a, b}, ResultDType(op, a.dtype()),
      InferBroadcast(a.shape(), b.shape(), OpName(op)),
      [&](const View& out) { return Binary(on.backend, op, a, b, out); });
}

absl::StatusOr<Tensor> Gather(const Placement& on, const ConstView& table,
                              const ConstView& indices, int64_t axis,
                              const GatherOptions& options) {
  return Produce(
      "Gather", on, {table, indices}, table.dtype(),
      InferGather(table.shape(), indices.shape(), axis), [&](const View& out) {
        return Gather(on.backend, table, indices, axis, out, options);
      });
}

}  // namespace restride
