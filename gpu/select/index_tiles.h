// Plans the jobs of the IndexTiles family.

#ifndef RESTRIDE_GPU_SELECT_INDEX_TILES_H_
#define RESTRIDE_GPU_SELECT_INDEX_TILES_H_

#include "absl/status/status.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/select/batch.h"
#include "restride/gpu/select/index_job.h"
#include "restride/gpu/select/plan_cache.h"
#include "restride/gpu/tuning.h"

namespace restride::gpu {

// Gives a walk of rows its tiles and their reason, if it would be slow without
// them and a plan fits. Its addresses and strides are multiples of `alignment`.
bool TryTiles(IndexJob& job, int alignment, const Limits& limits,
              const Tuning& tuning, PlanCache& cache);

absl::Status LaunchIndexTiles(const IndexJob& job, const Limits& limits,
                              LaunchSink sink);

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_SELECT_INDEX_TILES_H_
