// Remembers the plans of tiles. Making one takes longer than a launch, and
// programs repeat their layouts.

#ifndef RESTRIDE_GPU_SELECT_PLAN_CACHE_H_
#define RESTRIDE_GPU_SELECT_PLAN_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "restride/gpu/select/tile_problem.h"
#include "restride/gpu/select/tiles.h"

namespace restride::gpu {

// For one set of limits and one tuning. Many threads may use it at once.
class PlanCache {
 public:
  // It starts afresh on passing this size.
  static constexpr size_t kMostBytes = size_t{8} << 20;

  // What make() gives, which must depend on nothing but `problems`, and on
  // their addresses only modulo a sector. A `purpose` has one way of making.
  enum class Purpose : uint8_t { kCopy, kGatheringCopy, kJoin, kMap, kIndex };
  std::shared_ptr<const TileJobs> Get(Purpose purpose,
                                      absl::Span<const TileProblem> problems,
                                      absl::FunctionRef<TileJobs()> make);

 private:
  using Key = absl::InlinedVector<int64_t, 64>;

  std::mutex mutex_;
  std::map<Key, std::shared_ptr<const TileJobs>> plans_;
  size_t bytes_ = 0;
};

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_SELECT_PLAN_CACHE_H_
