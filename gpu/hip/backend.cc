#include "restride/gpu/hip/backend.h"

#include <memory>

#include "absl/status/statusor.h"
#include "restride/gpu/runtime.h"
#include "restride/gpu/vendor_runtime.h"
#include "restride/kernels/device.h"

namespace restride {

absl::StatusOr<std::shared_ptr<const gpu::Runtime>> MakeHipRuntime(
    int ordinal) {
  return gpu::on_hip::MakeRuntime({DeviceKind::kHip, ordinal});
}

}  // namespace restride
