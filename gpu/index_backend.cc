// GpuBackend's gather and scatter.

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "restride/gpu/backend.h"

namespace restride {

absl::Status GpuBackend::Gather(const ConstView&, const ConstView&,
                                const Indexing&, const ElementBits&,
                                const View&) const {
  return absl::UnimplementedError("The GPU back end has no Gather");
}

absl::Status GpuBackend::Scatter(const ConstView&, const ConstView&,
                                 const Indexing&, const ScatterMode&,
                                 const View&) const {
  return absl::UnimplementedError("The GPU back end has no Scatter");
}

absl::StatusOr<size_t> GpuBackend::ScatterScratchBytes(int64_t) const {
  return absl::UnimplementedError("The GPU back end has no Scatter");
}

}  // namespace restride
