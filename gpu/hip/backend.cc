#include "restride/gpu/hip/backend.h"

#include "absl/status/statusor.h"
#include "restride/gpu/backend.h"
#include "restride/gpu/runtime.h"
#include "restride/gpu/vendor_runtime.h"

namespace restride {

absl::StatusOr<GpuBackend> MakeHipBackend(int ordinal, gpu::Stream stream) {
  const auto runtime = gpu::on_hip::MakeRuntime(ordinal);
  if (!runtime.ok()) return runtime.status();
  return GpuBackend(*runtime, stream);
}

}  // namespace restride
