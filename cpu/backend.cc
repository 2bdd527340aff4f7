#include "restride/cpu/backend.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "restride/cpu/elementwise.h"
#include "restride/cpu/indexing.h"
#include "restride/cpu/many.h"
#include "restride/cpu/scheduler.h"
#include "restride/kernels/plan/join.h"
#include "restride/kernels/plan/nest.h"
#include "restride/kernels/plan/plan.h"
#include "restride/shape/status.h"

namespace restride {

CpuBackend::CpuBackend(CpuOptions options)
    : scheduler_(std::make_shared<cpu::Scheduler>(std::move(options))) {}

int CpuBackend::threads() const { return scheduler_->threads(); }

absl::Status CpuBackend::Copy(const ConstView& from, const View& to,
                              Overflow overflow) const {
  if (cpu::MovesNothing(from, to)) return absl::OkStatus();
  plan::Nest<1> nest = plan::PlanCopy(from, to);
  return cpu::RunElementwise(
      nest, cpu::Operation::Convert(from.dtype(), to.dtype(), overflow),
      *scheduler_);
}

absl::Status CpuBackend::CopyMany(absl::Span<const ConstView> from,
                                  absl::Span<const View> to,
                                  Overflow overflow) const {
  return cpu::RunCopies(from, to, overflow, *scheduler_);
}

absl::Status CpuBackend::Join(absl::Span<const ConstView> pieces,
                              JoinAxis along, const View& whole,
                              Overflow overflow) const {
  if (whole.num_elements() == 0) return absl::OkStatus();
  return cpu::RunJoin(plan::PlanJoin(pieces, along, whole), overflow,
                      *scheduler_);
}

absl::Status CpuBackend::Split(const ConstView& whole, JoinAxis along,
                               absl::Span<const View> pieces) const {
  if (whole.num_elements() == 0) return absl::OkStatus();
  return cpu::RunJoin(plan::PlanSplit(whole, along, pieces), Overflow::kIeee,
                      *scheduler_);
}

absl::Status CpuBackend::Fill(const ElementBits& value,
                              absl::Span<const View> to) const {
  for (const View& view : to) {
    if (view.num_elements() == 0) continue;
    plan::Nest<1> nest = plan::PlanFill(view);
    nest.from[0] = reinterpret_cast<const std::byte*>(value.bytes);
    RESTRIDE_RETURN_IF_ERROR(cpu::RunElementwise(
        nest, cpu::Operation::Copy(SizeOf(view.dtype())), *scheduler_));
  }
  return absl::OkStatus();
}

absl::Status CpuBackend::Binary(BinaryOp op, const ConstView& a,
                                const ConstView& b, const View& out) const {
  if (out.num_elements() == 0) return absl::OkStatus();
  plan::Nest<2> nest = plan::PlanBinary(a, b, out);
  return cpu::RunElementwise(nest, cpu::Operation::Binary(op, a.dtype()),
                             *scheduler_);
}

absl::Status CpuBackend::Gather(const ConstView& table,
                                const ConstView& indices,
                                const Indexing& indexing,
                                const ElementBits& fill,
                                const View& out) const {
  if (out.num_elements() == 0) return absl::OkStatus();
  return cpu::RunGather({plan::PlanGather(table, indices, indexing.axis, out),
                         table.dtype(),
                         indices.dtype(),
                         indexing,
                         /*scatters=*/false,
                         fill,
                         {}},
                        table, out, *scheduler_);
}

absl::Status CpuBackend::Scatter(const ConstView& values,
                                 const ConstView& indices,
                                 const Indexing& indexing,
                                 const ScatterMode& mode,
                                 const View& table) const {
  if (values.num_elements() == 0) return absl::OkStatus();
  return cpu::RunScatter(
      {plan::PlanScatter(values, indices, indexing.axis, table),
       table.dtype(),
       indices.dtype(),
       indexing,
       /*scatters=*/true,
       {},
       mode},
      table, values, *scheduler_);
}

absl::StatusOr<size_t> CpuBackend::ScatterScratchBytes(
    int64_t /*num_indices*/) const {
  return 0;
}

}  // namespace restride
