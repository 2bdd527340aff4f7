// The small slices of a gather or scatter: one run of each listed slice, then
// the next run of each.

#ifndef RESTRIDE_CPU_LIST_MOVER_H_
#define RESTRIDE_CPU_LIST_MOVER_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/runs.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/stream.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {

class ListMover {
 public:
  // The indexed axis.
  struct Table {
    int64_t extent;
    int64_t stride;
    Loop rows;  // Those that a list spans, by its `from` stride.
    bool written;
  };

  // `slice` copies runs of `run` bytes, and must outlive this. With `add`, it
  // adds them to the destination's instead.
  ListMover(const plan::Nest<1>& slice, int64_t run, Table table, ListFn add,
            const Worker& worker);

  // The room that a list must have after its end, for Run to use.
  static constexpr int64_t kSpareEntries = kLinesAhead;

  // Moves those `runs` of the slice at each offset of the list, in order. If
  // they are `adjacent`, each follows the one before on the side that is not
  // the table. The list is used up.
  void Run(Range runs, absl::Span<Offsets> list, bool adjacent);

 private:
  int64_t RowBytes() const;

  // Decides what to prefetch: whole rows of the table, whose lines it keeps, or
  // what the list is about to need.
  ListedRuns PlanFetches(int64_t rows, absl::Span<Offsets> list, bool adjacent);

  const plan::Nest<1>& slice_;
  const int64_t run_;
  const Table table_;
  const bool adds_;
  const Worker& worker_;
  const Level fetch_into_;
  const ListFn move_;
  const ListFn pack_;
  const RunStreamer streamer_;
  Seam seam_;
  Fetches fetches_;
  std::vector<int64_t> table_lines_;
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_LIST_MOVER_H_
