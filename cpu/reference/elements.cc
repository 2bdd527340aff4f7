#include "restride/cpu/reference/elements.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#include "absl/numeric/int128.h"
#include "restride/kernels/op_kinds.h"
#include "restride/shape/dtype.h"

namespace restride::reference {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64,
              "a long double must hold every 64-bit integer");

template <typename T>
T Load(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

template <typename T>
void Store(T value, std::byte* to) {
  std::memcpy(to, &value, sizeof(T));
}

uint64_t LoadBits(DType dtype, const std::byte* from) {
  if (SizeOf(dtype) == 1) return Load<uint8_t>(from);
  if (SizeOf(dtype) == 2) return Load<uint16_t>(from);
  if (SizeOf(dtype) == 4) return Load<uint32_t>(from);
  return Load<uint64_t>(from);
}

// Keeps the low bits, which is how an integer wraps.
void StoreBits(uint64_t bits, DType dtype, std::byte* to) {
  if (SizeOf(dtype) == 1) Store(static_cast<uint8_t>(bits), to);
  if (SizeOf(dtype) == 2) Store(static_cast<uint16_t>(bits), to);
  if (SizeOf(dtype) == 4) Store(static_cast<uint32_t>(bits), to);
  if (SizeOf(dtype) == 8) Store(bits, to);
}

bool IsSigned(DType dtype) {
  return dtype == DType::kI8 || dtype == DType::kI16 || dtype == DType::kI32 ||
         dtype == DType::kI64;
}

// How many values an integer dtype has, and the greatest of them.
absl::int128 Count(DType dtype) { return absl::int128(1) << 8 * SizeOf(dtype); }
absl::int128 Greatest(DType dtype) {
  return (IsSigned(dtype) ? Count(dtype) / 2 : Count(dtype)) - 1;
}

absl::int128 ReadInteger(DType dtype, const std::byte* from) {
  const absl::int128 bits = LoadBits(dtype, from);
  return bits > Greatest(dtype) ? bits - Count(dtype) : bits;
}

void WriteInteger(absl::int128 value, DType dtype, std::byte* to) {
  StoreBits(absl::Int128Low64(value), dtype, to);
}

// A float of 8 or 16 bits. A code is its bits without the sign.
struct Format {
  int mantissa_bits;
  int least_exponent;  // Of a normal number.
  int greatest_finite_code;
  bool has_infinity;  // If so, it is the next code. Any code above is NaN.
};

Format FormatOf(DType dtype) {
  if (dtype == DType::kF16) return {10, -14, 0x7BFF, true};
  if (dtype == DType::kBF16) return {7, -126, 0x7F7F, true};
  if (dtype == DType::kF8E5M2) return {2, -14, 0x7B, true};
  return {3, -6, 0x7E, false};
}

int SignBit(DType dtype) { return SizeOf(dtype) == 1 ? 0x80 : 0x8000; }

double Decode(DType dtype, int bits) {
  const Format format = FormatOf(dtype);
  const int code = bits & (SignBit(dtype) - 1);
  const double sign = bits == code ? 1 : -1;
  if (code > format.greatest_finite_code) {
    return format.has_infinity && code == format.greatest_finite_code + 1
               ? sign * std::numeric_limits<double>::infinity()
               : std::numeric_limits<double>::quiet_NaN();
  }
  // Subnormal numbers have the steps of the first normal binade.
  const int binade = std::max(0, (code >> format.mantissa_bits) - 1);
  const int steps = code - (binade << format.mantissa_bits);
  return sign * std::ldexp(steps, binade + format.least_exponent -
                                      format.mantissa_bits);
}

int Encode(long double value, DType dtype, Overflow overflow) {
  const Format format = FormatOf(dtype);
  if (std::isnan(value)) return SignBit(dtype) - 1;
  const bool saturate = SizeOf(dtype) == 1 && overflow == Overflow::kSaturate;
  int code = format.greatest_finite_code + (saturate ? 0 : 1);
  const long double magnitude = std::fabs(value);
  if (magnitude < std::numeric_limits<float>::max()) {
    const int exponent =
        magnitude == 0 ? format.least_exponent
                       : std::max(std::ilogb(magnitude), format.least_exponent);
    // The only rounding: to a whole number of this binade's steps.
    const auto steps = static_cast<int>(std::lrint(
        magnitude * std::ldexp(1.0, format.mantissa_bits - exponent)));
    const int binade = exponent - format.least_exponent;
    code = std::min(code, (binade << format.mantissa_bits) + steps);
  }
  return std::signbit(value) ? SignBit(dtype) + code : code;
}

bool Compare(BinaryOp op, long double a, long double b) {
  if (op == BinaryOp::kEqual) return a == b;
  if (op == BinaryOp::kNotEqual) return a != b;
  if (op == BinaryOp::kLess) return a < b;
  if (op == BinaryOp::kLessEqual) return a <= b;
  if (op == BinaryOp::kGreater) return a > b;
  return a >= b;
}

// Exact, but that a product keeps only its low 64 bits.
absl::int128 IntegerResult(BinaryOp op, absl::int128 a, absl::int128 b) {
  if (op == BinaryOp::kAdd) return a + b;
  if (op == BinaryOp::kSub) return a - b;
  if (op == BinaryOp::kMul) return absl::Int128Low64(a) * absl::Int128Low64(b);
  if (op == BinaryOp::kMinimum) return std::min(a, b);
  if (op == BinaryOp::kMaximum) return std::max(a, b);
  if (op == BinaryOp::kDivTrunc) return a / b;
  const absl::int128 remainder_with_sign_of_b = (a % b + b) % b;
  return (a - remainder_with_sign_of_b) / b;
}

// NumPy's and Python's: take away the exact remainder, divide, and snap what
// should be a whole number to the nearest one, a half going down.
template <typename Float>
Float FloorQuotient(Float a, Float b) {
  if (b == 0) return a / b;
  const Float remainder = std::fmod(a, b);
  const bool signs_differ =
      (remainder < 0 && b > 0) || (remainder > 0 && b < 0);
  const Float quotient = (a - remainder) / b - (signs_differ ? 1 : 0);
  if (quotient == 0) return std::copysign(quotient, a / b);
  return quotient - std::floor(quotient) > 0.5 ? std::ceil(quotient)
                                               : std::floor(quotient);
}

template <typename Float>
Float FloatResult(BinaryOp op, Float a, Float b) {
  if (op == BinaryOp::kAdd) return a + b;
  if (op == BinaryOp::kSub) return a - b;
  if (op == BinaryOp::kMul) return a * b;
  if (op == BinaryOp::kDiv) return a / b;
  if (op == BinaryOp::kDivTrunc) return std::trunc(a / b);
  if (op == BinaryOp::kDivFloor) return FloorQuotient(a, b);
  if (std::isnan(a) || std::isnan(b)) {
    return std::numeric_limits<Float>::quiet_NaN();
  }
  const bool a_is_less = a < b || (a == b && std::signbit(a));
  return a_is_less == (op == BinaryOp::kMinimum) ? a : b;
}

}  // namespace

