// The HIP back end.

#ifndef RESTRIDE_GPU_HIP_BACKEND_H_
#define RESTRIDE_GPU_HIP_BACKEND_H_

#include "absl/status/statusor.h"
#include "restride/gpu/backend.h"  // IWYU pragma: export
#include "restride/gpu/runtime.h"

namespace restride {

// A back end on one device, whose ops go to `stream`, a hipStream_t. Fails with
// kUnavailable if there is no driver or no such device.
//
// Making one is slow, and destroying its last copy waits for the device, so
// keep it, for as long as any graph that captured its ops, and use OnStream().
// Ops never switch devices: they fail if the thread's current device is
// another.
absl::StatusOr<GpuBackend> MakeHipBackend(int ordinal = 0,
                                          gpu::Stream stream = nullptr);

}  // namespace restride

#endif  // RESTRIDE_GPU_HIP_BACKEND_H_
