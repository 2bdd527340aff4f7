// Plans the jobs of the Rows and Fill families, and knows what Rows is bad at.

#ifndef RESTRIDE_GPU_SELECT_ROWS_H_
#define RESTRIDE_GPU_SELECT_ROWS_H_

#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/rows.h"
#include "restride/gpu/select/batch.h"
#include "restride/gpu/tuning.h"
#include "restride/kernels/plan/nest.h"

namespace restride::gpu {

// A canonical copy of rows that are contiguous on both sides.
class RowNest {
 public:
  // `nest` must outlive this. Its own elements are the rows.
  RowNest(const plan::Nest<1>& nest, int64_t row_bytes);

  const plan::Nest<1>& nest() const { return *nest_; }
  int64_t row_bytes() const { return row_bytes_; }
  Address from() const { return AddressOf(nest_->from[0]); }
  Address to() const { return AddressOf(nest_->to); }

  // Or-ed together: the address of the first row, its length and the strides.
  Address from_bits() const { return from_bits_; }
  Address to_bits() const { return to_bits_; }

  int64_t slots_per_row() const { return slots_per_row_; }
  int64_t slots() const { return slots_per_row_ * rows_; }

 private:
  const plan::Nest<1>* nest_;
  int64_t row_bytes_;
  int64_t rows_ = 1;
  Address from_bits_;
  Address to_bits_;
  int64_t slots_per_row_;
};

// Why Rows would waste bandwidth on this copy, or null if it would not.
const char* ObjectionToRows(const RowNest& rows, const Tuning& tuning);

// Appends a RowPlan and its loops.
void AppendRowWalk(const RowNest& rows, Records& records);

// These two need rows.slots() to be below 2^31. If `job` holds the same records
// already, it keeps its place in a batch.
void PlanRows(const RowNest& rows, const Tuning& tuning, JobPlan& job);
void PlanFillRows(const RowNest& rows, const FillPattern& pattern,
                  const Tuning& tuning, JobPlan& job);

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_SELECT_ROWS_H_
