#include "restride/gpu/select/plan_cache.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/select/tile_problem.h"
#include "restride/gpu/select/tiles.h"

namespace restride::gpu {
namespace {

int64_t PhaseOf(Address address) {
  return static_cast<int64_t>(address % kSectorBytes);
}

}  // namespace

std::shared_ptr<const TileJobs> PlanCache::Get(
    Purpose purpose, absl::Span<const TileProblem> problems,
    absl::FunctionRef<TileJobs()> make) {
  Key key = {static_cast<int64_t>(purpose)};
  for (const TileProblem& problem : problems) {
    key.insert(key.end(),
               {problem.rank(), static_cast<int64_t>(problem.pieces.size()),
                problem.gathers ? 1 : 0, problem.unit, problem.whole_unit,
                problem.joined, PhaseOf(problem.whole), problem.index_step,
                problem.index_reach, problem.launch_bytes});
    for (const PerAxis* numbers :
         {&problem.extents, &problem.whole_strides, &problem.piece_strides,
          &problem.index_strides}) {
      key.insert(key.end(), numbers->begin(), numbers->end());
    }
    for (const TileProblem::Piece& piece : problem.pieces) {
      key.push_back(piece.extent);
      key.push_back(PhaseOf(piece.data));
    }
  }
  {
    const std::lock_guard lock(mutex_);
    const auto found = plans_.find(key);
    if (found != plans_.end()) return found->second;
  }

  auto jobs = std::make_shared<const TileJobs>(make());
  size_t bytes = sizeof(Key) + key.size() * sizeof(int64_t);
  for (const TileJob& job : *jobs)
    bytes += sizeof(job) + job.plan.records.bytes();
  const std::lock_guard lock(mutex_);
  if (bytes_ + bytes > kMostBytes) {
    plans_.clear();
    bytes_ = 0;
  }
  if (plans_.emplace(std::move(key), jobs).second) bytes_ += bytes;
  return jobs;
}

}  // namespace restride::gpu
