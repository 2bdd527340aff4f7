// Fill, pad, roll and tile, as NumPy has them. They are fills of, and copies
// into, views of the output, which shares no byte with the input.

#ifndef RESTRIDE_KERNELS_ARRANGE_H_
#define RESTRIDE_KERNELS_ARRANGE_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/scalar.h"
#include "restride/kernels/view.h"
#include "restride/shape/infer_ops.h"

namespace restride {

absl::Status Fill(const Backend& on, const Scalar& value, const View& output);

// How Pad extends its input: by zeros, by another constant or by a mode.
struct Padding {
  Padding() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  Padding(PadMode mode) : mode(mode) {}
  Padding(const Scalar& constant) : constant(constant) {}
  // NOLINTEND(google-explicit-constructor)

  PadMode mode = PadMode::kConstant;
  Scalar constant;
};

// One width for each axis. A width may be longer than its axis, in any mode.
//
//   Pad(on, image, {{1, 1}, {1, 1}, {0, 0}}, PadMode::kReflect, output);
absl::Status Pad(const Backend& on, const ConstView& input,
                 absl::Span<const PadWidth> widths, const Padding& padding,
                 const View& output);

// Moves each element `shifts[i]` positions up axis `axes[i]`, wrapping around.
// The shifts of an axis that is named twice add up.
absl::Status Roll(const Backend& on, const ConstView& input,
                  absl::Span<const int64_t> shifts,
                  absl::Span<const int64_t> axes, const View& output);

// Repeats the whole input along each axis. See InferTile.
absl::Status Tile(const Backend& on, const ConstView& input,
                  absl::Span<const int64_t> repeats, const View& output);

}  // namespace restride

#endif  // RESTRIDE_KERNELS_ARRANGE_H_
