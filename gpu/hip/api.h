// vendor.h for HIP.

#ifndef RESTRIDE_GPU_HIP_API_H_
#define RESTRIDE_GPU_HIP_API_H_

#include <hip/hip_runtime_api.h>

#include <cstddef>

#include "restride/gpu/kernel.h"
#include "restride/kernels/device.h"

#define RESTRIDE_VENDOR on_hip
#define RESTRIDE_API(name) hip##name

namespace restride::gpu::on_hip {

inline constexpr char kVendorName[] = "HIP";
inline constexpr DeviceKind kDeviceKind = DeviceKind::kHip;

using DeviceProperties = hipDeviceProp_t;

// Coherent, or the host might see a kernel's stores only after it synchronises.
inline hipError_t AllocateMapped(void** memory, size_t bytes) {
  return hipHostMalloc(memory, bytes,
                       hipHostMallocMapped | hipHostMallocCoherent);
}

inline hipError_t FreeMapped(void* memory) { return hipHostFree(memory); }

inline Limits VendorLimits(const DeviceProperties& /*device*/) {
  return HipLimits();
}

}  // namespace restride::gpu::on_hip

#endif  // RESTRIDE_GPU_HIP_API_H_
