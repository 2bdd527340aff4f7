// The tuned CPU back end: SIMD chosen at run time, cache blocking and threads.
//
//   restride::CpuBackend cpu;
//   absl::Status status = restride::Concat(cpu, {a, b}, /*axis=*/1, out);

#ifndef RESTRIDE_CPU_BACKEND_H_
#define RESTRIDE_CPU_BACKEND_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "restride/cpu/options.h"  // IWYU pragma: export
#include "restride/kernels/host_backend.h"

namespace restride {
namespace cpu {
class Scheduler;
}  // namespace cpu

// Cheap to make: threads start with the first op that needs them. Copies share
// those threads.
class CpuBackend final : public HostBackend {
 public:
  explicit CpuBackend(CpuOptions options = {});

  // The most threads that one op uses.
  int threads() const;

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

 private:
  std::shared_ptr<const cpu::Scheduler> scheduler_;
};

}  // namespace restride

#endif  // RESTRIDE_CPU_BACKEND_H_
