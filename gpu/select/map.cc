#include "restride/gpu/select/map.h"

#include <algorithm>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/batch.h"
#include "restride/gpu/args/map.h"
#include "restride/gpu/select/rows.h"
#include "restride/gpu/select/tile_operand.h"
#include "restride/gpu/select/tile_problem.h"
#include "restride/gpu/select/tile_shape.h"
#include "restride/gpu/select/tile_walk.h"
#include "restride/gpu/select/tiles.h"

namespace restride::gpu {
namespace {

#define RESTRIDE_BRACED(...) {__VA_ARGS__}
constexpr MapShape kShapes[] = {RESTRIDE_MAP_SHAPES(RESTRIDE_BRACED)};
#undef RESTRIDE_BRACED

// Its place in the tables of MapRows and MapTiles.
int KernelOf(MapShape shape) {
  return absl::c_find_if(kShapes,
                         [&](MapShape other) {
                           return other.sources == shape.sources &&
                                  other.from_bytes == shape.from_bytes &&
                                  other.to_bytes == shape.to_bytes;
                         }) -
         kShapes;
}

MapPlan PlanOf(int sources, DType from, DType to) {
  return {{static_cast<uint8_t>(sources), static_cast<uint8_t>(SizeOf(from)),
           static_cast<uint8_t>(SizeOf(to))},
          from,
          to};
}

// The copy from one source, less its first `skipped` axes.
plan::Nest<1> SourceNest(const plan::Nest<2>& nest, int source, int skipped) {
  plan::Nest<1> copy;
  copy.to = nest.to;
  copy.from[0] = nest.from[source];
  for (int i = skipped; i < nest.rank; ++i) {
    const plan::Axis<2>& axis = nest.axes[i];
    copy.Push({axis.extent, axis.to, {axis.from[source]}});
  }
  return copy;
}

// Lays out the records, with append_walk(source) for each walk.
template <typename AppendWalk>
void WriteRecords(const MapWork& work, const MapPlan& plan, uint32_t swapped,
                  Records& records, AppendWalk append_walk) {
  records.Append(plan);
  if (plan.shape.sources == 1) return append_walk(0);
  const size_t second = records.Reserve(sizeof(SecondSource));
  append_walk(0);
  records.Write(
      second,
      SecondSource{AddressOf(work.nest.from[1]) - AddressOf(work.nest.from[0]),
                   work.errors, static_cast<uint32_t>(records.bytes()),
                   swapped});
  append_walk(1);
}

// The copy from one source, with elements as its units.
TileProblem ProblemOf(const MapWork& work, int source) {
  const plan::Nest<2>& nest = work.nest;
  TileProblem problem;
  problem.gathers = true;
  problem.unit = work.plan.shape.to_bytes;
  problem.whole_unit = work.plan.shape.from_bytes;
  problem.joined = nest.rank;
  problem.resident_threads = ResidentMapThreads(work.plan.shape);
  problem.whole = AddressOf(nest.from[source]);
  problem.pieces = {{AddressOf(nest.to), 1}};
  for (int i = 0; i <= nest.rank; ++i) {
    const plan::Axis<2> axis = i < nest.rank ? nest.axes[i] : plan::Axis<2>{1};
    problem.extents.push_back(axis.extent);
    problem.whole_strides.push_back(axis.from[source]);
    problem.piece_strides.push_back(axis.to);
  }
  return problem;
}

// Whether the kernel reads this source from its image a chunk at a time, which
// has no bank conflicts.
bool LiesAsDestination(const TileProblem& problem, const PerAxis& tile) {
  const Run run = TileOperand::Piece(problem, 0, 1).FindRun(tile);
  return problem.unit == problem.whole_unit && run.period == 0 &&
         absl::c_all_of(run.axes, [&](int a) {
           return problem.whole_strides[a] == problem.piece_strides[a];
         });
}

// The two walks must take the destination's slots in one order. The source that
// is harder to gather chooses it, and the other follows.
TileJobs PlanTwoSources(absl::Span<TileProblem> problems, const Limits& limits,
                        const Tuning& tuning) {
  const PerAxis tile =
      ChooseTileShape(problems[0], limits, tuning, &problems[1]);
  const auto geometry = [&](int s) {
    return TileGeometry(problems[s], tile, /*groups_differ=*/false,
                        /*padding=*/0, limits);
  };
  const bool gathered[] = {!LiesAsDestination(problems[0], tile),
                           !LiesAsDestination(problems[1], tile)};
  const auto difficulty = [&](int s) {
    return gathered[s] ? geometry(s).image_bytes : 0;
  };
  const int leader = difficulty(1) > difficulty(0) ? 1 : 0;
  const PerAxis order = geometry(leader).image_strides;

  TileJobs jobs(2);
  std::optional<int> lanes;
  for (const int s : {leader, 1 - leader}) {
    problems[s].piece_order = order;
    Tuning search = tuning;
    // Two gathers share the passes that a copy allows its one.
    if (gathered[1 - s]) search.bank_passes /= 2;
    if (!gathered[s]) search.bank_passes = INT_MAX;
    std::optional<TileJob> job =
        PlanTiles(problems[s], tile, lanes, limits, search);
    if (!job) return {};
    lanes = job->arrangement.lanes;
    jobs[s] = *std::move(job);
  }
  return jobs;
}

std::shared_ptr<const TileJobs> PlanSources(const MapWork& work,
                                            const Limits& limits,
                                            const Tuning& tuning,
                                            PlanCache& cache) {
  absl::InlinedVector<TileProblem, 2> problems;
  for (int s = 0; s < work.plan.shape.sources; ++s) {
    problems.push_back(ProblemOf(work, s));
  }
  return cache.Get(PlanCache::Purpose::kMap, problems, [&] {
    return problems.size() == 1
               ? AsJobs(PlanTiles(problems[0], limits, tuning))
               : PlanTwoSources(absl::MakeSpan(problems), limits, tuning);
  });
}

}  // namespace

MapWork MapWork::Cast(const plan::Nest<1>& nest, DType from, DType to,
                      Overflow overflow) {
  MapWork work = {PlanOf(1, from, to)};
  work.plan.overflow = overflow;
  work.nest.to = nest.to;
  work.nest.from[0] = work.nest.from[1] = nest.from[0];
  for (int i = 0; i < nest.rank; ++i) {
    const plan::Axis<1>& axis = nest.axes[i];
    work.nest.Push({axis.extent, axis.to, {axis.from[0], axis.from[0]}});
  }
  return work;
}

MapWork MapWork::Binary(const plan::Nest<2>& nest, BinaryOp op, DType dtype,
                        DataErrorRecord* errors) {
  MapWork work = {PlanOf(2, dtype, IsComparison(op) ? DType::kBool : dtype),
                  errors, nest};
  work.plan.op = op;
  return work;
}

MapWork MapWork::SplitOff(int axis, int64_t first) {
  MapWork rest = *this;
  const plan::Axis<2> along = nest.axes[axis];
  rest.nest.to += first * along.to;
  for (int s = 0; s < 2; ++s) rest.nest.from[s] += first * along.from[s];
  const auto resize = [axis](plan::Nest<2>& part, int64_t extent) {
    part.axes[axis].extent = extent;
    if (extent == 1) part.Erase(axis);
  };
  resize(nest, first);
  resize(rest.nest, along.extent - first);
  return rest;
}

const char* ObjectionToMapRows(const MapWork& work, const Tuning& tuning) {
  const auto [sources, from_bytes, to_bytes] = work.plan.shape;
  if (to_bytes > 2 * from_bytes) return "a chunk needs under 8 bytes of source";
  if (work.nest.rank == 0 || work.nest.axes[0].to != to_bytes) {
    return "the destination has no rows";
  }
  const plan::Axis<2>& row = work.nest.axes[0];
  if (row.from[0] == 0 && row.from[1] == 0) {
    return "every source is constant along the rows";
  }
  for (int s = 0; s < sources; ++s) {
    const plan::Nest<1> nest = SourceNest(work.nest, s, 1);
    if (AlignmentOf(RowNest(nest, row.extent * to_bytes).to_bits()) <
        kChunkBytes) {
      return "the destination's rows are not whole chunks";
    }
    const bool constant = row.from[s] == 0;
    if (!constant && row.from[s] != from_bytes) {
      return "a source is neither dense nor constant along the rows";
    }
    const RowNest rows(nest, from_bytes * (constant ? 1 : row.extent));
    const int load =
        constant ? from_bytes
                 : std::min(kChunkBytes, kChunkBytes * from_bytes / to_bytes);
    if (AlignmentOf(rows.from_bits()) < load) {
      return "a source's rows are not aligned";
    }
    if (constant) continue;
    if (const char* objection = ObjectionToRows(rows, tuning)) return objection;
  }
  return nullptr;
}

JobPlan PlanMapElements(const MapWork& work) {
  JobPlan job;
  job.family = Family::kMapElements;
  job.kernel = job.general_kernel = work.plan.shape.sources - 1;
  job.threads = kMapThreads;
  job.blocks = CeilDiv(work.nest.NumElements(), kMapThreads);
  WriteRecords(work, work.plan, /*swapped=*/0, job.records, [&](int s) {
    // A row of one byte is one slot wherever it lies.
    AppendRowWalk(RowNest(SourceNest(work.nest, s, 0), 1), job.records);
  });
  return job;
}

JobPlan PlanMapRows(const MapWork& work) {
  const MapShape shape = work.plan.shape;
  const plan::Axis<2>& row = work.nest.axes[0];
  JobPlan job;
  job.family = Family::kMapRows;
  job.kernel = job.general_kernel = KernelOf(shape);
  job.threads = kMapThreads;
  job.blocks =
      CeilDiv(work.nest.NumElements() * shape.to_bytes / kChunkBytes,
              kMapThreads * MapRowItems(shape.from_bytes, shape.to_bytes));
  MapPlan plan = work.plan;
  plan.constant = (row.from[0] == 0 ? 1 : 0) | (row.from[1] == 0 ? 2 : 0);
  WriteRecords(work, plan, /*swapped=*/0, job.records, [&](int s) {
    AppendRowWalk(
        RowNest(SourceNest(work.nest, s, 1), row.extent * shape.to_bytes),
        job.records);
  });
  return job;
}

std::optional<JobPlan> PlanMapTiles(const MapWork& work, const Limits& limits,
                                    const Tuning& tuning, PlanCache& cache,
                                    std::string* choices) {
  const auto planned = PlanSources(work, limits, tuning, cache);
  const TileJobs& walks = *planned;
  if (walks.empty()) return std::nullopt;
  // The larger image is loaded first, and its walk deals out the stores.
  const int first =
      walks.back().plan.shared_bytes > walks[0].plan.shared_bytes ? 1 : 0;

  JobPlan job;
  job.family = Family::kMapTiles;
  job.kernel = job.general_kernel = KernelOf(work.plan.shape);
  job.blocks = walks[first].plan.blocks;
  job.threads = walks[first].plan.threads;
  WriteRecords(work, work.plan, first, job.records, [&](int s) {
    const JobPlan& walk = walks[s ^ first].plan;
    job.records.Append(walk.records.data(), walk.records.bytes());
    job.shared_bytes += walk.shared_bytes;
  });
  if (job.shared_bytes > limits.max_shared_bytes ||
      sizeof(BatchHeader) + sizeof(Job) + job.records.bytes() >
          kMapVectorTiers[0]) {
    return std::nullopt;
  }
  for (const TileJob& walk : walks) {
    if (choices != nullptr)
      absl::StrAppend(choices, "  ", ToString(walk), "\n");
  }
  return job;
}

}  // namespace restride::gpu
