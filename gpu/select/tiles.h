// Plans the jobs of the Tiles family.

#ifndef RESTRIDE_GPU_SELECT_TILES_H_
#define RESTRIDE_GPU_SELECT_TILES_H_

#include <optional>
#include <string>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/tiles.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/select/batch.h"
#include "restride/gpu/select/rows.h"
#include "restride/gpu/select/tile_problem.h"
#include "restride/gpu/select/tile_walk.h"
#include "restride/gpu/tuning.h"

namespace restride::gpu {

// The job's addresses are the whole's and the first piece's.
struct TileJob {
  JobPlan plan;

  // What was chosen.
  bool gathers;
  int unit;
  PerAxis extents;
  PerAxis tile;
  int groups;
  Arrangement arrangement;
  Swizzle swizzle;
  double bank_passes;  // As SwizzleChoice counts them, with idle lanes.
};

// Empty if the plan outgrows a launch's arguments or its grid.
std::optional<TileJob> PlanTiles(const TileProblem& problem,
                                 const Limits& limits, const Tuning& tuning);

// The same with the tile given, and perhaps Arrangement::lanes.
std::optional<TileJob> PlanTiles(const TileProblem& problem, PerAxis tile,
                                 std::optional<int> lanes, const Limits& limits,
                                 const Tuning& tuning);

// A copy of fewer than 2^30 slots always has a plan.
TileJob PlanTileCopy(const RowNest& rows, const Limits& limits,
                     const Tuning& tuning);

std::string ToString(const TileJob& job);

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_SELECT_TILES_H_
