// The process's back ends. Every function here is called with the GIL held.

#ifndef RESTRIDE_PYTHON_BACKENDS_H_
#define RESTRIDE_PYTHON_BACKENDS_H_

#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "restride/cpu/backend.h"
#include "restride/gpu/runtime.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/device.h"
#include "restride/python/driver.h"

namespace restride::python {

using Work = absl::FunctionRef<absl::Status(const Backend&)>;

// set_num_threads() assigns to it, so work without the GIL runs on a copy.
CpuBackend& Cpu();

// One device. It lasts as long as the process.
class Gpu {
 public:
  // Raises RuntimeError if the device cannot be used.
  static const Gpu& Of(Device device);

  // Runs `work` on the first stream, with the device current and without the
  // GIL. It comes after what is queued on every stream, and before what is
  // queued next. With `wait` it is complete on return, unless a graph is
  // capturing it.
  absl::Status Run(absl::Span<const gpu::Stream> streams, bool wait,
                   Work work) const;

  // Has what is queued next on every other stream come after the first's work.
  absl::Status Release(absl::Span<const gpu::Stream> streams) const;

  // For memory.
  const Backend& backend() const { return *backend_; }

 private:
  explicit Gpu(Device device);
  absl::Status OrderAfterFirst(absl::Span<const gpu::Stream> streams) const;
  absl::Status RunOnCurrentDevice(absl::Span<const gpu::Stream> streams,
                                  bool wait, Work work) const;

  const Driver* driver_;
  Driver::Runtime runtime_;
  std::unique_ptr<Backend> backend_;
};

}  // namespace restride::python

#endif  // RESTRIDE_PYTHON_BACKENDS_H_
