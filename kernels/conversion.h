// How an op that moves data is asked to convert it on the way.

#ifndef RESTRIDE_KERNELS_CONVERSION_H_
#define RESTRIDE_KERNELS_CONVERSION_H_

#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/operands.h"
#include "restride/kernels/view.h"
#include "restride/shape/dtype.h"
#include "restride/shape/status.h"

namespace restride {

// Each input is converted to its output's dtype, as by Cast:
//
//   Concat(on, {f32_part, u8_part}, /*axis=*/0, bf16_whole, Converting{});
struct Converting {
  Overflow overflow = Overflow::kIeee;
};

// If empty, dtypes must be equal.
using Conversion = std::optional<Converting>;

constexpr Overflow OverflowOf(Conversion conversion) {
  return conversion.value_or(Converting{}).overflow;
}

// Refuses dtypes that differ, unless both are real and may be converted.
inline absl::Status CheckDTypes(std::string_view op, const ConstView& from,
                                Operand from_name, const ConstView& to,
                                Operand to_name, Conversion conversion) {
  if (from.dtype() == to.dtype()) return absl::OkStatus();
  if (!conversion) return CheckSameDType(op, from, from_name, to, to_name);
  if (!IsComplex(from.dtype()) && !IsComplex(to.dtype())) {
    return absl::OkStatus();
  }
  return InvalidArgument(op, ": ", from_name, " is ", from.dtype(), " and ",
                         to_name, " is ", to.dtype(),
                         ", but only real dtypes convert");
}

}  // namespace restride

#endif  // RESTRIDE_KERNELS_CONVERSION_H_
