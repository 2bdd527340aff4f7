// Plans the jobs of the Tiles family.

#ifndef RESTRIDE_GPU_SELECT_TILES_H_
#define RESTRIDE_GPU_SELECT_TILES_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/tiles.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/select/banks.h"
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
  SwizzleChoice banks;  // Its passes count idle lanes too.
  // The slots of both sides, for each 16 bytes that a full tile moves.
  double slots_per_chunk;

  // For each TilePiece, the piece of the problem that it is a part of.
  std::vector<int> pieces;
};
using TileJobs = std::vector<TileJob>;

inline TileJobs AsJobs(std::optional<TileJob> job) {
  return job ? TileJobs{*std::move(job)} : TileJobs();
}

// Empty if the plan outgrows a launch's arguments or its grid.
std::optional<TileJob> PlanTiles(const TileProblem& problem,
                                 const Limits& limits, const Tuning& tuning);

// The same with the tile given, and perhaps Arrangement::lanes.
std::optional<TileJob> PlanTiles(const TileProblem& problem, PerAxis tile,
                                 std::optional<int> lanes, const Limits& limits,
                                 const Tuning& tuning);

// A plan depends on addresses only modulo a sector, and takes all pieces to
// start in one. This gives it their true distances.
JobPlan PlacePieces(const TileJob& job, const TileProblem& problem);

// Gathers, as that problem of `rows` says, unless it `may_scatter` and that is
// kinder to the banks. A copy of fewer than 2^30 slots always has a plan.
TileJob PlanTileCopy(const RowNest& rows, const TileProblem& gathering,
                     bool may_scatter, const Limits& limits,
                     const Tuning& tuning);

std::string ToString(const TileJob& job);

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_SELECT_TILES_H_
