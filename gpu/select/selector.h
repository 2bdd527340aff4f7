// Launch selection: turns canonical copies, joins, fills and maps into
// launches. It is a function of addresses, strides, limits and tuning, and
// touches no device and no data.

#ifndef RESTRIDE_GPU_SELECT_SELECTOR_H_
#define RESTRIDE_GPU_SELECT_SELECTOR_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/rows.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/select/batch.h"
#include "restride/gpu/select/map.h"
#include "restride/gpu/select/plan_cache.h"
#include "restride/gpu/select/rows.h"
#include "restride/gpu/tuning.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/plan/join.h"
#include "restride/kernels/plan/nest.h"

namespace restride::gpu {

// Serves one call: add its work, then Finish(). Work for one kernel shares a
// launch for as long as the arguments have room, so no part of it may depend on
// another.
class Selector {
 public:
  // `tuning` must be valid, and the rest must outlive it. If `notes` is
  // given, each choice is appended to it, with the reason.
  Selector(const Limits& limits, const Tuning& tuning, PlanCache& cache,
           LaunchSink sink, std::string* notes = nullptr);
  ~Selector();

  // `width` is the bytes of an element. These two change `nest`.
  void AddCopy(plan::Nest<1>& nest, int64_t width);
  void AddFill(plan::Nest<1>& nest, int64_t width, const ElementBits& value);
  // Every piece has the whole's dtype.
  void AddJoin(const plan::JoinPlan& join);
  // This changes `work`.
  void AddMap(MapWork& work);

  // Returns the first error of the sink, which gets no launch after that.
  absl::Status Finish();

 private:
  struct TileCopies;

  // `sliver` says why Rows will do even if it is slow, or is null.
  void AddRows(const RowNest& rows, const char* sliver);
  void AddTileCopy(const RowNest& rows, const char* reason);
  void AddPieces(const plan::JoinPlan& join, size_t first, size_t count,
                 const char* reason);
  void AddTileJoin(const plan::JoinPlan& join, size_t first, size_t count);

  void AddMapJob(const MapWork& work);

  // Calls add(RowNest) on parts of `rows` whose slots can be counted in 32
  // bits.
  template <typename Add>
  void ForEachJob(const RowNest& rows, Add add);
  void Queue(JobPlan& plan, Address from, Address to);
  void Submit(Batch& batch);
  void Note(const RowNest& rows, Family family, const char* reason);
  void Note(const std::string& work, Family family, const char* reason);

  const Limits& limits_;
  Tuning tuning_;  // A join of small pieces lowers row_threads.
  PlanCache& cache_;
  LaunchSink sink_;
  std::string* notes_;
  int notes_left_;
  absl::Status status_;
  // Unlike pieces might choose differently, and so take two launches.
  bool may_scatter_ = true;
  int64_t launch_bytes_ = 0;  // As TileProblem has it.

  absl::InlinedVector<Batch, 1> batches_;  // One for each kernel in use.
  int64_t batches_made_ = 0;
  // The latest plan of Rows or Fill, which the next job often has too.
  JobPlan row_plan_;
  std::unique_ptr<TileCopies> tile_copies_;
};

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_SELECT_SELECTOR_H_
