// Gather and scatter along one axis of a table, by index.
//
// For a table of shape [before..., extent, after...], the other tensor has
// shape [before..., shape of the indices..., after...]. Indices are i32 or i64,
// of any shape and strides. Where no element would move, they are not read. A
// destination shares no byte with another operand.

#ifndef RESTRIDE_KERNELS_INDEXING_H_
#define RESTRIDE_KERNELS_INDEXING_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/scalar.h"
#include "restride/kernels/view.h"

namespace restride {

struct IndexPolicy {
  BadIndex bad_index = BadIndex::kError;
  // If false, a negative index is a bad one. {BadIndex::kSkip, false} suits a
  // paged cache that marks padding with -1.
  bool wrap_negative = true;
};

struct GatherOptions : IndexPolicy {
  // What BadIndex::kFill writes: zero, or a value of the table's dtype.
  Scalar fill;
};

struct ScatterOptions : IndexPolicy {
  // A promise that no position is indexed twice, after any clamping. It saves a
  // sort and the scratch. If it is broken, the positions that repeat receive
  // unspecified values, and nothing else is harmed.
  bool distinct = false;
  // Otherwise: a contiguous view of any dtype on the back end's device, of at
  // least ScatterScratchBytes(). It is in use until the op has run.
  View scratch;
};

// output = numpy.take(table, indices, axis).
absl::Status Gather(const Backend& on, const ConstView& table,
                    const ConstView& indices, int64_t axis, const View& output,
                    const GatherOptions& options = {});

// table[..., indices, ...] = values, which broadcast to that shape. Where an
// index repeats, the last in row-major order wins, whole.
absl::Status Scatter(const Backend& on, const ConstView& values,
                     const ConstView& indices, int64_t axis, const View& table,
                     const ScatterOptions& options = {});

// table[..., indices, ...] += values, for the dtypes that Add takes. Where an
// index repeats, its values are added in row-major order of the indices, each
// sum rounded to the dtype, so every back end gives the same bits.
absl::Status ScatterAdd(const Backend& on, const ConstView& values,
                        const ConstView& indices, int64_t axis,
                        const View& table, const ScatterOptions& options = {});

// The scratch that either scatter needs for so many indices that may repeat. A
// back end that needs none gives 0.
absl::StatusOr<size_t> ScatterScratchBytes(const Backend& on,
                                           int64_t num_indices);

}  // namespace restride

#endif  // RESTRIDE_KERNELS_INDEXING_H_
