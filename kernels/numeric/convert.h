// What Cast does to one element, for host and device code alike.

#ifndef RESTRIDE_KERNELS_NUMERIC_CONVERT_H_
#define RESTRIDE_KERNELS_NUMERIC_CONVERT_H_

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "restride/kernels/numeric/element_types.h"
#include "restride/kernels/numeric/floats.h"
#include "restride/kernels/numeric/host_device.h"
#include "restride/kernels/op_kinds.h"

namespace restride::numeric {

// Rounding to odd truncates, then sets the last bit if anything was lost. The
// result stays on the same side of every tie of a format that is at least two
// bits narrower, so rounding it again equals rounding the original once.

RESTRIDE_HOST_DEVICE float RoundToOddF32(double x) {
  const auto nearest = static_cast<float>(x);
  const double back = nearest;
  auto bits = BitCast<uint32_t>(nearest);
  if (std::fabs(back) > std::fabs(x)) --bits;
  if (back != x) bits |= 1;
  return BitCast<float>(bits);
}

// An f64 holds integers exactly below 2^53, and any 64-bit integer without its
// low 11 bits.
inline constexpr int kF64Digits = 53;
inline constexpr uint64_t kBitsPastF64 = (1U << (64 - kF64Digits)) - 1;

// Exact below 2^53; past it, rounded to odd at 43 bits or more.
template <typename Integer>
RESTRIDE_HOST_DEVICE double RoundToOddF64(Integer x) {
  static_assert(sizeof(x) == 8);
  const auto bits = static_cast<uint64_t>(x);
  const uint64_t magnitude = IsNegative(x) ? 0 - bits : bits;
  if (magnitude >> kF64Digits == 0) return static_cast<double>(x);
  const uint64_t sticky = (bits & kBitsPastF64) + kBitsPastF64;
  return static_cast<double>(
      static_cast<Integer>((bits | sticky) & ~kBitsPastF64));
}

// `x` without its fraction, or the nearest end of Integer's range; 0 for NaN.
template <typename Integer, typename Float>
RESTRIDE_HOST_DEVICE Integer Saturate(Float x) {
  constexpr int kDigits = 8 * sizeof(Integer) - std::is_signed_v<Integer>;
  constexpr auto kMax = static_cast<Integer>(~uint64_t{0} >> (64 - kDigits));
  constexpr auto kMin = static_cast<Integer>(~kMax);
  // Zero and powers of two, so exact.
  constexpr auto kLow = static_cast<Float>(kMin);
  constexpr auto kHigh = static_cast<Float>(uint64_t{1} << (kDigits - 1)) * 2;
  if (x >= kHigh) return kMax;
  if (x > kLow) return static_cast<Integer>(x);
  return x <= kLow ? kMin : 0;
}

// Converts between any two real element types:
//   to Bool                whether it is nonzero, as NaN is
//   integer to integer     wraps
//   float to integer       Saturate
//   to a float             rounds once, to nearest, ties to even
template <typename To, typename From>
RESTRIDE_HOST_DEVICE To Convert(From x, Overflow overflow = Overflow::kIeee) {
  if constexpr (std::is_same_v<From, Bool>) {
    return Convert<To>(static_cast<uint8_t>(x.bits != 0), overflow);
  } else if constexpr (kIsNarrowFloat<From>) {
    return Convert<To>(Widen(x), overflow);
  } else if constexpr (std::is_same_v<To, Bool>) {
    return Bool{static_cast<uint8_t>(x != 0)};
  } else if constexpr (kIsNarrowFloat<To>) {
    if constexpr (std::is_same_v<From, float> || sizeof(From) <= 2) {
      return Narrow<To>(static_cast<float>(x), overflow);
    } else if constexpr (std::is_same_v<From, double> || sizeof(From) == 4) {
      return Narrow<To>(RoundToOddF32(static_cast<double>(x)), overflow);
    } else {
      return Narrow<To>(RoundToOddF32(RoundToOddF64(x)), overflow);
    }
  } else if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>) {
    return Saturate<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

}  // namespace restride::numeric

#endif  // RESTRIDE_KERNELS_NUMERIC_CONVERT_H_
