// The floating-point formats that C++17 lacks, and their conversions to and
// from f32, for host and device code alike.

#ifndef RESTRIDE_KERNELS_NUMERIC_FLOATS_H_
#define RESTRIDE_KERNELS_NUMERIC_FLOATS_H_

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "restride/kernels/numeric/host_device.h"
#include "restride/kernels/op_kinds.h"

namespace restride::numeric {

template <typename To, typename From>
RESTRIDE_HOST_DEVICE To BitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
#if defined(__HIP_DEVICE_COMPILE__)
  __builtin_memcpy(&to, &from, sizeof(to));
#else
  std::memcpy(&to, &from, sizeof(to));
#endif
  return to;
}

// The layout of an f32.
inline constexpr int kF32MantissaBits = 23;
inline constexpr int kF32Bias = 127;
inline constexpr uint32_t kF32Sign = 0x80000000;
inline constexpr uint32_t kF32Infinity = 0x7F800000;
inline constexpr uint32_t kF32NaN = 0x7FC00000;

// A float narrower than f32: a sign, a biased exponent and a mantissa. A "code"
// is the encoding of a magnitude; codes sort as their values do.
template <typename Storage, int kMantissa, bool kInfinite>
struct NarrowFloat {
  using Bits = Storage;
  static constexpr int kMantissaBits = kMantissa;
  static constexpr bool kHasInfinity = kInfinite;
  static constexpr int kCodeBits = 8 * sizeof(Bits) - 1;
  static constexpr int kBias = (1 << (kCodeBits - kMantissaBits - 1)) - 1;

  static constexpr uint32_t kNaNCode = (1U << kCodeBits) - 1;
  static constexpr uint32_t kFirstNormalCode = 1U << kMantissaBits;
  // The code after the largest finite one: infinity, or else NaN.
  static constexpr uint32_t kOverflowCode =
      kHasInfinity ? kNaNCode + 1 - kFirstNormalCode : kNaNCode;

  // A normal code becomes f32 bits as (code << kDroppedBits) + kRebias.
  static constexpr int kDroppedBits = kF32MantissaBits - kMantissaBits;
  static constexpr uint32_t kRebias = uint32_t{kF32Bias - kBias}
                                      << kF32MantissaBits;
  // The f32 bits of the smallest normal value.
  static constexpr uint32_t kFirstNormal = kRebias + (1U << kF32MantissaBits);
  // The f32 bits of the power of two at which neighbouring f32 values lie one
  // subnormal step apart. Adding it to a subnormal value rounds that value and
  // leaves its code in the low bits of the sum.
  static constexpr uint32_t kSubnormalAnchor =
      kFirstNormal + (uint32_t{kDroppedBits} << kF32MantissaBits);

  Bits bits;
};

using F16 = NarrowFloat<uint16_t, 10, true>;
using BF16 = NarrowFloat<uint16_t, 7, true>;
using F8E4M3FN = NarrowFloat<uint8_t, 3, false>;
using F8E5M2 = NarrowFloat<uint8_t, 2, true>;

template <typename T>
inline constexpr bool kIsNarrowFloat = false;
template <typename Storage, int kMantissa, bool kInfinite>
inline constexpr bool
    kIsNarrowFloat<NarrowFloat<Storage, kMantissa, kInfinite>> = true;

// The largest code that rounding to T may give for a number. Only fp8
// saturates.
template <typename T>
RESTRIDE_HOST_DEVICE constexpr uint32_t CodeLimit(Overflow overflow) {
  const bool saturate = sizeof(T) == 1 && overflow == Overflow::kSaturate;
  return saturate ? T::kOverflowCode - 1 : T::kOverflowCode;
}

// The value of `x`, exactly.
template <typename T>
RESTRIDE_HOST_DEVICE float Widen(T x) {
  if constexpr (std::is_same_v<T, BF16>) {
    return BitCast<float>(uint32_t{x.bits} << T::kDroppedBits);
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  } else if constexpr (std::is_same_v<T, F8E5M2>) {
    return Widen(F16{static_cast<uint16_t>(x.bits << 8)});
  } else if constexpr (std::is_same_v<T, F16>) {
    float wide;
#if defined(__CUDA_ARCH__)
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
#else
    asm("v_cvt_f32_f16 %0, %1" : "=v"(wide) : "v"(uint32_t{x.bits}));
#endif
    return wide;
#endif
  } else {
    const uint32_t code = x.bits & T::kNaNCode;
    uint32_t magnitude = (code << T::kDroppedBits) + T::kRebias;
    if (code < T::kFirstNormalCode) {
      magnitude = BitCast<uint32_t>(BitCast<float>(T::kSubnormalAnchor + code) -
                                    BitCast<float>(T::kSubnormalAnchor));
    }
    if (code >= T::kOverflowCode) {
      const bool infinite = T::kHasInfinity && code == T::kOverflowCode;
      magnitude = infinite ? kF32Infinity : kF32NaN;
    }
    const uint32_t sign = uint32_t{x.bits} >> T::kCodeBits << 31;
    return BitCast<float>(sign | magnitude);
  }
}

// `x` rounded to the nearest T, ties to even.
template <typename T>
RESTRIDE_HOST_DEVICE T Narrow(float x, Overflow overflow = Overflow::kIeee) {
#if defined(__CUDA_ARCH__)
  uint16_t rounded;
  if constexpr (std::is_same_v<T, F16>) {
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(rounded) : "f"(x));
    return T{rounded};
  } else if constexpr (std::is_same_v<T, BF16> && __CUDA_ARCH__ >= 800) {
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(rounded) : "f"(x));
    return T{rounded};
  }
#elif defined(__HIP_DEVICE_COMPILE__)
  // Assembly, because the compiler would shrink a widen-divide-narrow sequence
  // written with _Float16 to its approximate half-precision division.
  if constexpr (std::is_same_v<T, F16>) {
    uint32_t rounded;
    asm("v_cvt_f16_f32 %0, %1" : "=v"(rounded) : "v"(x));
    return T{static_cast<uint16_t>(rounded)};
  }
#endif
  const auto bits = BitCast<uint32_t>(x);
  const uint32_t magnitude = bits & ~kF32Sign;
  // Just under half a step, and one more from an odd code, carries exactly when
  // the value rounds up.
  const uint32_t bias =
      (1U << (T::kDroppedBits - 1)) - 1 + ((magnitude >> T::kDroppedBits) & 1);
  uint32_t code = (magnitude - T::kRebias + bias) >> T::kDroppedBits;
  // With f32's own exponent range, that also holds for subnormal values.
  if (T::kRebias != 0 && magnitude < T::kFirstNormal) {
    code = BitCast<uint32_t>(BitCast<float>(magnitude) +
                             BitCast<float>(T::kSubnormalAnchor)) -
           T::kSubnormalAnchor;
  }
  const uint32_t limit = CodeLimit<T>(overflow);
  if (code > limit) code = limit;
  if (magnitude > kF32Infinity) code = T::kNaNCode;
  return T{static_cast<typename T::Bits>((bits >> 31 << T::kCodeBits) | code)};
}

}  // namespace restride::numeric

#endif  // RESTRIDE_KERNELS_NUMERIC_FLOATS_H_
