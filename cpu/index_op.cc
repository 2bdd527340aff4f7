#include "restride/cpu/index_op.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "restride/cpu/loops.h"
#include "restride/cpu/mover.h"
#include "restride/kernels/plan/nest.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {
namespace {

// A slice that is one run has to be longer than kLargeSliceBytes to beat a
// list.
constexpr int64_t kLargeRowBytes = 2048;
// A sum is never streamed, and so gains less by blocks.
constexpr int64_t kLargeSumBytes = 16 << 10;

// So many short runs repay a call of a mover.
constexpr int64_t kManyRuns = 48;

}  // namespace

Compact CompactBytes(const IndexOp& op) {
  int64_t table = op.plan.extent > 1 ? std::abs(op.plan.stride) : INT64_MAX;
  int64_t listed = INT64_MAX;
  for (const Loop& loop : LoopsOf(op.plan.positions)) {
    if (loop.to != 0) listed = std::min(listed, std::abs(loop.to));
  }
  if (table == 0) table = INT64_MAX;
  const int64_t width = SizeOf(op.dtype);
  Compact bytes = {width, width, width};
  for (const Loop& loop : LoopsOf(op.plan.slice)) {
    const int64_t from = std::abs(loop.from[0]);
    const bool near_in_table = (op.scatters ? loop.to : from) < table;
    const bool near_listed = (op.scatters ? from : loop.to) < listed;
    if (near_in_table) bytes.in_table *= loop.extent;
    if (near_listed) bytes.listed *= loop.extent;
    if (near_in_table && near_listed) bytes.both *= loop.extent;
  }
  return bytes;
}

bool SlicesAreCopies(const IndexOp& op) {
  const Compact compact = CompactBytes(op);
  plan::Nest<1> runs = op.plan.slice;
  const bool sums_rows =
      op.mode.add && IsDense(LoopsOf(runs), SizeOf(op.dtype));
  if (compact.both >= (runs.rank > 1 ? kLargeSliceBytes
                       : sums_rows   ? kLargeSumBytes
                                     : kLargeRowBytes))
    return true;
  // Slices that share few lines.
  return std::min(compact.in_table, compact.listed) >= kLineBytes / 2 &&
         plan::FoldRun(runs, SizeOf(op.dtype)) < Mover::kLongRun &&
         runs.NumElements() >= kManyRuns;
}

}  // namespace restride::cpu
