// What GpuBackend needs of a device. CUDA, HIP and the emulator implement it.

#ifndef RESTRIDE_GPU_RUNTIME_H_
#define RESTRIDE_GPU_RUNTIME_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "restride/gpu/kernel.h"
#include "restride/kernels/device.h"

namespace restride::gpu {

// A cudaStream_t or a hipStream_t. Null is the default stream.
using Stream = void*;

// One device. It holds no stream, so back ends on many streams can share it,
// and many threads may call it at once.
class Runtime {
 public:
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  virtual ~Runtime() = default;

  Device device() const { return device_; }
  const Limits& limits() const { return limits_; }

  // These two only queue work: they neither allocate nor wait, and so can be
  // captured in a graph.
  virtual absl::Status Run(const Launch& launch, Stream stream) const = 0;
  virtual absl::Status Sort(const PairSort& sort, Stream stream) const = 0;
  // Enough for `count` pairs with keys of any width.
  virtual absl::StatusOr<size_t> SortScratchBytes(int64_t count) const = 0;

  // For messages.
  virtual const char* KernelName(KernelId) const { return "kernel"; }

  // Aligned to 256 bytes.
  virtual absl::StatusOr<void*> Allocate(size_t bytes) const = 0;
  virtual void Deallocate(void* memory) const = 0;

  // Ordered after the stream's work, and complete on return.
  virtual absl::Status Upload(const void* host, void* to, size_t bytes,
                              Stream stream) const = 0;
  virtual absl::Status Download(const void* from, void* host, size_t bytes,
                                Stream stream) const = 0;

  // Waits for the stream. Data errors are left for TakeDataError().
  virtual absl::Status Synchronize(Stream stream) const = 0;

  // The address that kernels give to ReportDataError.
  DataErrorRecord* error_record() const { return record_on_device_; }

  // Returns the error that a kernel has recorded, if any, and forgets it. It
  // never waits, and costs one load when there is none.
  absl::Status TakeDataError() const {
    DataError error = DataError::kNone;
    __atomic_load(&record_on_host_->error, &error, __ATOMIC_RELAXED);
    return error == DataError::kNone ? absl::OkStatus() : TakeRecordedError();
  }

 protected:
  // The two records are one zeroed record, as each side addresses it.
  Runtime(Device device, const Limits& limits, DataErrorRecord* record_on_host,
          DataErrorRecord* record_on_device)
      : device_(device),
        limits_(limits),
        record_on_host_(record_on_host),
        record_on_device_(record_on_device) {}

  // The error for a launch on which FindKernel fails.
  static absl::Status NoSuchKernel(const Launch& launch);

 private:
  absl::Status TakeRecordedError() const;

  Device device_;
  Limits limits_;
  DataErrorRecord* record_on_host_;
  DataErrorRecord* record_on_device_;
};

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_RUNTIME_H_
