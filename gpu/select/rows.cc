#include "restride/gpu/select/rows.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/rows.h"
#include "restride/gpu/args/variants.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/select/batch.h"
#include "restride/gpu/tuning.h"
#include "restride/kernels/plan/nest.h"

namespace restride::gpu {
namespace {

// The bytes of the source that one block reads side by side, as it takes rows
// in the destination's order; and those that lie side by side at all.
struct SourceRuns {
  int64_t in_block;
  int64_t at_most;
};

SourceRuns FindSourceRuns(const RowNest& rows, const Tuning& tuning) {
  const plan::Nest<1>& nest = rows.nest();
  SourceRuns runs = {rows.row_bytes(), rows.row_bytes()};
  const int64_t block_rows =
      tuning.row_threads * tuning.row_items / rows.slots_per_row();
  // Each pass takes the shortest stride that is left, wherever it is.
  for (uint64_t used = 0; runs.at_most < tuning.long_row_bytes;) {
    int next = -1;
    int64_t stride = runs.at_most + kSectorBytes;
    for (int i = 0; i < nest.rank; ++i) {
      const int64_t its = std::abs(nest.axes[i].from[0]);
      if ((used >> i & 1) != 0 || its == 0 || its >= stride) continue;
      next = i;
      stride = its;
    }
    if (next < 0) break;
    used |= uint64_t{1} << next;
    const int64_t extent = nest.axes[next].extent;
    int64_t steps = block_rows;  // That a block takes along that axis.
    for (int i = 0; i < next; ++i) steps /= nest.axes[i].extent;
    if (runs.in_block == runs.at_most) {
      runs.in_block += stride * (std::clamp<int64_t>(steps, 1, extent) - 1);
    }
    runs.at_most += stride * (extent - 1);
  }
  return runs;
}

RowMode ModeOf(const RowNest& rows) {
  const int alignment = AlignmentOf(rows.from_bits() | rows.to_bits());
  if (alignment == kChunkBytes) return RowMode::kAligned;
  return alignment == rows.row_bytes() ? RowMode::kElements : RowMode::kShifted;
}

void PlanWalk(const RowNest& rows, int items, const FillPattern* pattern,
              const Tuning& tuning, JobPlan& job) {
  // A job of one block needs only so many threads, and can do with any more.
  job.threads = std::min<int64_t>(
      tuning.row_threads, RoundUp(CeilDiv(rows.slots(), items), kWavefront));
  job.blocks = CeilDiv(rows.slots(), tuning.row_threads * items);
  Records records;
  AppendRowWalk(rows, records);
  if (pattern != nullptr) records.Append(*pattern);
  if (records == job.records) return;
  job.records = records;
  job.batch_id = -1;
}

}  // namespace

RowNest::RowNest(const plan::Nest<1>& nest, int64_t row_bytes)
    : nest_(&nest),
      row_bytes_(row_bytes),
      from_bits_(from() | row_bytes),
      to_bits_(to() | row_bytes) {
  for (int i = 0; i < nest.rank; ++i) {
    rows_ *= nest.axes[i].extent;
    from_bits_ |= nest.axes[i].from[0];
    to_bits_ |= nest.axes[i].to;
  }
  slots_per_row_ = SlotsOfRun(row_bytes, AlignmentOf(to_bits_));
}

const char* ObjectionToRows(const RowNest& rows, const Tuning& tuning) {
  const plan::Nest<1>& nest = rows.nest();
  const int64_t bytes = rows.row_bytes();
  if (nest.rank == 0 || bytes >= tuning.long_row_bytes) return nullptr;
  if (AlignmentOf(rows.to_bits()) < kChunkBytes &&
      nest.axes[0].to - bytes < kChunkBytes) {
    return "short rows share the destination's chunks";
  }
  const SourceRuns runs = FindSourceRuns(rows, tuning);
  if (runs.at_most == bytes) return nullptr;
  if (bytes < kChunkBytes) return "short rows share the source's chunks";
  const bool whole_lines =
      AlignmentOf(rows.from_bits(), kSectorBytes) == kSectorBytes &&
      runs.in_block >= 2 * kSectorBytes;
  if (whole_lines ||
      runs.in_block >= std::min<int64_t>(runs.at_most, tuning.long_row_bytes)) {
    return nullptr;
  }
  return "rows that share the source's sectors would fall to different blocks";
}

void AppendRowWalk(const RowNest& rows, Records& records) {
  const plan::Nest<1>& nest = rows.nest();
  records.Append(RowPlan{
      static_cast<uint32_t>(rows.slots()), static_cast<uint16_t>(nest.rank),
      static_cast<uint16_t>(rows.slots_per_row() * kChunkBytes -
                            rows.row_bytes())});
  int64_t inside = rows.slots_per_row();
  for (int i = 0; i < nest.rank; ++i) {
    const plan::Axis<1>& axis = nest.axes[i];
    records.Append(RowLoop{Divisor::By(inside), 0,
                           static_cast<Address>(axis.from[0]),
                           static_cast<Address>(axis.to)});
    inside = axis.extent;
  }
}

void PlanRows(const RowNest& rows, const Tuning& tuning, JobPlan& job) {
  const int first = IndexOf(kRowItems, tuning.row_items) * kRowModes;
  job.family = Family::kRows;
  job.kernel = first + static_cast<int>(ModeOf(rows));
  job.general_kernel = first + static_cast<int>(RowMode::kShifted);
  PlanWalk(rows, tuning.row_items, nullptr, tuning, job);
}

void PlanFillRows(const RowNest& rows, const FillPattern& pattern,
                  const Tuning& tuning, JobPlan& job) {
  job.family = Family::kFill;
  job.kernel = job.general_kernel = 0;
  PlanWalk(rows, kFillItems, &pattern, tuning, job);
}

}  // namespace restride::gpu
