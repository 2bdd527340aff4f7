// device.h for nvcc, which documents everything here.

#ifndef RESTRIDE_GPU_CUDA_PRELUDE_H_
#define RESTRIDE_GPU_CUDA_PRELUDE_H_

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#include "restride/gpu/kernel.h"

#define RESTRIDE_VENDOR on_cuda
#define RESTRIDE_ARGS(...) const __grid_constant__ __VA_ARGS__
#define RESTRIDE_HAS_LARGE_ARGUMENTS (CUDART_VERSION >= 12010)

namespace restride::gpu::on_cuda {

inline constexpr size_t kMaxArgumentBytes =
    RESTRIDE_HAS_LARGE_ARGUMENTS ? kLargeArgumentBytes : kPortableArgumentBytes;

using Native8 = uint2;
using Native16 = uint4;

// A pointer read from a table of operands would otherwise get generic accesses.
template <typename T>
__device__ __forceinline__ T* InGlobalMemory(T* pointer) {
  return static_cast<T*>(
      __cvta_global_to_generic(reinterpret_cast<size_t>(pointer)));
}

__device__ __forceinline__ uint32_t BytePermute(uint32_t low, uint32_t high,
                                                uint32_t selector) {
  return __byte_perm(low, high, selector);
}

__device__ __forceinline__ uint32_t FunnelShiftRight(uint32_t low,
                                                     uint32_t high,
                                                     uint32_t bits) {
  return __funnelshift_r(low, high, bits);
}

}  // namespace restride::gpu::on_cuda

#include "restride/gpu/hardware.h"

#endif  // RESTRIDE_GPU_CUDA_PRELUDE_H_
