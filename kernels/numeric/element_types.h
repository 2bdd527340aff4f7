// The C++ type that holds an element of each real dtype.

#ifndef RESTRIDE_KERNELS_NUMERIC_ELEMENT_TYPES_H_
#define RESTRIDE_KERNELS_NUMERIC_ELEMENT_TYPES_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "restride/kernels/numeric/floats.h"
#include "restride/kernels/numeric/host_device.h"
#include "restride/shape/dtype.h"

namespace restride::numeric {

// Any nonzero byte is true. C++'s bool may hold only 0 and 1.
struct Bool {
  uint8_t bits;
};

// The unsigned integer of 1, 2, 4 or 8 bytes.
template <size_t kBytes>
using Unsigned =
    std::conditional_t<kBytes <= 2,
                       std::conditional_t<kBytes == 1, uint8_t, uint16_t>,
                       std::conditional_t<kBytes == 4, uint32_t, uint64_t>>;

// `x < 0`, without a compiler's warning when T is unsigned.
template <typename T>
RESTRIDE_HOST_DEVICE constexpr bool IsNegative(T x) {
  if constexpr (std::is_signed_v<T>) {
    return x < 0;
  } else {
    return false;
  }
}

// Calls `visit(T{})` with the element type of `dtype`, if arithmetic takes it.
template <typename Visitor>
RESTRIDE_HOST_DEVICE constexpr void VisitArithmetic(DType dtype,
                                                    const Visitor& visit) {
  switch (dtype) {
    case DType::kI8:
      return visit(int8_t{});
    case DType::kU8:
      return visit(uint8_t{});
    case DType::kI16:
      return visit(int16_t{});
    case DType::kU16:
      return visit(uint16_t{});
    case DType::kI32:
      return visit(int32_t{});
    case DType::kU32:
      return visit(uint32_t{});
    case DType::kI64:
      return visit(int64_t{});
    case DType::kU64:
      return visit(uint64_t{});
    case DType::kF16:
      return visit(F16{});
    case DType::kBF16:
      return visit(BF16{});
    case DType::kF32:
      return visit(float{});
    case DType::kF64:
      return visit(double{});
    default:
      return;
  }
}

// Calls `visit(T{})` with the element type of `dtype`, unless it is complex.
template <typename Visitor>
RESTRIDE_HOST_DEVICE constexpr void VisitReal(DType dtype,
                                              const Visitor& visit) {
  switch (dtype) {
    case DType::kBool:
      return visit(Bool{});
    case DType::kF8E4M3FN:
      return visit(F8E4M3FN{});
    case DType::kF8E5M2:
      return visit(F8E5M2{});
    default:
      return VisitArithmetic(dtype, visit);
  }
}

}  // namespace restride::numeric

#endif  // RESTRIDE_KERNELS_NUMERIC_ELEMENT_TYPES_H_
