// The runtime of a real device. One source serves both vendors.

#ifndef RESTRIDE_GPU_VENDOR_RUNTIME_H_
#define RESTRIDE_GPU_VENDOR_RUNTIME_H_

#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/runtime.h"
#include "restride/gpu/vendor.h"

namespace restride::gpu::RESTRIDE_VENDOR {

// Fails with kUnavailable if there is no driver or no such device.
// `override_limits`, if not null, may lower the device's own.
absl::StatusOr<std::shared_ptr<const Runtime>> MakeRuntime(
    int ordinal, void (*override_limits)(Limits&) = nullptr);

// The result of a vendor's call that was made in order to do `what`.
absl::Status ToStatus(Error error, absl::string_view what);

}  // namespace restride::gpu::RESTRIDE_VENDOR

#endif  // RESTRIDE_GPU_VENDOR_RUNTIME_H_
