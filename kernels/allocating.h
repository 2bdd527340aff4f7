// The ops, returning new dense tensors. Each takes the arguments of the op of
// the same name, less the output.
//
//   absl::StatusOr<Tensor> joined = Concat(cpu, {a, b}, /*axis=*/1);
//   absl::StatusOr<Tensor> pooled = Concat({gpu, my_allocator}, {a, b}, 1);

#ifndef RESTRIDE_KERNELS_ALLOCATING_H_
#define RESTRIDE_KERNELS_ALLOCATING_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "restride/kernels/arithmetic.h"
#include "restride/kernels/arrange.h"
#include "restride/kernels/copy.h"
#include "restride/kernels/indexing.h"
#include "restride/kernels/join.h"
#include "restride/kernels/tensor.h"

namespace restride {

absl::StatusOr<Tensor> Copy(const Placement& on, const ConstView& input);
absl::StatusOr<Tensor> Cast(const Placement& on, const ConstView& input,
                            DType dtype, Overflow overflow = Overflow::kIeee);
absl::StatusOr<Tensor> Fill(const Placement& on, const Scalar& value,
                            DType dtype, const Shape& shape);

absl::StatusOr<Tensor> Concat(const Placement& on, const Inputs& inputs,
                              int64_t axis);
absl::StatusOr<Tensor> Stack(const Placement& on, const Inputs& inputs,
                             int64_t axis);
// One of the sizes may be -1, for the rest.
absl::StatusOr<std::vector<Tensor>> Split(const Placement& on,
                                          const ConstView& input,
                                          absl::Span<const int64_t> sizes,
                                          int64_t axis);
absl::StatusOr<std::vector<Tensor>> Unstack(const Placement& on,
                                            const ConstView& input,
                                            int64_t axis);

absl::StatusOr<Tensor> Pad(const Placement& on, const ConstView& input,
                           absl::Span<const PadWidth> widths,
                           const Padding& padding = {});
absl::StatusOr<Tensor> Roll(const Placement& on, const ConstView& input,
                            absl::Span<const int64_t> shifts,
                            absl::Span<const int64_t> axes);
absl::StatusOr<Tensor> Tile(const Placement& on, const ConstView& input,
                            absl::Span<const int64_t> repeats);

absl::StatusOr<Tensor> Binary(const Placement& on, BinaryOp op,
                              const ConstView& a, const ConstView& b);
// Under BadIndex::kSkip, what is skipped stays uninitialised.
absl::StatusOr<Tensor> Gather(const Placement& on, const ConstView& table,
                              const ConstView& indices, int64_t axis,
                              const GatherOptions& options = {});

}  // namespace restride

#endif  // RESTRIDE_KERNELS_ALLOCATING_H_
