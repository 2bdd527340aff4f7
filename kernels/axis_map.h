// The lowering that Pad, Roll and Tile share. Each maps the positions of every
// output axis to those of an input axis, in a few evenly spaced runs; one run
// from each axis makes one strided copy.

#ifndef RESTRIDE_KERNELS_AXIS_MAP_H_
#define RESTRIDE_KERNELS_AXIS_MAP_H_

#include <cstdint>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/numeric/int128.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/view.h"

namespace restride::internal {

// For r < repeats and i < length, output position to + r * period + i takes
// input position from + i * step.
struct Run {
  int64_t to;
  int64_t from;
  int64_t length;
  int64_t step = 1;  // 1, 0 or -1.
  int64_t repeats = 1;
  int64_t period = 0;
};

// The runs of one output axis.
class AxisMap {
 public:
  explicit AxisMap(int64_t extent) : extent_(extent) {}

  // Adds `run`, unless it is empty.
  void Add(const Run& run);

  // Adds `run`, moved by every multiple of `period` and clipped to the axis:
  // three runs at most. A reflection's period is up to twice an extent, hence
  // the wide type.
  void AddPeriodic(const Run& run, absl::int128 period);

  absl::Span<const Run> runs() const { return runs_; }

 private:
  int64_t extent_;
  absl::InlinedVector<Run, 3> runs_;
};

// Copies every combination of one run from each axis. The views are validated,
// not empty, and have one axis for each map.
absl::Status CopyMapped(std::string_view op, const Backend& on,
                        const ConstView& input, absl::Span<const AxisMap> maps,
                        const View& output);

}  // namespace restride::internal

#endif  // RESTRIDE_KERNELS_AXIS_MAP_H_
