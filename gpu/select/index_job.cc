#include "restride/gpu/select/index_job.h"

#include <algorithm>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/index.h"
#include "restride/gpu/kernel.h"
#include "restride/kernels/plan/nest.h"
#include "restride/shape/status.h"

namespace restride::gpu {
namespace {

// What differs between the parts of a job. A part has the job's first `rank`
// loops, and the last of them goes round only `extent` times.
struct Part {
  Address from;
  Address to;
  Address index;
  int64_t row_bytes;
  int rank;
  int64_t extent;
};

IndexLoop LoopOf(const plan::Axis<2>& axis, int64_t extent) {
  return {Divisor::By(extent), static_cast<Address>(axis.from[0]),
          static_cast<Address>(axis.to), static_cast<Address>(axis.from[1])};
}

class Launcher {
 public:
  Launcher(IndexJob& job, const Limits& limits,
           absl::FunctionRef<absl::Status(const Launch&)> run)
      : job_(job),
        run_(run),
        max_slots_(std::min(
            limits.max_narrow_index,
            limits.MaxBlocks(kIndexThreads) * int64_t{job.block_slots} -
                job.lead_slots)) {}

  absl::Status Run(Part part) {
    if (part.rank > 0 && part.extent == 1) part.extent = ExtentOf(--part.rank);
    const int64_t columns =
        CeilDiv(job_.lead_bytes + part.row_bytes, job_.slot_bytes);
    int64_t rows = part.extent;
    for (int k = 0; k + 1 < part.rank; ++k) rows *= job_.loops.axes[k].extent;
    const bool indivisible = part.rank == 0 && part.row_bytes <= kChunkBytes;
    if (indivisible || rows <= max_slots_ / columns) {
      return RunWhole(part, columns, rows * columns);
    }

    Part rest = part;
    if (part.rank == 0) {
      // At a whole chunk, which keeps the alignment and cuts no element.
      part.row_bytes = RoundUp(part.row_bytes / 2, kChunkBytes);
      rest.row_bytes -= part.row_bytes;
      rest.from += part.row_bytes;
      rest.to += part.row_bytes;
    } else {
      const plan::Axis<2>& axis = job_.loops.axes[part.rank - 1];
      part.extent /= 2;
      rest.extent -= part.extent;
      rest.from += part.extent * axis.from[0];
      rest.to += part.extent * axis.to;
      rest.index += part.extent * axis.from[1];
    }
    RESTRIDE_RETURN_IF_ERROR(Run(part));
    return Run(rest);
  }

  // Of the outermost of the first `rank` loops.
  int64_t ExtentOf(int rank) const {
    return rank == 0 ? 1 : job_.loops.axes[rank - 1].extent;
  }

 private:
  absl::Status RunWhole(const Part& part, int64_t columns, int64_t slots) {
    IndexArgs& args = job_.args;
    args.from = part.from;
    args.to = part.to;
    args.index = part.index;
    args.row_bytes = part.row_bytes;
    args.slots = slots;
    args.rank = part.rank;
    args.columns = Divisor::By(columns);
    for (int k = 0; k < part.rank; ++k) {
      const plan::Axis<2>& axis = job_.loops.axes[k];
      args.loops[k] =
          LoopOf(axis, k + 1 < part.rank ? axis.extent : part.extent);
    }
    return run_(MakeLaunch(job_.kernel,
                           CeilDiv(job_.lead_slots + slots, job_.block_slots),
                           kIndexThreads, job_.shared_bytes, args));
  }

  IndexJob& job_;
  const absl::FunctionRef<absl::Status(const Launch&)> run_;
  const int64_t max_slots_;
};

}  // namespace

absl::Status LaunchIndexJob(
    IndexJob& job, const Limits& limits,
    absl::FunctionRef<absl::Status(const Launch&)> run) {
  Launcher launcher(job, limits, run);
  return launcher.Run({job.args.from, job.args.to, job.args.index,
                       job.args.row_bytes, job.loops.rank,
                       launcher.ExtentOf(job.loops.rank)});
}

}  // namespace restride::gpu
