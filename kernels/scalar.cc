#include "restride/kernels/scalar.h"

#include "restride/kernels/numeric/convert.h"
#include "restride/kernels/numeric/element_types.h"
#include "restride/shape/status.h"

namespace restride {

Scalar Scalar::Converted(double value, DType dtype) {
  const DType real = dtype == DType::kC64    ? DType::kF32
                     : dtype == DType::kC128 ? DType::kF64
                                             : dtype;
  Scalar scalar;
  scalar.dtype_ = dtype;
  numeric::VisitReal(real, [&](auto type) {
    const auto element = numeric::Convert<decltype(type)>(value);
    std::memcpy(scalar.bits_.bytes, &element, sizeof(element));
  });
  return scalar;
}

absl::Status Scalar::CheckIs(std::string_view op, DType output) const {
  if (dtype_.value_or(output) == output) return absl::OkStatus();
  return InvalidArgument(op, ": the value is ", *dtype_, ", but the output is ",
                         output, "; Scalar::Converted converts");
}

}  // namespace restride
