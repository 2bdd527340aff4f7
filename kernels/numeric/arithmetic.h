// What the binary ops do to one pair of elements, for host and device code
// alike. No expression here multiplies floats and then adds, so a compiler has
// nothing to fuse, and every back end rounds at the same places.

#ifndef RESTRIDE_KERNELS_NUMERIC_ARITHMETIC_H_
#define RESTRIDE_KERNELS_NUMERIC_ARITHMETIC_H_

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "restride/kernels/numeric/element_types.h"
#include "restride/kernels/numeric/floats.h"
#include "restride/kernels/numeric/host_device.h"
#include "restride/kernels/op_kinds.h"

namespace restride::numeric {

template <BinaryOp kOp>
using OpConstant = std::integral_constant<BinaryOp, kOp>;

// Calls `visit(OpConstant<op>{})`.
template <typename Visitor>
RESTRIDE_HOST_DEVICE constexpr void VisitOp(BinaryOp op, const Visitor& visit) {
  switch (op) {
    case BinaryOp::kAdd:
      return visit(OpConstant<BinaryOp::kAdd>{});
    case BinaryOp::kSub:
      return visit(OpConstant<BinaryOp::kSub>{});
    case BinaryOp::kMul:
      return visit(OpConstant<BinaryOp::kMul>{});
    case BinaryOp::kDiv:
      return visit(OpConstant<BinaryOp::kDiv>{});
    case BinaryOp::kDivTrunc:
      return visit(OpConstant<BinaryOp::kDivTrunc>{});
    case BinaryOp::kDivFloor:
      return visit(OpConstant<BinaryOp::kDivFloor>{});
    case BinaryOp::kMinimum:
      return visit(OpConstant<BinaryOp::kMinimum>{});
    case BinaryOp::kMaximum:
      return visit(OpConstant<BinaryOp::kMaximum>{});
    case BinaryOp::kEqual:
      return visit(OpConstant<BinaryOp::kEqual>{});
    case BinaryOp::kNotEqual:
      return visit(OpConstant<BinaryOp::kNotEqual>{});
    case BinaryOp::kLess:
      return visit(OpConstant<BinaryOp::kLess>{});
    case BinaryOp::kLessEqual:
      return visit(OpConstant<BinaryOp::kLessEqual>{});
    case BinaryOp::kGreater:
      return visit(OpConstant<BinaryOp::kGreater>{});
    case BinaryOp::kGreaterEqual:
      return visit(OpConstant<BinaryOp::kGreaterEqual>{});
  }
}

// NOLINTBEGIN(google-readability-casting): it sees a cast in a substituted kOp.
template <BinaryOp kOp>
inline constexpr bool kIsComparison = IsComparison(kOp);

// Whether kOp takes elements of type T: all but true division of integers.
template <BinaryOp kOp, typename T>
inline constexpr bool kTakes = kOp != BinaryOp::kDiv || !std::is_integral_v<T>;

// Whether a second operand of zero is a data error.
template <BinaryOp kOp, typename T>
inline constexpr bool kDividesIntegers =
    std::is_integral_v<T> &&
    (kOp == BinaryOp::kDivTrunc || kOp == BinaryOp::kDivFloor);
// NOLINTEND(google-readability-casting)

template <BinaryOp kOp, typename T>
using Result = std::conditional_t<kIsComparison<kOp>, Bool, T>;

// Below this, the rounding errors in FloorDivide's long form add up to less
// than a half, so that it gives the floor of the exact quotient.
inline constexpr float kSmallQuotient = 1 << 20;

// NumPy's floor_divide, which agrees with its remainder and so is not always
// floor(a / b): 1 // 0.1 is 9, as 0.1 is a little over a tenth.
template <typename Float>
RESTRIDE_HOST_DEVICE Float FloorDivide(Float a, Float b) {
  const Float quotient = a / b;
  // Rounding cannot carry a quotient across an integer, only onto one.
  const Float below = std::floor(quotient);
  if (below != quotient && std::fabs(quotient) < kSmallQuotient) return below;
  if (b == 0) return quotient;

  const Float remainder = std::fmod(a, b);
  Float almost_whole = (a - remainder) / b;
  if (remainder != 0 && (remainder < 0) != (b < 0)) almost_whole -= 1;
  if (almost_whole == 0) return std::copysign(Float{0}, quotient);
  const Float whole = std::floor(almost_whole);
  return almost_whole - whole > Float{0.5} ? whole + 1 : whole;
}

template <BinaryOp kOp, typename T>
RESTRIDE_HOST_DEVICE bool Compare(T a, T b) {
  if constexpr (kOp == BinaryOp::kEqual) return a == b;
  if constexpr (kOp == BinaryOp::kNotEqual) return a != b;
  if constexpr (kOp == BinaryOp::kLess) return a < b;
  if constexpr (kOp == BinaryOp::kLessEqual) return a <= b;
  if constexpr (kOp == BinaryOp::kGreater) return a > b;
  if constexpr (kOp == BinaryOp::kGreaterEqual) return a >= b;
}

// a / b, for a nonzero b. No GPU has an instruction for 64 bits, and two
// estimates in f64 are far shorter than a compiler's long division.
template <typename Word>
RESTRIDE_HOST_DEVICE Word UnsignedQuotient(Word a, Word b) {
  if constexpr (sizeof(Word) < 8) {
    return a / b;
  } else {
    // Short of 1 / b by more than four roundings can make up, so no estimate is
    // too high. The first is low by under 2^15, and the second by at most 1.
    const double inverse = (1 - 0x1p-50) / static_cast<double>(b);
    auto quotient = static_cast<Word>(static_cast<double>(a) * inverse);
    quotient +=
        static_cast<Word>(static_cast<double>(a - quotient * b) * inverse);
    return a - quotient * b >= b ? quotient + 1 : quotient;
  }
}

// Wraps, and gives 0 for a zero divisor.
template <BinaryOp kOp, typename T>
RESTRIDE_HOST_DEVICE T IntegerArithmetic(T a, T b) {
  // Unsigned, and too wide to be promoted to int, which could overflow.
  using Wrapping = Unsigned<sizeof(T) == 8 ? 8 : 4>;
  // NOLINTBEGIN(bugprone-signed-char-misuse): it is meant to extend the sign.
  const auto x = static_cast<Wrapping>(a);
  const auto y = static_cast<Wrapping>(b);
  // NOLINTEND(bugprone-signed-char-misuse)
  if constexpr (kOp == BinaryOp::kAdd) return static_cast<T>(x + y);
  if constexpr (kOp == BinaryOp::kSub) return static_cast<T>(x - y);
  if constexpr (kOp == BinaryOp::kMul) return static_cast<T>(x * y);
  if constexpr (kOp == BinaryOp::kMinimum) return a < b ? a : b;
  if constexpr (kOp == BinaryOp::kMaximum) return a > b ? a : b;
  if constexpr (kDividesIntegers<kOp, T>) {
    if (b == 0) return 0;
    // Dividing magnitudes, the least value over -1 wraps rather than traps.
    const Wrapping dividend = IsNegative(a) ? 0 - x : x;
    const Wrapping divisor = IsNegative(b) ? 0 - y : y;
    const Wrapping quotient = UnsignedQuotient(dividend, divisor);
    if (IsNegative(a) == IsNegative(b)) return static_cast<T>(quotient);
    const bool down =
        kOp == BinaryOp::kDivFloor && quotient * divisor != dividend;
    return static_cast<T>(0 - quotient - (down ? 1 : 0));
  }
}

template <BinaryOp kOp, typename Float>
RESTRIDE_HOST_DEVICE Float FloatArithmetic(Float a, Float b) {
  if constexpr (kOp == BinaryOp::kAdd) return a + b;
  if constexpr (kOp == BinaryOp::kSub) return a - b;
  if constexpr (kOp == BinaryOp::kMul) return a * b;
  if constexpr (kOp == BinaryOp::kDiv) return a / b;
  if constexpr (kOp == BinaryOp::kDivTrunc) return std::trunc(a / b);
  if constexpr (kOp == BinaryOp::kDivFloor) return FloorDivide(a, b);
  if constexpr (kOp == BinaryOp::kMinimum || kOp == BinaryOp::kMaximum) {
    constexpr bool kLeast = kOp == BinaryOp::kMinimum;
    if (a == b) {
      // Equal values differ at most in the sign of a zero, and -0 is the less.
      const auto x = BitCast<Unsigned<sizeof(Float)>>(a);
      const auto y = BitCast<Unsigned<sizeof(Float)>>(b);
      return BitCast<Float>(kLeast ? x | y : x & y);
    }
    // NOLINTNEXTLINE(misc-redundant-expression): a NaN on either side wins.
    return a != a || (kLeast ? a < b : a > b) ? a : b;
  }
}

// kOp on two elements of a type that it takes. The caller looks for zero
// divisors.
template <BinaryOp kOp, typename T>
RESTRIDE_HOST_DEVICE Result<kOp, T> Apply(T a, T b) {
  static_assert(kTakes<kOp, T>);
  if constexpr (kIsNarrowFloat<T> && kIsComparison<kOp>) {
    return Apply<kOp>(Widen(a), Widen(b));
  } else if constexpr (kIsNarrowFloat<T>) {
    return Narrow<T>(Apply<kOp>(Widen(a), Widen(b)));
  } else if constexpr (kIsComparison<kOp>) {
    return Bool{static_cast<uint8_t>(Compare<kOp>(a, b))};
  } else if constexpr (std::is_integral_v<T>) {
    return IntegerArithmetic<kOp>(a, b);
  } else {
    return FloatArithmetic<kOp>(a, b);
  }
}

}  // namespace restride::numeric

#endif  // RESTRIDE_KERNELS_NUMERIC_ARITHMETIC_H_
