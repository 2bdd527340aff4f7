// A planned gather or scatter, and what its indices stand for.

#ifndef RESTRIDE_CPU_INDEX_OP_H_
#define RESTRIDE_CPU_INDEX_OP_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "restride/cpu/loops.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/plan/plan.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {

struct IndexOp {
  // If so, each element of the table must be left to one task, which then meets
  // its positions in order.
  bool MayRepeat() const { return scatters && !mode.distinct; }

  plan::IndexPlan plan;
  DType dtype;
  DType index_dtype;
  Indexing indexing;
  bool scatters;
  ElementBits fill;  // Of a gather.
  ScatterMode mode;  // Of a scatter. The scratch is not needed.
};

// The bytes of a slice that lie closer together than two slices do: in the
// table, in the other tensor, and in both.
struct Compact {
  int64_t in_table;
  int64_t listed;
  int64_t both;
};
Compact CompactBytes(const IndexOp& op);

// Whether each slice is better copied by itself than run by run from a list.
bool SlicesAreCopies(const IndexOp& op);

// A slice with this much in one place is a copy in its own right.
inline constexpr int64_t kLargeSliceBytes = 512;

// A smaller table is in L2, or near enough that the core hides the wait.
inline constexpr int64_t kNearTable = 8 << 20;

inline constexpr int64_t kBad = -1;

template <typename Index>
int64_t LoadIndex(const std::byte* at) {
  Index index;
  std::memcpy(&index, at, sizeof(index));
  return index;
}

inline int64_t LoadIndex(const IndexOp& op, int64_t offset) {
  const std::byte* const at = op.plan.positions.from[0] + offset;
  return op.index_dtype == DType::kI32 ? LoadIndex<int32_t>(at)
                                       : LoadIndex<int64_t>(at);
}

// Wraps and clamps indices as an op asks. It has no branch, since which of them
// need it cannot be foreseen. A bad index stays outside the axis.
class Resolver {
 public:
  explicit Resolver(const IndexOp& op)
      : wrap_(op.indexing.wrap_negative ? op.plan.extent : 0) {
    if (op.indexing.bad_index != BadIndex::kClamp) return;
    least_ = 0;
    most_ = op.plan.extent - 1;
  }

  int64_t operator()(int64_t index) const {
    return std::min(std::max(index + (wrap_ & (index >> 63)), least_), most_);
  }

 private:
  int64_t wrap_;
  int64_t least_ = INT64_MIN;
  int64_t most_ = INT64_MAX;
};

// The place along the axis that an index stands for, or kBad.
inline int64_t Resolve(const IndexOp& op, int64_t index) {
  const int64_t place = Resolver(op)(index);
  return place >= 0 && place < op.plan.extent ? place : kBad;
}

// Where the slice of a position moves, given the place that its index stands
// for.
inline Offsets SliceAt(const IndexOp& op, int64_t place, Offsets position) {
  const int64_t in_table = place * op.plan.stride;
  return op.scatters ? Offsets{in_table, position.to}
                     : Offsets{position.to, in_table};
}

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_INDEX_OP_H_
