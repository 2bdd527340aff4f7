// Copying between views. With the view algebra, that is strided gather, slice,
// slice assignment, transpose, flip and expand.

#ifndef RESTRIDE_KERNELS_COPY_H_
#define RESTRIDE_KERNELS_COPY_H_

#include "absl/status/status.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/conversion.h"
#include "restride/kernels/view.h"
#include "restride/kernels/view_list.h"

namespace restride {

// output[...] = input, bit for bit. The dtypes are equal, and the input
// broadcasts to the output's shape. The two share no byte, or are the same
// view.
absl::Status Copy(const Backend& on, const ConstView& input,
                  const View& output);

// Copy, converting between any two real dtypes in the same pass:
//   to bool              whether the value is nonzero, as NaN is
//   from bool            0 for a zero byte, else 1
//   integer to integer   wraps
//   float to integer     truncates and saturates; NaN gives 0
//   to a float           rounds once, to nearest, ties to even
// Between equal dtypes it is Copy. In place, the two dtypes have one width.
absl::Status Cast(const Backend& on, const ConstView& input, const View& output,
                  Overflow overflow = Overflow::kIeee);

// outputs[i][...] = inputs[i] for every i, in one pass. Each pair has a shape
// and a dtype of its own. An output shares no byte with another operand, except
// that it may be the same view as its own input.
absl::Status CopyMany(const Backend& on, const Inputs& inputs,
                      const Outputs& outputs, Conversion conversion = {});

}  // namespace restride

#endif  // RESTRIDE_KERNELS_COPY_H_
