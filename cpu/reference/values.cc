#include "restride/cpu/reference/backend.h"

namespace restride {

absl::Status ReferenceBackend::Binary(BinaryOp, const ConstView&,
                                      const ConstView&, const View&) const {
  return absl::UnimplementedError("the reference has no arithmetic");
}

absl::Status ReferenceBackend::Gather(const ConstView&, const ConstView&,
                                      const Indexing&, const ElementBits&,
                                      const View&) const {
  return absl::UnimplementedError("the reference has no gather");
}

absl::Status ReferenceBackend::Scatter(const ConstView&, const ConstView&,
                                       const Indexing&, const ScatterMode&,
                                       const View&) const {
  return absl::UnimplementedError("the reference has no scatter");
}

absl::StatusOr<size_t> ReferenceBackend::ScatterScratchBytes(int64_t) const {
  return 0;
}

}  // namespace restride
