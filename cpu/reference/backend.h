// The oracle that the other back ends are tested against. It moves one element
// at a time, with no planning, so that it is evidently right.

#ifndef RESTRIDE_CPU_REFERENCE_BACKEND_H_
#define RESTRIDE_CPU_REFERENCE_BACKEND_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "restride/kernels/host_backend.h"

namespace restride {

class ReferenceBackend : public HostBackend {
 public:
  absl::Status Copy(const ConstView& from, const View& to,
                    Overflow overflow) const override;
  absl::Status CopyMany(absl::Span<const ConstView> from,
                        absl::Span<const View> to,
                        Overflow overflow) const override;
  absl::Status Join(absl::Span<const ConstView> pieces, JoinAxis along,
                    const View& whole, Overflow overflow) const override;
  absl::Status Split(const ConstView& whole, JoinAxis along,
                     absl::Span<const View> pieces) const override;
  absl::Status Fill(const ElementBits& value,
                    absl::Span<const View> to) const override;

  absl::Status Binary(BinaryOp op, const ConstView& a, const ConstView& b,
                      const View& out) const override;
  absl::Status Gather(const ConstView& table, const ConstView& indices,
                      const Indexing& indexing, const ElementBits& fill,
                      const View& out) const override;
  absl::Status Scatter(const ConstView& values, const ConstView& indices,
                       const Indexing& indexing, const ScatterMode& mode,
                       const View& table) const override;
  absl::StatusOr<size_t> ScatterScratchBytes(
      int64_t num_indices) const override;
};

}  // namespace restride

#endif  // RESTRIDE_CPU_REFERENCE_BACKEND_H_
