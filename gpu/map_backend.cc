// GpuBackend's arithmetic and conversions.

#include "absl/status/status.h"
#include "restride/gpu/backend.h"

namespace restride {

absl::Status GpuBackend::Binary(BinaryOp, const ConstView&, const ConstView&,
                                const View&) const {
  return absl::UnimplementedError("The GPU back end has no arithmetic");
}

absl::Status GpuBackend::Convert(const ConstView&, const View&,
                                 Overflow) const {
  return absl::UnimplementedError("The GPU back end cannot convert");
}

}  // namespace restride
