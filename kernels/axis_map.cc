#include "restride/kernels/axis_map.h"

#include <algorithm>
#include <vector>

#include "restride/kernels/view_list.h"
#include "restride/shape/odometer.h"
#include "restride/shape/room.h"
#include "restride/shape/status.h"

namespace restride::internal {
namespace {

// The copies number the product of the axes' runs, so a high rank can have
// millions. They go to the back end this many at a time.
constexpr size_t kCopiesPerBatch = 1024;

// The two views of one copy, as they are built up.
struct Block {
  // Leaving out extents of 1 keeps the rank within the limit, though a run that
  // repeats has two axes.
  void AddAxis(int64_t extent, int64_t from_step, int64_t from_stride,
               int64_t to_step, int64_t to_stride) {
    if (extent == 1) return;
    extents.push_back(extent);
    from_strides.push_back(from_step * from_stride);
    to_strides.push_back(to_step * to_stride);
  }

  int64_t from_offset;
  int64_t to_offset;
  Dims extents = {};
  Dims from_strides = {};
  Dims to_strides = {};
};

}  // namespace

void AxisMap::Add(const Run& run) {
  if (run.length > 0 && run.repeats > 0) runs_.push_back(run);
}

void AxisMap::AddPeriodic(const Run& run, absl::int128 period) {
  if (run.length == 0) return;
  const auto add_clipped = [&](absl::int128 start) {
    const absl::int128 begin = std::max<absl::int128>(start, 0);
    const absl::int128 end =
        std::min<absl::int128>(start + run.length, extent_);
    if (begin >= end) return;
    Add({static_cast<int64_t>(begin),
         run.from + static_cast<int64_t>(begin - start) * run.step,
         static_cast<int64_t>(end - begin), run.step});
  };
  const absl::int128 first = run.to % period;
  const absl::int128 room = extent_ - first - run.length;
  const absl::int128 whole = room < 0 ? 0 : room / period + 1;
  add_clipped(first - period);
  Add({static_cast<int64_t>(first), run.from, run.length, run.step,
       static_cast<int64_t>(whole),
       whole > 1 ? static_cast<int64_t>(period) : 0});
  add_clipped(first + whole * period);
}

absl::Status CopyMapped(std::string_view op, const Backend& on,
                        const ConstView& input, absl::Span<const AxisMap> maps,
                        const View& output) {
  Dims run_counts;
  size_t batch = 1;
  for (const AxisMap& map : maps) {
    run_counts.push_back(static_cast<int64_t>(map.runs().size()));
    batch = std::min(batch * map.runs().size(), kCopiesPerBatch);
  }
  RESTRIDE_RETURN_IF_ERROR(CheckRoom(
      op, 2 * batch * CopyBytes(2 * output.rank()) + PlanningBytes(batch, 0)));
  std::vector<ConstView> from;
  std::vector<View> to;
  from.reserve(batch);
  to.reserve(batch);
  for (Odometer choice(run_counts); !choice.done();) {
    Block block = {input.layout().offset(), output.layout().offset()};
    for (size_t axis = 0; axis < maps.size(); ++axis) {
      const Run& run = maps[axis].runs()[choice.index()[axis]];
      const int64_t from_stride = input.strides()[axis];
      const int64_t to_stride = output.strides()[axis];
      block.from_offset += run.from * from_stride;
      block.to_offset += run.to * to_stride;
      block.AddAxis(run.repeats, 0, from_stride, run.period, to_stride);
      block.AddAxis(run.length, run.step, from_stride, 1, to_stride);
    }
    from.push_back(input.AsStrided(block.extents, block.from_strides,
                                   ElementOffset(block.from_offset)));
    to.push_back(output.AsStrided(block.extents, block.to_strides,
                                  ElementOffset(block.to_offset)));
    choice.Next();
    if (to.size() < kCopiesPerBatch && !choice.done()) continue;
    RESTRIDE_RETURN_IF_ERROR(to.size() == 1
                                 ? on.Copy(from[0], to[0], Overflow::kIeee)
                                 : on.CopyMany(from, to, Overflow::kIeee));
    from.clear();
    to.clear();
  }
  return absl::OkStatus();
}

}  // namespace restride::internal
