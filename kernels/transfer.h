// Moving tensors between the host and a back end's device. Unlike the ops,
// these wait for the device, and allocate on it unless both sides are
// contiguous.

#ifndef RESTRIDE_KERNELS_TRANSFER_H_
#define RESTRIDE_KERNELS_TRANSFER_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "restride/kernels/tensor.h"
#include "restride/kernels/view.h"

namespace restride {

// The two views have one shape and one dtype, and any strides. A strided input
// travels whole, gaps included, and the device gathers it.
absl::Status Upload(const Placement& on, const ConstView& host_input,
                    const View& output);

// The output must be contiguous. Returns any data error of earlier work.
absl::Status Download(const Placement& on, const ConstView& input,
                      const View& host_output);

// The same, into a new dense tensor.
absl::StatusOr<Tensor> Upload(const Placement& on, const ConstView& host_input);
absl::StatusOr<Tensor> Download(const Placement& on, const ConstView& input);

}  // namespace restride

#endif  // RESTRIDE_KERNELS_TRANSFER_H_
