#include "restride/gpu/cuda/backend.h"

#include <memory>

#include "absl/status/statusor.h"
#include "restride/gpu/runtime.h"
#include "restride/gpu/vendor_runtime.h"
#include "restride/kernels/device.h"

namespace restride {

absl::StatusOr<std::shared_ptr<const gpu::Runtime>> MakeCudaRuntime(
    int ordinal) {
  return gpu::on_cuda::MakeRuntime({DeviceKind::kCuda, ordinal});
}

}  // namespace restride
