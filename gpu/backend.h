// The GPU back end, over any vendor's runtime or the emulator's.
// MakeCudaBackend (gpu/cuda/backend.h) and MakeHipBackend (gpu/hip/backend.h)
// make one.

#ifndef RESTRIDE_GPU_BACKEND_H_
#define RESTRIDE_GPU_BACKEND_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/runtime.h"
#include "restride/gpu/tuning.h"
#include "restride/kernels/backend.h"

namespace restride {
namespace gpu {
class PlanCache;
}  // namespace gpu

// Ops only queue launches on the stream: they neither allocate device memory
// nor wait, so a graph can capture them. Copies are cheap, and share a runtime
// and the plans of the layouts seen so far.
class GpuBackend : public Backend {
 public:
  // Every op fails if the tuning is not valid.
  explicit GpuBackend(std::shared_ptr<const gpu::Runtime> runtime,
                      gpu::Stream stream = nullptr,
                      const gpu::Tuning& tuning = {});

  // The same back end on another stream of its device.
  GpuBackend OnStream(gpu::Stream stream) const;

  const std::shared_ptr<const gpu::Runtime>& runtime() const {
    return runtime_;
  }
  gpu::Stream stream() const { return stream_; }
  const gpu::Tuning& tuning() const { return tuning_; }

  // Says which kernels some ops would take, and why, without running them:
  //
  //   gpu.Explain([&](const Backend& on) { return Copy(on, x.Flip(1), y); });
  absl::StatusOr<std::string> Explain(
      absl::FunctionRef<absl::Status(const Backend&)> ops) const;

  Device device() const override { return runtime_->device(); }

  absl::Status Copy(const ConstView& from, const View& to,
                    Overflow overflow) const override;
  absl::Status CopyMany(absl::Span<const ConstView> from,
                        absl::Span<const View> to,
                        Overflow overflow) const override;
  absl::Status Join(absl::Span<const ConstView> pieces, JoinAxis along,
                    const View& whole, Overflow overflow) const override;
  absl::Status Split(const ConstView& whole, JoinAxis along,
                     absl::Span<const View> pieces) const override;
  absl::Status Fill(const ElementBits& value,
                    absl::Span<const View> to) const override;

  absl::Status Binary(BinaryOp op, const ConstView& a, const ConstView& b,
                      const View& out) const override;

  absl::Status Gather(const ConstView& table, const ConstView& indices,
                      const Indexing& indexing, const ElementBits& fill,
                      const View& out) const override;
  absl::Status Scatter(const ConstView& values, const ConstView& indices,
                       const Indexing& indexing, const ScatterMode& mode,
                       const View& table) const override;
  absl::StatusOr<size_t> ScatterScratchBytes(
      int64_t num_indices) const override;

  absl::Status Synchronize() const override;
  absl::StatusOr<void*> Allocate(size_t bytes) const override;
  void Deallocate(void* memory) const override;
  absl::Status Upload(const void* host, void* to, size_t bytes) const override;
  absl::Status Download(const void* from, void* host,
                        size_t bytes) const override;

 private:
  // Each op starts with this: it returns an earlier op's data error.
  absl::Status Begin() const {
    return tuning_status_.ok() ? runtime_->TakeDataError() : tuning_status_;
  }

  // Runs an op that has add(gpu::Selector&) choose its launches.
  template <typename Add>
  absl::Status Select(Add add) const;

  std::shared_ptr<const gpu::Runtime> runtime_;
  gpu::Stream stream_;
  gpu::Tuning tuning_;
  absl::Status tuning_status_;
  std::shared_ptr<gpu::PlanCache> plans_;
  // Not null within Explain, whose runtime only takes notes. An op appends a
  // line for each choice that it makes.
  std::string* notes_ = nullptr;
};

}  // namespace restride

#endif  // RESTRIDE_GPU_BACKEND_H_
