// The part of device.h that is the same on real devices of either vendor. A
// vendor's prelude includes it last, having defined kMaxArgumentBytes,
// ReadGlobal() and WriteGlobal().

#ifndef RESTRIDE_GPU_HARDWARE_H_
#define RESTRIDE_GPU_HARDWARE_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "restride/gpu/kernel.h"

#define RESTRIDE_UNROLL _Pragma("unroll")
#define RESTRIDE_NO_UNROLL _Pragma("unroll 1")

namespace restride::gpu::RESTRIDE_VENDOR {

// The type that the compiler moves with one instruction of sizeof(T) bytes.
template <typename T>
using Native = std::conditional_t<
    sizeof(T) == 1, uint8_t,
    std::conditional_t<
        sizeof(T) == 2, uint16_t,
        std::conditional_t<
            sizeof(T) == 4, uint32_t,
            std::conditional_t<sizeof(T) == 8, Native8, Native16>>>>;

template <typename To, typename From>
__device__ __forceinline__ To SameBits(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "1, 2, 4, 8 or 16 bytes");
  To to;
  __builtin_memcpy(&to, &from, sizeof(To));
  return to;
}

__device__ __forceinline__ char* SharedMemory() {
  extern __shared__ Native16 shared_memory[];
  return reinterpret_cast<char*>(shared_memory);
}

template <typename T>
__device__ __forceinline__ T LoadGlobal(const void* address) {
  const Native<T> value = ReadGlobal(static_cast<const Native<T>*>(address));
  return SameBits<T>(value);
}

template <typename T>
__device__ __forceinline__ void StoreGlobal(void* address, T value) {
  WriteGlobal(static_cast<Native<T>*>(address), SameBits<Native<T>>(value));
}

template <typename T>
__device__ __forceinline__ T LoadShared(const void* address) {
  const Native<T> value = *static_cast<const Native<T>*>(address);
  return SameBits<T>(value);
}

template <typename T>
__device__ __forceinline__ void StoreShared(void* address, T value) {
  *static_cast<Native<T>*>(address) = SameBits<Native<T>>(value);
}

__device__ __forceinline__ uint32_t MulHi(uint32_t a, uint32_t b) {
  return __umulhi(a, b);
}

__device__ __forceinline__ uint64_t MulHi(uint64_t a, uint64_t b) {
  return __umul64hi(a, b);
}

__device__ __forceinline__ bool SyncThreadsOr(bool flag) {
  return __syncthreads_or(flag) != 0;
}

__device__ __forceinline__ void FenceSystem() { __threadfence_system(); }

template <typename Args>
constexpr size_t ArgumentBytes(void (*)(Args)) {
  // hipcc compiles oversized arguments without a word.
  static_assert(sizeof(Args) <= kMaxArgumentBytes, "use RESTRIDE_LARGE_KERNEL");
  return sizeof(Args);
}

template <auto kFunction>
Kernel MakeKernel(const char* name) {
  return {name, reinterpret_cast<const void*>(kFunction),
          ArgumentBytes(kFunction)};
}

}  // namespace restride::gpu::RESTRIDE_VENDOR

#endif  // RESTRIDE_GPU_HARDWARE_H_
