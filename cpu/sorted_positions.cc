#include "restride/cpu/sorted_positions.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "restride/cpu/index_op.h"
#include "restride/cpu/index_walk.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/scheduler.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {

SortedPositions::SortedPositions(const IndexOp& op, Range positions,
                                 Scratch& scratch)
    : op_(op),
      first_(positions.begin),
      indices_(reinterpret_cast<int64_t*>(scratch.room + kRoomOfFewPositions)),
      keys_(indices_ + 2 * kFewPositions) {
  const int64_t step = op.plan.positions.axes[0].from[0];
  for (int64_t i = 0; i < positions.size(); ++i)
    keys_[i] = Resolve(op, LoadIndex(op, (first_ + i) * step)) * kMost + i;
  std::sort(keys_, keys_ + positions.size());
}

SortedPositions::Steps SortedPositions::Split(Range some, LoopSpan rows,
                                              Offsets at, std::byte* stage) {
  const int64_t count = some.size();
  int64_t* const places = indices_;
  int64_t* const positions = indices_ + count;
  const int64_t least = keys_[some.begin] / kMost;
  for (int64_t i = 0; i < count; ++i) {
    places[i] = keys_[some.begin + i] / kMost - least;
    positions[i] = first_ + keys_[some.begin + i] % kMost;
  }

  const int64_t width = SizeOf(op_.dtype);
  const auto indexed_by = [&](const int64_t* indices) {
    IndexOp step = op_;
    step.index_dtype = DType::kI64;
    step.plan.positions.axes[0] = {
        count, NumIterations(rows) * width, {sizeof(int64_t)}};
    step.plan.positions.from[0] = reinterpret_cast<const std::byte*>(indices);
    return step;
  };
  Steps steps = {indexed_by(places), indexed_by(positions)};
  auto& [with_table, with_listed] = steps;
  with_table.plan.extent = places[count - 1] + 1;
  with_listed.plan.extent = op_.plan.positions.axes[0].extent;
  with_listed.plan.stride = op_.plan.positions.axes[0].to;
  with_listed.scatters = !op_.scatters;
  with_listed.mode = {};
  with_listed.mode.distinct = true;

  const auto to_stage = [&](int64_t offset) {
    return CanonicalNest(ToStage(rows, width), stage,
                         op_.plan.slice.from[0] + at.from + offset);
  };
  const auto from_stage = [&](int64_t offset) {
    return CanonicalNest(FromStage(rows, width),
                         op_.plan.slice.to + at.to + offset, stage);
  };
  const int64_t in_table = least * op_.plan.stride;
  with_table.plan.slice =
      op_.scatters ? from_stage(in_table) : to_stage(in_table);
  with_listed.plan.slice = op_.scatters ? to_stage(0) : from_stage(0);
  return steps;
}

}  // namespace restride::cpu
