#include "restride/kernels/indexing.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/base/attributes.h"
#include "absl/types/span.h"
#include "restride/kernels/arithmetic.h"
#include "restride/kernels/operands.h"
#include "restride/shape/infer_ops.h"
#include "restride/shape/status.h"

namespace restride {
namespace {

constexpr Operand kTheTable = {"the table"};
constexpr Operand kTheIndices = {"the index tensor"};
constexpr Operand kTheValues = {"the value tensor"};
constexpr Operand kTheScratch = {"the scratch"};

// What gather and scatter ask alike of a table, which is valid, and its
// indices.
absl::StatusOr<Indexing> CheckIndices(std::string_view op,
                                      const ConstView& table,
                                      const ConstView& indices, int64_t axis,
                                      IndexPolicy policy) {
  RESTRIDE_RETURN_IF_ERROR(
      CheckSource(op, table.device(), indices, kTheIndices));
  if (indices.dtype() != DType::kI32 && indices.dtype() != DType::kI64) {
    return InvalidArgument(op, ": ", kTheIndices, " is ", indices.dtype(),
                           ", but must be i32 or i64");
  }
  if (policy.bad_index > BadIndex::kFill) {
    return InvalidArgument(op, ": there is no BadIndex policy ",
                           static_cast<int>(policy.bad_index));
  }
  RESTRIDE_ASSIGN_OR_RETURN(const int at, ResolveAxis(op, axis, table.rank()));
  if (policy.bad_index == BadIndex::kClamp && table.shape()[at] == 0 &&
      indices.num_elements() != 0) {
    return InvalidArgument(op, ": cannot clamp indices to axis ", at,
                           " of a table of shape ", table.shape());
  }
  return Indexing{at, policy.bad_index, policy.wrap_negative};
}

// The bytes of `scratch` that the back end needs.
ABSL_ATTRIBUTE_NOINLINE absl::StatusOr<absl::Span<std::byte>> CheckScratch(
    std::string_view op, const Backend& on, const View& scratch,
    const ConstView& values, const ConstView& indices, const ConstView& table) {
  RESTRIDE_ASSIGN_OR_RETURN(const size_t needed,
                            on.ScatterScratchBytes(indices.num_elements()));
  if (needed == 0) return absl::Span<std::byte>();
  const size_t given = scratch.num_elements() * scratch.element_bytes();
  if (scratch.ok() && (given < needed || !scratch.is_contiguous())) {
    return InvalidArgument(
        op, ": ", indices.num_elements(), " indices that may repeat need ",
        needed, " contiguous bytes of scratch, but it is ", scratch.dtype(),
        " with ", scratch.layout(), "; distinct indices need none");
  }
  RESTRIDE_RETURN_IF_ERROR(CheckSource(op, on.device(), scratch, kTheScratch));
  RESTRIDE_RETURN_IF_ERROR(
      CheckDisjoint(op, scratch, kTheScratch, values, kTheValues));
  RESTRIDE_RETURN_IF_ERROR(
      CheckDisjoint(op, scratch, kTheScratch, indices, kTheIndices));
  RESTRIDE_RETURN_IF_ERROR(
      CheckDisjoint(op, scratch, kTheScratch, table, kTheTable));
  scratch.MarkWritten();
  return absl::MakeSpan(scratch.data(), needed);
}

[[gnu::flatten]] absl::Status ScatterOrAdd(std::string_view op, bool add,
                                           const Backend& on,
                                           const ConstView& values,
                                           const ConstView& indices,
                                           int64_t axis, const View& table,
                                           const ScatterOptions& options) {
  const Device device = on.device();
  RESTRIDE_RETURN_IF_ERROR(CheckSource(op, device, values, kTheValues));
  RESTRIDE_RETURN_IF_ERROR(CheckDestination(op, device, table, kTheTable));
  RESTRIDE_RETURN_IF_ERROR(
      CheckSameDType(op, values, kTheValues, table, kTheTable));
  if (add && !Takes(BinaryOp::kAdd, table.dtype())) {
    return InvalidArgument(op, ": the table is ", table.dtype(),
                           ", which it does not take");
  }
  if (options.bad_index == BadIndex::kFill) {
    return InvalidArgument(op, ": only Gather can fill; use BadIndex::kSkip");
  }
  RESTRIDE_ASSIGN_OR_RETURN(const Indexing indexing,
                            CheckIndices(op, table, indices, axis, options));
  RESTRIDE_ASSIGN_OR_RETURN(
      const Shape& shape,
      InferGather(table.shape(), indices.shape(), indexing.axis, op));
  std::optional<ConstView> broadcast;
  if (values.shape() != shape) broadcast = values.BroadcastTo(shape);
  const ConstView& stretched = broadcast ? *broadcast : values;
  if (!stretched.ok()) {
    return InvalidArgument(op, ": ", kTheValues, " has shape ", values.shape(),
                           ", which does not broadcast to ", shape);
  }
  RESTRIDE_RETURN_IF_ERROR(
      CheckDisjoint(op, table, kTheTable, values, kTheValues));
  RESTRIDE_RETURN_IF_ERROR(
      CheckDisjoint(op, table, kTheTable, indices, kTheIndices));

  // A single index cannot repeat, which is how a cache grows by one token.
  ScatterMode mode = {add, options.distinct || indices.num_elements() <= 1 ||
                               stretched.num_elements() == 0};
  if (!mode.distinct) {
    RESTRIDE_ASSIGN_OR_RETURN(
        mode.scratch,
        CheckScratch(op, on, options.scratch, values, indices, table));
  }
  table.MarkWritten();
  return on.Scatter(stretched, indices, indexing, mode, table);
}

}  // namespace

[[gnu::flatten]] absl::Status Gather(const Backend& on, const ConstView& table,
                                     const ConstView& indices, int64_t axis,
                                     const View& output,
                                     const GatherOptions& options) {
  constexpr std::string_view kOp = "Gather";
  const Device device = on.device();
  RESTRIDE_RETURN_IF_ERROR(CheckSource(kOp, device, table, kTheTable));
  RESTRIDE_RETURN_IF_ERROR(CheckDestination(kOp, device, output, kTheOutput));
  RESTRIDE_RETURN_IF_ERROR(
      CheckSameDType(kOp, table, kTheTable, output, kTheOutput));
  RESTRIDE_ASSIGN_OR_RETURN(const Indexing indexing,
                            CheckIndices(kOp, table, indices, axis, options));
  RESTRIDE_ASSIGN_OR_RETURN(
      const Shape& shape,
      InferGather(table.shape(), indices.shape(), indexing.axis, kOp));
  RESTRIDE_RETURN_IF_ERROR(options.fill.CheckIs(kOp, output.dtype()));
  RESTRIDE_RETURN_IF_ERROR(CheckShape(kOp, output, kTheOutput, shape));
  RESTRIDE_RETURN_IF_ERROR(
      CheckDisjoint(kOp, output, kTheOutput, table, kTheTable));
  RESTRIDE_RETURN_IF_ERROR(
      CheckDisjoint(kOp, output, kTheOutput, indices, kTheIndices));
  output.MarkWritten();
  return on.Gather(table, indices, indexing, options.fill.bits(), output);
}

absl::Status Scatter(const Backend& on, const ConstView& values,
                     const ConstView& indices, int64_t axis, const View& table,
                     const ScatterOptions& options) {
  return ScatterOrAdd("Scatter", /*add=*/false, on, values, indices, axis,
                      table, options);
}

absl::Status ScatterAdd(const Backend& on, const ConstView& values,
                        const ConstView& indices, int64_t axis,
                        const View& table, const ScatterOptions& options) {
  return ScatterOrAdd("ScatterAdd", /*add=*/true, on, values, indices, axis,
                      table, options);
}

absl::StatusOr<size_t> ScatterScratchBytes(const Backend& on,
                                           int64_t num_indices) {
  if (num_indices < 0) {
    return InvalidArgument("ScatterScratchBytes: there cannot be ", num_indices,
                           " indices");
  }
  if (num_indices <= 1) return 0;
  return on.ScatterScratchBytes(num_indices);
}

}  // namespace restride
