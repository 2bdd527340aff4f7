// Copying between views. With the view algebra, that is strided gather, slice,
// slice assignment, transpose, flip and expand.

#ifndef RESTRIDE_KERNELS_COPY_H_
#define RESTRIDE_KERNELS_COPY_H_

#include "absl/status/status.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/view.h"
#include "restride/kernels/view_list.h"

namespace restride {

// output[...] = input, bit for bit. The dtypes are equal, and the input
// broadcasts to the output's shape. The two share no byte, or are the same
// view.
absl::Status Copy(const Backend& on, const ConstView& input,
                  const View& output);

// outputs[i][...] = inputs[i] for every i, in one pass. Each pair has a shape
// and a dtype of its own. An output shares no byte with another operand, except
// that it may be the same view as its own input.
absl::Status CopyMany(const Backend& on, const Inputs& inputs,
                      const Outputs& outputs);

}  // namespace restride

#endif  // RESTRIDE_KERNELS_COPY_H_
