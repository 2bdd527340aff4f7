// GpuBackend's gather and scatter.

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/index.h"
#include "restride/gpu/backend.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/runtime.h"
#include "restride/gpu/select/index.h"
#include "restride/gpu/select/index_job.h"
#include "restride/gpu/select/index_tiles.h"
#include "restride/gpu/select/tiles.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/plan/plan.h"
#include "restride/kernels/view.h"
#include "restride/shape/status.h"

namespace restride {
namespace gpu {
namespace {

// The scratch holds, each at this alignment: keys, values, sorted keys, sorted
// values, and what the sort wants for itself.
constexpr int64_t kScratchAlignment = 256;
constexpr int kScratchArrays = 4;

int64_t ArrayBytes(int64_t count) {
  return RoundUp(count * int64_t{sizeof(uint64_t)}, kScratchAlignment);
}

PairSort SortInScratch(absl::Span<std::byte> scratch, int64_t count,
                       int64_t extent) {
  const size_t padding = -AddressOf(scratch.data()) % kScratchAlignment;
  const auto array = [&](int i) {
    return reinterpret_cast<uint64_t*>(scratch.data() + padding +
                                       i * ArrayBytes(count));
  };
  // The key of a bad index is the extent.
  return {array(0),
          array(1),
          array(2),
          array(3),
          count,
          CeilLog2(static_cast<uint64_t>(extent) + 1),
          array(kScratchArrays),
          scratch.size() - padding - kScratchArrays * ArrayBytes(count)};
}

IndexRule RuleOf(const Runtime& runtime, const ConstView& indices,
                 const Indexing& indexing, int64_t extent, DataError error) {
  IndexRule rule = {};
  rule.extent = extent;
  rule.record = runtime.error_record();
  rule.error = error;
  rule.bad_index = indexing.bad_index;
  rule.wrap_negative = indexing.wrap_negative;
  rule.bytes = indices.element_bytes();
  rule.aligned = AddressOf(indices.data()) % rule.bytes == 0;
  return rule;
}

absl::Status Queue(IndexJob job, const GpuBackend& on, std::string* notes) {
  if (notes != nullptr) {
    absl::StrAppend(notes, plan::ToString(job.loops), " of ",
                    job.args.row_bytes,
                    "-byte rows: ", NameOf(job.kernel.family), ", since ",
                    job.reason, "\n");
    if (job.tiles != nullptr) {
      absl::StrAppend(notes, "  ", ToString(job.tiles->front()), "\n");
    }
  }
  const Limits& limits = on.runtime()->limits();
  const auto run = [&](const Launch& launch) {
    return on.runtime()->Run(launch, on.stream());
  };
  return job.tiles != nullptr ? LaunchIndexTiles(job, limits, run)
                              : LaunchIndexJob(job, limits, run);
}

}  // namespace
}  // namespace gpu

absl::Status GpuBackend::Gather(const ConstView& table,
                                const ConstView& indices,
                                const Indexing& indexing,
                                const ElementBits& fill,
                                const View& out) const {
  RESTRIDE_RETURN_IF_ERROR(Begin());
  if (out.num_elements() == 0) return absl::OkStatus();
  const gpu::IndexOp op = {
      plan::PlanGather(table, indices, indexing.axis, out),
      gpu::RuleOf(*runtime_, indices, indexing, table.shape()[indexing.axis],
                  gpu::DataError::kGatherIndex),
      &table,
      &out,
      /*scatters=*/false,
      &runtime_->limits(),
      &tuning_,
      plans_.get()};
  return gpu::Queue(SelectMove(op, fill), *this, notes_);
}

absl::Status GpuBackend::Scatter(const ConstView& values,
                                 const ConstView& indices,
                                 const Indexing& indexing,
                                 const ScatterMode& mode,
                                 const View& table) const {
  RESTRIDE_RETURN_IF_ERROR(Begin());
  if (values.num_elements() == 0) return absl::OkStatus();
  const int64_t extent = table.shape()[indexing.axis];
  const gpu::IndexOp op = {
      plan::PlanScatter(values, indices, indexing.axis, table),
      gpu::RuleOf(*runtime_, indices, indexing, extent,
                  gpu::DataError::kScatterIndex),
      &values,
      &table,
      /*scatters=*/true,
      &runtime_->limits(),
      &tuning_,
      plans_.get()};
  if (mode.distinct || extent == 0) {
    return gpu::Queue(mode.add ? SelectAdd(op) : SelectMove(op, {}), *this,
                      notes_);
  }

  const gpu::PairSort sort =
      gpu::SortInScratch(mode.scratch, indices.num_elements(), extent);
  RESTRIDE_RETURN_IF_ERROR(
      gpu::Queue(SelectKeys(op, sort, mode.add), *this, notes_));
  RESTRIDE_RETURN_IF_ERROR(runtime_->Sort(sort, stream_));
  if (mode.add) return gpu::Queue(SelectSortedAdd(op, sort), *this, notes_);
  RESTRIDE_RETURN_IF_ERROR(gpu::Queue(SelectWinners(op, sort), *this, notes_));
  return gpu::Queue(SelectMoveOfWinners(op, sort), *this, notes_);
}

absl::StatusOr<size_t> GpuBackend::ScatterScratchBytes(
    int64_t num_indices) const {
  // Far more than any device holds, and far too few for a size to overflow.
  if (num_indices > int64_t{1} << 48) {
    return InvalidArgument("Scatter: ", num_indices,
                           " indices are too many to sort");
  }
  RESTRIDE_ASSIGN_OR_RETURN(const size_t for_sort,
                            runtime_->SortScratchBytes(num_indices));
  return gpu::kScratchAlignment - 1 +
         gpu::kScratchArrays * gpu::ArrayBytes(num_indices) + for_sort;
}

}  // namespace restride
