// The HIP back end.

#ifndef RESTRIDE_GPU_HIP_BACKEND_H_
#define RESTRIDE_GPU_HIP_BACKEND_H_

#include <memory>

#include "absl/status/statusor.h"
#include "restride/gpu/runtime.h"

namespace restride {

// Fails with kUnavailable if there is no driver or no such device.
absl::StatusOr<std::shared_ptr<const gpu::Runtime>> MakeHipRuntime(
    int ordinal = 0);

}  // namespace restride

#endif  // RESTRIDE_GPU_HIP_BACKEND_H_
