#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "restride/gpu/backend.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/runtime.h"
#include "restride/shape/status.h"

namespace restride {
namespace {

// Stands in for a runtime, and writes down the work that it is given.
class DryRuntime : public gpu::Runtime {
 public:
  DryRuntime(const Runtime& real, std::string& notes)
      : Runtime(real.device(), real.limits(), &no_error_, &no_error_),
        real_(real),
        notes_(notes) {}

  absl::Status Run(const gpu::Launch& launch, gpu::Stream) const override {
    absl::StrAppendFormat(
        &notes_,
        "launch %s: %d blocks of %d threads, %d bytes shared, %d of "
        "arguments\n",
        real_.KernelName(launch.kernel), launch.blocks, launch.threads,
        launch.shared_bytes, launch.args_bytes);
    return absl::OkStatus();
  }
  absl::Status Sort(const gpu::PairSort& sort, gpu::Stream) const override {
    absl::StrAppendFormat(&notes_, "sort %d keys of %d bits\n", sort.count,
                          sort.key_bits);
    return absl::OkStatus();
  }
  absl::Status Synchronize(gpu::Stream) const override {
    return absl::OkStatus();
  }
  absl::Status Upload(const void*, void*, size_t, gpu::Stream) const override {
    return NoTransfers();
  }
  absl::Status Download(const void*, void*, size_t,
                        gpu::Stream) const override {
    return NoTransfers();
  }

  const char* KernelName(gpu::KernelId kernel) const override {
    return real_.KernelName(kernel);
  }
  absl::StatusOr<size_t> SortScratchBytes(int64_t count) const override {
    return real_.SortScratchBytes(count);
  }
  absl::StatusOr<void*> Allocate(size_t bytes) const override {
    return real_.Allocate(bytes);
  }
  void Deallocate(void* memory) const override { real_.Deallocate(memory); }

 private:
  static absl::Status NoTransfers() {
    return absl::FailedPreconditionError(
        "Explain: it moves no data, so it cannot upload or download any");
  }

  gpu::DataErrorRecord no_error_ = {};
  const Runtime& real_;
  std::string& notes_;
};

}  // namespace

absl::StatusOr<std::string> GpuBackend::Explain(
    absl::FunctionRef<absl::Status(const Backend&)> ops) const {
  std::string notes;
  GpuBackend dry(std::make_shared<DryRuntime>(*runtime_, notes), stream_,
                 tuning_);
  dry.notes_ = &notes;
  RESTRIDE_RETURN_IF_ERROR(ops(dry));
  return notes;
}

}  // namespace restride
