// Plans the jobs of the Map families.

#ifndef RESTRIDE_GPU_SELECT_MAP_H_
#define RESTRIDE_GPU_SELECT_MAP_H_

#include <cstdint>
#include <optional>
#include <string>

#include "restride/gpu/args/map.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/select/batch.h"
#include "restride/gpu/select/plan_cache.h"
#include "restride/gpu/tuning.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/plan/nest.h"
#include "restride/shape/dtype.h"

namespace restride::gpu {

// A cast or a binary op, and the canonical nest that it runs on.
struct MapWork {
  static MapWork Cast(const plan::Nest<1>& nest, DType from, DType to,
                      Overflow overflow);
  static MapWork Binary(const plan::Nest<2>& nest, BinaryOp op, DType dtype,
                        DataErrorRecord* errors);

  // Takes indices `first` and on of an axis away, and returns them.
  MapWork SplitOff(int axis, int64_t first);

  MapPlan plan;
  DataErrorRecord* errors = nullptr;
  plan::Nest<2> nest;  // A cast has its source twice.
};

// Why MapRows cannot take the work or would waste bandwidth on it, or null.
const char* ObjectionToMapRows(const MapWork& work, const Tuning& tuning);

// These take at most 2^30 elements. The job's addresses are the nest's first
// source and its destination.
JobPlan PlanMapElements(const MapWork& work);
JobPlan PlanMapRows(const MapWork& work);

// For a destination that is aligned to its elements. Empty if the plan outgrows
// a launch's arguments or its shared memory. `choices`, unless null, gets a
// line for each source.
std::optional<JobPlan> PlanMapTiles(const MapWork& work, const Limits& limits,
                                    const Tuning& tuning, PlanCache& cache,
                                    std::string* choices);

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_SELECT_MAP_H_
