// vendor.h for CUDA.

#ifndef RESTRIDE_GPU_CUDA_API_H_
#define RESTRIDE_GPU_CUDA_API_H_

#include <cuda_runtime_api.h>

#include <cstddef>

#include "restride/gpu/kernel.h"
#include "restride/kernels/device.h"

#define RESTRIDE_VENDOR on_cuda
#define RESTRIDE_API(name) cuda##name

namespace restride::gpu::on_cuda {

inline constexpr char kVendorName[] = "CUDA";
inline constexpr DeviceKind kDeviceKind = DeviceKind::kCuda;

using DeviceProperties = cudaDeviceProp;

inline cudaError_t AllocateMapped(void** memory, size_t bytes) {
  return cudaHostAlloc(memory, bytes, cudaHostAllocMapped);
}

inline cudaError_t FreeMapped(void* memory) { return cudaFreeHost(memory); }

// Large arguments need all of a recent toolkit, a recent driver and Volta.
inline Limits VendorLimits(const DeviceProperties& device) {
  Limits limits = CudaLimits();
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver < 12010 ||
      CUDART_VERSION < 12010 || device.major < 7) {
    limits.max_argument_bytes = kPortableArgumentBytes;
  }
  return limits;
}

}  // namespace restride::gpu::on_cuda

#endif  // RESTRIDE_GPU_CUDA_API_H_
