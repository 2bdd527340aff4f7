// Element types. Device code includes this header, so it is free of Abseil.

#ifndef RESTRIDE_SHAPE_DTYPE_H_
#define RESTRIDE_SHAPE_DTYPE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace restride {

enum class DType : uint8_t {
  kBool,
  kI8,
  kU8,
  kI16,
  kU16,
  kI32,
  kU32,
  kI64,
  kU64,
  kF16,
  kBF16,
  kF32,
  kF64,
  kC64,   // Two f32: real, imaginary.
  kC128,  // Two f64.
  kF8E4M3FN,
  kF8E5M2,
};

inline constexpr int kNumDTypes = static_cast<int>(DType::kF8E5M2) + 1;

// Every dtype, in the enumeration's order.
constexpr std::array<DType, kNumDTypes> AllDTypes() {
  std::array<DType, kNumDTypes> all = {};
  for (int i = 0; i < kNumDTypes; ++i) all[i] = static_cast<DType>(i);
  return all;
}

// The bytes in one element: 1, 2, 4, 8 or 16. Zero for a value that is no
// enumerator.
constexpr int SizeOf(DType dtype) {
  switch (dtype) {
    case DType::kBool:
    case DType::kI8:
    case DType::kU8:
    case DType::kF8E4M3FN:
    case DType::kF8E5M2:
      return 1;
    case DType::kI16:
    case DType::kU16:
    case DType::kF16:
    case DType::kBF16:
      return 2;
    case DType::kI32:
    case DType::kU32:
    case DType::kF32:
      return 4;
    case DType::kI64:
    case DType::kU64:
    case DType::kF64:
    case DType::kC64:
      return 8;
    case DType::kC128:
      return 16;
  }
  return 0;
}

constexpr bool IsInteger(DType dtype) {
  return dtype >= DType::kI8 && dtype <= DType::kU64;
}

constexpr bool IsComplex(DType dtype) {
  return dtype == DType::kC64 || dtype == DType::kC128;
}

constexpr std::string_view DTypeName(DType dtype) {
  constexpr std::array<std::string_view, kNumDTypes> kNames = {
      "bool", "i8",   "u8",  "i16", "u16", "i32",  "u32",      "i64",   "u64",
      "f16",  "bf16", "f32", "f64", "c64", "c128", "f8e4m3fn", "f8e5m2"};
  const auto index = static_cast<size_t>(dtype);
  return index < kNames.size() ? kNames[index] : "invalid";
}

// The inverse of DTypeName.
constexpr std::optional<DType> ParseDType(std::string_view name) {
  for (const DType dtype : AllDTypes()) {
    if (DTypeName(dtype) == name) return dtype;
  }
  return std::nullopt;
}

// Lets absl::StrCat and GoogleTest print a dtype.
template <typename Sink>
void AbslStringify(Sink& sink, DType dtype) {
  sink.Append(DTypeName(dtype));
}

}  // namespace restride

#endif  // RESTRIDE_SHAPE_DTYPE_H_
