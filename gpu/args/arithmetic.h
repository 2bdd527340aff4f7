// Address arithmetic that launch selection and the kernels share.

#ifndef RESTRIDE_GPU_ARGS_ARITHMETIC_H_
#define RESTRIDE_GPU_ARGS_ARITHMETIC_H_

#include <cstdint>

#include "restride/kernels/numeric/host_device.h"  // IWYU pragma: export

// For loops that are compiled both with and without device.h.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define RESTRIDE_UNROLL_ANYWHERE _Pragma("unroll")
#define RESTRIDE_NO_UNROLL_ANYWHERE _Pragma("unroll 1")
#else
#define RESTRIDE_UNROLL_ANYWHERE
#define RESTRIDE_NO_UNROLL_ANYWHERE
#endif

namespace restride::gpu {

// An address or a byte offset in global memory. It is unsigned, so that sums
// wrap: a walk may step outside its operand where it will touch nothing.
using Address = uint64_t;

RESTRIDE_HOST_DEVICE Address AddressOf(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

// The widest access of one thread.
inline constexpr int kChunkBytes = 16;
// The least that moves between a multiprocessor and the L2 cache.
inline constexpr int kSectorBytes = 32;

// The largest power of two, up to `most`, that divides `bits`. Or several
// addresses and strides together to find the alignment of all their sums.
constexpr int AlignmentOf(Address bits, int most = kChunkBytes) {
  bits |= most;
  return static_cast<int>(bits & (~bits + 1));
}

constexpr int64_t CeilDiv(int64_t n, int64_t divisor) {
  return n / divisor + (n % divisor != 0 ? 1 : 0);
}

constexpr int64_t RoundUp(int64_t n, int64_t multiple) {
  return CeilDiv(n, multiple) * multiple;
}

// The aligned chunks that a run may touch, if its start has this alignment.
constexpr int64_t SlotsOfRun(int64_t bytes, int alignment) {
  return bytes / kChunkBytes +
         CeilDiv(bytes % kChunkBytes + kChunkBytes - alignment, kChunkBytes);
}

// The smallest `bits` with 2^bits >= n, for a positive n.
constexpr int CeilLog2(uint64_t n) {
  return n == 1 ? 0 : 64 - __builtin_clzll(n - 1);
}

// The upper half of a product, which a device has in one instruction.
RESTRIDE_HOST_DEVICE uint32_t UpperProduct(uint32_t a, uint32_t b) {
#ifdef __CUDA_ARCH__
  return __umulhi(a, b);
#else
  return static_cast<uint32_t>(uint64_t{a} * b >> 32);
#endif
}

// Divides any number below 2^31 by one from 1 to 2^31, in three instructions.
struct Divisor {
  static constexpr Divisor By(int64_t divisor) {
    const auto value = static_cast<uint64_t>(divisor);
    const int shift = CeilLog2(value);
    const uint64_t excess = (uint64_t{1} << shift) - value;
    const uint64_t magic = excess == 0 ? 0 : (excess << 32) / value + 1;
    return {static_cast<uint32_t>(value), static_cast<uint32_t>(magic),
            static_cast<uint32_t>(shift)};
  }

  RESTRIDE_HOST_DEVICE uint32_t Quotient(uint32_t n) const {
    return (UpperProduct(n, magic) + n) >> shift;
  }

  // Takes the lowest digit off a number in mixed radix, and returns it.
  RESTRIDE_HOST_DEVICE uint32_t TakeDigit(uint32_t& n) const {
    const uint32_t quotient = Quotient(n);
    const uint32_t digit = n - quotient * value;
    n = quotient;
    return digit;
  }

  uint32_t value;
  uint32_t magic;  // 2^(32 + shift) / value, rounded up, less its top bit.
  uint32_t shift;
};

// Divides by 2 or more in one instruction, exactly while n * divisor <= 2^32.
struct SmallDivisor {
  static constexpr SmallDivisor By(int64_t divisor) {
    return {UINT32_MAX / static_cast<uint32_t>(divisor) + 1};
  }

  RESTRIDE_HOST_DEVICE uint32_t Quotient(uint32_t n) const {
    return UpperProduct(n, magic);
  }

  uint32_t magic;
};

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_ARGS_ARITHMETIC_H_
