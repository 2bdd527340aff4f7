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

template <typename Args>
__device__ __forceinline__ const Args& InPlace(const Args& args) {
  return args;
}

// Kernels compute addresses as integers, and nvcc would give those generic
// accesses. It drops an assumption that they are global, and version 13.0 can
// hang on __cvta_global_to_generic, so the instructions are spelled out. Being
// volatile keeps them in order with each other and with barriers.
template <typename T>
__device__ __forceinline__ T ReadGlobal(const T* pointer) {
  uint4 v;
  if constexpr (sizeof(T) == 16) {
    asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
                 : "l"(pointer));
    return v;
  } else if constexpr (sizeof(T) == 8) {
    asm volatile("ld.global.v2.u32 {%0, %1}, [%2];"
                 : "=r"(v.x), "=r"(v.y)
                 : "l"(pointer));
    return {v.x, v.y};
  } else {
    asm volatile("ld.global.u%2 %0, [%1];"
                 : "=r"(v.x)
                 : "l"(pointer), "n"(8 * sizeof(T)));
    return static_cast<T>(v.x);
  }
}

template <typename T>
__device__ __forceinline__ void WriteGlobal(T* pointer, T v) {
  if constexpr (sizeof(T) == 16) {
    asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(pointer),
                 "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w));
  } else if constexpr (sizeof(T) == 8) {
    asm volatile("st.global.v2.u32 [%0], {%1, %2};" ::"l"(pointer), "r"(v.x),
                 "r"(v.y));
  } else {
    asm volatile("st.global.u%2 [%0], %1;" ::"l"(pointer), "r"(uint32_t{v}),
                 "n"(8 * sizeof(T)));
  }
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
