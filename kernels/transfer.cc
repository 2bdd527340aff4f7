#include "restride/kernels/transfer.h"

#include <memory>
#include <string_view>

#include "restride/kernels/host_backend.h"
#include "restride/kernels/operands.h"
#include "restride/shape/status.h"

namespace restride {
namespace {

constexpr Device kHost = {};
constexpr std::string_view kUpload = "Upload";
constexpr std::string_view kDownload = "Download";

absl::Status CheckTransfer(std::string_view op, const ConstView& input,
                           Device from, const View& output, Device to) {
  RESTRIDE_RETURN_IF_ERROR(CheckSource(op, from, input, kTheInput));
  RESTRIDE_RETURN_IF_ERROR(CheckDestination(op, to, output, kTheOutput));
  RESTRIDE_RETURN_IF_ERROR(
      CheckSameDType(op, input, kTheInput, output, kTheOutput));
  RESTRIDE_RETURN_IF_ERROR(CheckShape(op, output, kTheOutput, input.shape()));
  return from == to ? CheckDisjoint(op, output, kTheOutput, input, kTheInput)
                    : absl::OkStatus();
}

size_t SpanBytes(const ConstView& view) {
  return view.span_end() - view.span_begin();
}

absl::StatusOr<std::shared_ptr<void>> AllocateOnHost(size_t bytes) {
  RESTRIDE_ASSIGN_OR_RETURN(void* memory, AllocateHostMemory(bytes));
  return std::shared_ptr<void>(memory, FreeHostMemory);
}

}  // namespace

absl::Status Upload(const Placement& on, const ConstView& host_input,
                    const View& output) {
  const Backend& backend = on.backend;
  RESTRIDE_RETURN_IF_ERROR(
      CheckTransfer(kUpload, host_input, kHost, output, backend.device()));
  output.MarkWritten();
  if (output.num_elements() == 0) return absl::OkStatus();
  if (host_input.is_contiguous() && output.is_contiguous()) {
    return backend.Upload(host_input.data(), output.data(), SpanBytes(output));
  }
  const Layout& layout = host_input.layout();
  RESTRIDE_ASSIGN_OR_RETURN(
      const Tensor span,
      Tensor::Allocate(on, output.dtype(),
                       {layout.span_end() - layout.span_begin()}));
  RESTRIDE_RETURN_IF_ERROR(
      backend.Upload(host_input.span_begin(), span.data(), SpanBytes(span)));
  const ElementOffset first(layout.offset() - layout.span_begin());
  RESTRIDE_RETURN_IF_ERROR(
      backend.Copy(span.AsStrided(layout.shape(), layout.strides(), first),
                   output, Overflow::kIeee));
  return backend.Synchronize();  // Before `span` is freed.
}

absl::Status Download(const Placement& on, const ConstView& input,
                      const View& host_output) {
  const Backend& backend = on.backend;
  RESTRIDE_RETURN_IF_ERROR(
      CheckTransfer(kDownload, input, backend.device(), host_output, kHost));
  if (!host_output.is_contiguous()) {
    return InvalidArgument(kDownload, ": the output (", host_output.layout(),
                           ") is not contiguous");
  }
  const std::byte* dense = input.data();
  Tensor gathered;
  if (!input.is_contiguous()) {
    RESTRIDE_ASSIGN_OR_RETURN(
        gathered, Tensor::Allocate(on, input.dtype(), input.shape()));
    RESTRIDE_RETURN_IF_ERROR(backend.Copy(input, gathered, Overflow::kIeee));
    dense = gathered.data();
  }
  RESTRIDE_RETURN_IF_ERROR(backend.Synchronize());
  host_output.MarkWritten();
  if (input.num_elements() == 0) return absl::OkStatus();
  return backend.Download(dense, host_output.data(), SpanBytes(host_output));
}

absl::StatusOr<Tensor> Upload(const Placement& on,
                              const ConstView& host_input) {
  RESTRIDE_RETURN_IF_ERROR(CheckSource(kUpload, kHost, host_input, kTheInput));
  RESTRIDE_ASSIGN_OR_RETURN(
      Tensor output,
      Tensor::Allocate(on, host_input.dtype(), host_input.shape()));
  RESTRIDE_RETURN_IF_ERROR(Upload(on, host_input, output));
  return output;
}

absl::StatusOr<Tensor> Download(const Placement& on, const ConstView& input) {
  RESTRIDE_RETURN_IF_ERROR(
      CheckSource(kDownload, on.backend.device(), input, kTheInput));
  RESTRIDE_ASSIGN_OR_RETURN(
      Tensor output,
      Tensor::Allocate(AllocateOnHost, kHost, input.dtype(), input.shape()));
  RESTRIDE_RETURN_IF_ERROR(Download(on, input, output));
  return output;
}

}  // namespace restride