long double ReadElement(DType dtype, const std::byte* from) {
  if (dtype == DType::kBool) return Load<uint8_t>(from) != 0 ? 1 : 0;
  if (dtype == DType::kF32) return Load<float>(from);
  if (dtype == DType::kF64) return Load<double>(from);
  if (IsSigned(dtype)) return static_cast<int64_t>(ReadInteger(dtype, from));
  if (IsInteger(dtype)) return LoadBits(dtype, from);
  return Decode(dtype, static_cast<int>(LoadBits(dtype, from)));
}

void WriteElement(long double value, DType dtype, Overflow overflow,
                  std::byte* to) {
  if (dtype == DType::kBool) {
    Store<uint8_t>(value != 0 ? 1 : 0, to);
  } else if (dtype == DType::kF32) {
    Store(static_cast<float>(value), to);
  } else if (dtype == DType::kF64) {
    Store(static_cast<double>(value), to);
  } else if (!IsInteger(dtype)) {
    StoreBits(Encode(value, dtype, overflow), dtype, to);
  } else if (std::isnan(value)) {
    StoreBits(0, dtype, to);
  } else {
    const long double greatest = absl::Int128Low64(Greatest(dtype));
    const long double least = IsSigned(dtype) ? -greatest - 1 : 0;
    WriteInteger(absl::int128(std::clamp(value, least, greatest)), dtype, to);
  }
}

void ConvertElement(DType from_dtype, const std::byte* from, DType to_dtype,
                    Overflow overflow, std::byte* to) {
  if (from_dtype == to_dtype) {
    std::memmove(to, from, SizeOf(to_dtype));
  } else if (IsInteger(from_dtype) && IsInteger(to_dtype)) {
    WriteInteger(ReadInteger(from_dtype, from), to_dtype, to);
  } else {
    WriteElement(ReadElement(from_dtype, from), to_dtype, overflow, to);
  }
}

bool ApplyToElements(BinaryOp op, DType dtype, const std::byte* a,
                     const std::byte* b, std::byte* out) {
  const long double x = ReadElement(dtype, a);
  const long double y = ReadElement(dtype, b);
  if (IsComparison(op)) {
    Store<uint8_t>(Compare(op, x, y) ? 1 : 0, out);
  } else if (dtype == DType::kF64) {
    Store(FloatResult<double>(op, x, y), out);
  } else if (!IsInteger(dtype)) {
    WriteElement(FloatResult<float>(op, x, y), dtype, Overflow::kIeee, out);
  } else if (y == 0 &&
             (op == BinaryOp::kDivTrunc || op == BinaryOp::kDivFloor)) {
    StoreBits(0, dtype, out);
    return false;
  } else {
    WriteInteger(
        IntegerResult(op, ReadInteger(dtype, a), ReadInteger(dtype, b)), dtype,
        out);
  }
  return true;
}

}  // namespace restride::reference
