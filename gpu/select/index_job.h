// A walk of a family that reads indices, of any size, and its launches.

#ifndef RESTRIDE_GPU_SELECT_INDEX_JOB_H_
#define RESTRIDE_GPU_SELECT_INDEX_JOB_H_

#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "restride/gpu/args/index.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/select/tiles.h"
#include "restride/kernels/plan/nest.h"

namespace restride::gpu {

struct IndexJob {
  // All but `slots` and what follows it, which LaunchIndexJob works out.
  IndexArgs args = {};
  // The loops around the rows. Source 1 is the indices; the pointers are
  // unused.
  plan::Nest<2> loops;

  KernelId kernel = {};
  const char* reason = "";  // Why that kernel, for Explain.
  int block_slots = kIndexThreads;
  int shared_bytes = 0;
  int slot_bytes = kChunkBytes;
  // The most bytes of a row's first slot that may lie before the row.
  int lead_bytes = 0;
  // Slots that the kernel may pass over before the first.
  int lead_slots = 0;

  // For IndexTiles, which needs of the rest only the addresses, rule and fill.
  std::shared_ptr<const TileJobs> tiles;
};

// One launch, unless the job has too many slots or blocks for that. Each is
// then of a part of it, made by halving the outermost loop or else the row.
absl::Status LaunchIndexJob(IndexJob& job, const Limits& limits,
                            absl::FunctionRef<absl::Status(const Launch&)> run);

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_SELECT_INDEX_JOB_H_
