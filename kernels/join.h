// Joining many views into one, and parting one into many, in one pass. Every
// operand has strides of its own, and all have one dtype unless a conversion is
// asked for. An output shares no byte with another operand. Axes count from the
// end when negative.

#ifndef RESTRIDE_KERNELS_JOIN_H_
#define RESTRIDE_KERNELS_JOIN_H_

#include <cstdint>

#include "absl/status/status.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/conversion.h"
#include "restride/kernels/view.h"
#include "restride/kernels/view_list.h"

namespace restride {

// Puts the inputs, whose shapes differ only on `axis`, one after another.
absl::Status Concat(const Backend& on, const Inputs& inputs, int64_t axis,
                    const View& output, Conversion conversion = {});

// Puts input i at position i of the output's `axis`.
absl::Status Stack(const Backend& on, const Inputs& inputs, int64_t axis,
                   const View& output, Conversion conversion = {});

// The inverse of Concat. The outputs' shapes give the sizes; InferSplit and
// EqualSizes work those out.
absl::Status Split(const Backend& on, const ConstView& input, int64_t axis,
                   const Outputs& outputs);

// The inverse of Stack.
absl::Status Unstack(const Backend& on, const ConstView& input, int64_t axis,
                     const Outputs& outputs);

}  // namespace restride

#endif  // RESTRIDE_KERNELS_JOIN_H_
