// device.h for hipcc, which documents everything here.

#ifndef RESTRIDE_GPU_HIP_PRELUDE_H_
#define RESTRIDE_GPU_HIP_PRELUDE_H_

#include <hip/hip_runtime.h>

#include <cstddef>
#include <cstdint>

#include "restride/gpu/kernel.h"

#define RESTRIDE_VENDOR on_hip
#define RESTRIDE_ARGS(...) const __VA_ARGS__
#define RESTRIDE_HAS_LARGE_ARGUMENTS 0

namespace restride::gpu::on_hip {

inline constexpr size_t kMaxArgumentBytes = kPortableArgumentBytes;

// HIP's uint2 and uint4 are classes, which cannot be given an address space.
using Native8 = uint32_t __attribute__((ext_vector_type(2)));
using Native16 = uint32_t __attribute__((ext_vector_type(4)));

// Once a pointer into the parameter passes through a loop or a choice, the
// compiler gives each thread a copy of it in scratch memory. The only parameter
// starts the kernel's argument segment, so it can be read from there.
template <typename Args>
__device__ __forceinline__ const Args& InPlace(const Args& /*args*/) {
  return *(const Args*)__builtin_amdgcn_kernarg_segment_ptr();
}

// Kernels compute addresses as integers, which would otherwise get flat
// accesses. No named cast changes the address space.
template <typename T>
__device__ __forceinline__ T ReadGlobal(const T* pointer) {
  return *(const __attribute__((address_space(1))) T*)pointer;
}

template <typename T>
__device__ __forceinline__ void WriteGlobal(T* pointer, T value) {
  *(__attribute__((address_space(1))) T*)pointer = value;
}

// HIP's __byte_perm indexes an array in memory. The instruction does the same
// job, but takes a byte of selector for each byte of result.
__device__ __forceinline__ uint32_t BytePermute(uint32_t low, uint32_t high,
                                                uint32_t selector) {
  const uint32_t pairs = (selector & 0x77) | ((selector & 0x7700) << 8);
  return __builtin_amdgcn_perm(high, low, (pairs | (pairs << 4)) & 0x07070707);
}

__device__ __forceinline__ uint32_t FunnelShiftRight(uint32_t low,
                                                     uint32_t high,
                                                     uint32_t bits) {
  return __builtin_amdgcn_alignbit(high, low, bits);
}

}  // namespace restride::gpu::on_hip

#include "restride/gpu/hardware.h"

#endif  // RESTRIDE_GPU_HIP_PRELUDE_H_
