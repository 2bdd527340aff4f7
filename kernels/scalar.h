// One element on the host, as Fill and Pad take it.

#ifndef RESTRIDE_KERNELS_SCALAR_H_
#define RESTRIDE_KERNELS_SCALAR_H_

#include <complex>
#include <cstring>
#include <optional>
#include <string_view>
#include <type_traits>

#include "absl/status/status.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/view.h"
#include "restride/shape/dtype.h"

namespace restride {

// Nothing converts implicitly: 1.0F fills f32, and 1.0 fills only f64.
class Scalar {
 public:
  // Zero, of whatever dtype is wanted.
  Scalar() = default;

  // NOLINTBEGIN(google-explicit-constructor)
  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
  Scalar(T value) : Scalar(DTypeOf<T>(), &value) {}
  Scalar(std::complex<float> value) : Scalar(DType::kC64, &value) {}
  Scalar(std::complex<double> value) : Scalar(DType::kC128, &value) {}
  // NOLINTEND(google-explicit-constructor)

  // The SizeOf(dtype) bytes at `element`.
  static Scalar FromBits(DType dtype, const void* element) {
    return {dtype, element};
  }

  // `value`, converted as Cast converts an f64. A complex dtype takes it as its
  // real part.
  static Scalar Converted(double value, DType dtype);

  const ElementBits& bits() const { return bits_; }

  // Refuses, in the name of `op`, to be written to another dtype.
  absl::Status CheckIs(std::string_view op, DType output) const;

 private:
  Scalar(DType dtype, const void* element) : dtype_(dtype) {
    std::memcpy(bits_.bytes, element, SizeOf(dtype));
  }

  ElementBits bits_;
  std::optional<DType> dtype_;
};

}  // namespace restride

#endif  // RESTRIDE_KERNELS_SCALAR_H_
