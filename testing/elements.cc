#include "restride/testing/elements.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <random>
#include <string>

#include "absl/strings/str_format.h"
#include "absl/types/span.h"
#include "restride/cpu/reference/elements.h"
#include "restride/kernels/op_kinds.h"
#include "restride/shape/dtype.h"

namespace restride::test {
namespace {

using reference::ReadElement;
using reference::WriteElement;

// Elements are little-endian, like every device that the library runs on.
void StoreLowBits(uint64_t bits, DType dtype, std::byte* to) {
  std::memcpy(to, &bits, SizeOf(dtype));
}

uint64_t LoadLowBits(DType dtype, const std::byte* from) {
  uint64_t bits = 0;
  std::memcpy(&bits, from, SizeOf(dtype));
  return bits;
}

std::byte* Grow(Bytes& elements, DType dtype) {
  elements.resize(elements.size() + SizeOf(dtype));
  return &elements[elements.size() - SizeOf(dtype)];
}

Bytes EdgeValues(DType dtype) {
  constexpr long double kInfinity = std::numeric_limits<double>::infinity();
  Bytes edges;
  for (const long double value :
       {0.0L,    0.1L,    0.5L,    1.0L,     2.0L,        3.0L,     6.0L,
        7.0L,    448.0L,  464.0L,  57344.0L, 61440.0L,    65504.0L, 65520.0L,
        0x1p31L, 0x1p32L, 0x1p63L, 0x1p64L,  0x1.FFp127L, kInfinity}) {
    WriteElement(value, dtype, Overflow::kIeee, Grow(edges, dtype));
    WriteElement(-value, dtype, Overflow::kIeee, Grow(edges, dtype));
  }
  // The neighbours of zero and infinity: for a float, the least subnormal, the
  // greatest finite value and NaNs, signalling and quiet.
  for (const long double value : {0.0L, kInfinity, -kInfinity}) {
    for (const int step : {-1, 1}) {
      std::byte* element = Grow(edges, dtype);
      WriteElement(value, dtype, Overflow::kIeee, element);
      StoreLowBits(LoadLowBits(dtype, element) + step, dtype, element);
    }
  }
  return edges;
}

}  // namespace

void DrawElement(DType dtype, std::mt19937_64& random, std::byte* to) {
  if (random() % 8 == 0) return StoreLowBits(random(), dtype, to);
  // A number of few digits is a tie, or exact, in some narrower format.
  constexpr int kDigits[] = {1, 2, 3, 4, 5, 8, 9, 11, 12, 24, 25, 53, 54, 64};
  const int digits = kDigits[random() % std::size(kDigits)];
  const uint64_t mantissa = (random() | uint64_t{1} << 63) >> (64 - digits);
  constexpr int kExponents[][2] = {{0, 8}, {0, 66}, {-27, 18}, {-152, 130}};
  const auto [least, greatest] = kExponents[random() % std::size(kExponents)];
  const int exponent = least + static_cast<int>(random() % (greatest - least));
  const long double magnitude =
      std::ldexp(static_cast<long double>(mantissa), exponent - digits + 1);
  WriteElement(random() % 3 == 0 ? -magnitude : magnitude, dtype,
               Overflow::kIeee, to);
  // Then it, or one of its two neighbours.
  constexpr int kSteps[] = {-1, 0, 0, 1};
  StoreLowBits(LoadLowBits(dtype, to) + kSteps[random() % 4], dtype, to);
}

Bytes DrawElements(DType dtype, size_t count, std::mt19937_64& random) {
  Bytes elements(count * SizeOf(dtype));
  for (size_t at = 0; at < elements.size(); at += SizeOf(dtype)) {
    DrawElement(dtype, random, &elements[at]);
  }
  return elements;
}

Bytes CastSources(DType dtype) {
  if (SizeOf(dtype) > 2) return OperandPairs(dtype).a;
  Bytes all;
  for (uint64_t bits = 0; bits >> 8 * SizeOf(dtype) == 0; ++bits) {
    StoreLowBits(bits, dtype, Grow(all, dtype));
  }
  return all;
}

Operands OperandPairs(DType dtype) {
  const size_t width = SizeOf(dtype);
  const Bytes values = width == 1 ? CastSources(dtype) : EdgeValues(dtype);
  const size_t drawn = width == 1 ? 0 : 8191;
  std::mt19937_64 random(static_cast<int>(dtype));
  Operands pairs = {DrawElements(dtype, drawn, random),
                    DrawElements(dtype, drawn, random)};
  for (size_t i = 0; i < values.size(); i += width) {
    for (size_t j = 0; j < values.size(); j += width) {
      std::memcpy(Grow(pairs.a, dtype), &values[i], width);
      std::memcpy(Grow(pairs.b, dtype), &values[j], width);
    }
  }
  return pairs;
}

bool SameResult(DType dtype, const std::byte* a, const std::byte* b) {
  if (std::memcmp(a, b, SizeOf(dtype)) == 0) return true;
  return !IsComplex(dtype) && std::isnan(ReadElement(dtype, a)) &&
         std::isnan(ReadElement(dtype, b));
}

std::string FirstDifference(DType dtype, absl::Span<const std::byte> actual,
                            absl::Span<const std::byte> expected) {
  if (actual.size() != expected.size()) return "the sizes differ";
  if (actual.empty() ||
      std::memcmp(actual.data(), expected.data(), actual.size()) == 0) {
    return "";
  }
  for (size_t at = 0; at < actual.size(); at += SizeOf(dtype)) {
    if (SameResult(dtype, &actual[at], &expected[at])) continue;
    return absl::StrFormat("%s element %d is %#x, not %#x", DTypeName(dtype),
                           at / SizeOf(dtype), LoadLowBits(dtype, &actual[at]),
                           LoadLowBits(dtype, &expected[at]));
  }
  return "";
}

}  // namespace restride::test
