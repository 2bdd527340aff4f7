#include "restride/gpu/select/index_tiles.h"

#include <algorithm>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/batch.h"
#include "restride/gpu/args/index.h"
#include "restride/gpu/args/tiles.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/select/batch.h"
#include "restride/gpu/select/index_job.h"
#include "restride/gpu/select/plan_cache.h"
#include "restride/gpu/select/rows.h"
#include "restride/gpu/select/tile_operand.h"
#include "restride/gpu/select/tile_problem.h"
#include "restride/gpu/select/tiles.h"
#include "restride/gpu/tuning.h"
#include "restride/kernels/plan/nest.h"

namespace restride::gpu {
namespace {

// A run of the table takes at least a slot and a chunk of the image, which
// fewer units than this do not repay.
constexpr int64_t kLeastRunUnits = 3;

int64_t IndexStep(const IndexRule& rule) {
  return static_cast<int64_t>(rule.from_step | rule.to_step);
}

bool PositionsAreAdjacent(const IndexJob& job) {
  return std::any_of(job.loops.axes, job.loops.axes + job.loops.rank,
                     [&](const plan::Axis<2>& axis) {
                       return axis.from[1] != 0 &&
                              (job.args.scatters ? axis.from[0] : axis.to) ==
                                  job.args.row_bytes;
                     });
}

// The copy that would behave as the job does, if the table's slices lay far
// apart.
plan::Nest<1> AsCopy(const IndexJob& job) {
  const int64_t far =
      (int64_t{1} << 40) + AlignmentOf(IndexStep(job.args.rule), kSectorBytes);
  plan::Nest<1> nest;
  nest.to = reinterpret_cast<std::byte*>(job.args.to);
  nest.from[0] = reinterpret_cast<const std::byte*>(job.args.from);
  for (int i = 0; i < job.loops.rank; ++i) {
    const plan::Axis<2>& axis = job.loops.axes[i];
    plan::Axis<1> copied = {axis.extent, axis.to, {axis.from[0]}};
    if (axis.from[1] != 0)
      (job.args.scatters ? copied.to : copied.from[0]) = far;
    nest.Push(copied);
  }
  // One index has no loop, but its step still limits the width of a store.
  if (job.args.scatters &&
      std::none_of(nest.axes, nest.axes + nest.rank,
                   [&](const plan::Axis<1>& axis) { return axis.to == far; })) {
    nest.Push({1, far, {0}});
  }
  return nest;
}

TileProblem ProblemOf(const IndexJob& job, const RowNest& copy) {
  TileProblem problem = CopyProblem(copy, /*gathers=*/!job.args.scatters);
  problem.resident_threads = kResidentIndexTileThreads;
  problem.index_step = IndexStep(job.args.rule);
  problem.index_reach = problem.index_step * (job.args.rule.extent - 1);
  problem.index_strides.assign(problem.rank(), 0);
  for (int i = 0; i < job.loops.rank; ++i) {
    // Axis 0 is the row.
    problem.index_strides[i + 1] = job.loops.axes[i].from[1];
    if (job.loops.axes[i].from[1] != 0) problem.whole_strides[i + 1] = 0;
  }
  return problem;
}

// Whether one run of the table can serve kLeastRunUnits.
bool RunsRepay(const TileProblem& problem) {
  PerAxis tile = problem.extents;
  for (int64_t& side : tile) side = std::min(side, kLeastRunUnits);
  const Run run = TileOperand::Whole(problem).FindRun(tile);
  int64_t units = 1;
  for (int a = 0; a < problem.rank(); ++a) {
    if (problem.Repeats(a) || absl::c_linear_search(run.axes, a)) {
      units *= tile[a];
    }
  }
  return units >= kLeastRunUnits;
}

uint32_t SharedBytes(const JobPlan& tiles) {
  return tiles.shared_bytes + tiles.shared_bytes / kChunkBytes;
}

bool Fits(const JobPlan& tiles, const Limits& limits) {
  return SharedBytes(tiles) <= limits.max_shared_bytes &&
         sizeof(BatchHeader) + sizeof(Job) + sizeof(IndexTilePlan) +
                 tiles.records.bytes() <=
             kPortableBatch &&
         RecordAt<TilePlan>(tiles.records.data(), 0)->IndexWalk().far == 0;
}

}  // namespace

bool TryTiles(IndexJob& job, int alignment, const Limits& limits,
              const Tuning& tuning, PlanCache& cache) {
  const int64_t row_bytes = job.args.row_bytes;
  if (job.args.rule.extent == 0 || row_bytes >= tuning.long_row_bytes ||
      job.loops.NumElements() <
          tuning.min_tile_slots / (row_bytes / alignment)) {
    return false;
  }
  // Short rows that share the table's sectors and follow one another on the
  // other side need no reordering, and a tile would read a chunk for each.
  if (row_bytes < kChunkBytes / 2 &&
      std::abs(IndexStep(job.args.rule)) < kSectorBytes &&
      PositionsAreAdjacent(job)) {
    return false;
  }
  const plan::Nest<1> nest = AsCopy(job);
  const RowNest copy(nest, row_bytes);
  const char* objection = ObjectionToRows(copy, tuning);
  if (objection == nullptr) return false;
  const TileProblem problem = ProblemOf(job, copy);
  if (!RunsRepay(problem)) return false;
  auto tiles = cache.Get(PlanCache::Purpose::kIndex, {&problem, 1}, [&] {
    return AsJobs(PlanTiles(problem, limits, tuning));
  });
  if (tiles->empty() || !Fits(tiles->front().plan, limits)) return false;
  job.tiles = std::move(tiles);
  job.kernel = {Family::kIndexTiles,
                IndexVariant(job.args.scatters, problem.unit)};
  job.reason = objection;
  return true;
}

absl::Status LaunchIndexTiles(const IndexJob& job, const Limits& limits,
                              LaunchSink sink) {
  // The table is the `from` of the rule whichever way the data goes.
  IndexTilePlan header = {job.args.index, job.args.rule};
  header.rule.from_step = IndexStep(job.args.rule);
  header.rule.to_step = 0;
  std::memcpy(header.fill, job.args.fill, sizeof(header.fill));

  const JobPlan& tiles = job.tiles->front().plan;
  JobPlan plan;
  plan.family = job.kernel.family;
  plan.kernel = plan.general_kernel = job.kernel.variant;
  plan.blocks = tiles.blocks;
  plan.threads = tiles.threads;
  plan.shared_bytes = SharedBytes(tiles);
  plan.records.Append(header);
  plan.records.Append(tiles.records.data(), tiles.records.bytes());
  Batch batch(plan, /*id=*/0, limits);
  batch.Add(plan, job.args.from, job.args.to);
  return batch.Submit(/*round_blocks=*/INT_MAX, sink);
}

}  // namespace restride::gpu
