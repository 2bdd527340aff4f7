// What a tile looks like from one operand: which of its axes form a run.

#ifndef RESTRIDE_GPU_SELECT_TILE_OPERAND_H_
#define RESTRIDE_GPU_SELECT_TILE_OPERAND_H_

#include <cstddef>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/select/tile_problem.h"

namespace restride::gpu {

using AxisList = absl::InlinedVector<int, 12>;

// The longest stretch of an operand's memory that a tile covers.
struct Run {
  AxisList axes;  // Innermost first. Only the last may be partly in the tile.
  int64_t bytes;  // From its first byte to its last, gaps included.
  // If it has gaps that must be skipped: `kept` bytes of every `period`.
  int64_t period = 0;
  int64_t kept = 0;
  int next = -1;  // An axis along which a larger tile would lengthen it.
};

class TileOperand {
 public:
  // `problem` must outlive the result.
  static TileOperand Whole(const TileProblem& problem);
  // A part of a piece, with the given extent along the joined axis.
  static TileOperand Piece(const TileProblem& problem, size_t piece,
                           int64_t extent);

  int64_t extent(int axis) const {
    return axis == problem_->joined ? joined_extent_ : problem_->extents[axis];
  }
  int64_t stride(int axis) const { return strides_[axis]; }
  bool is_source() const { return is_source_; }
  // Whether it is the same at each index of an axis.
  bool Repeats(int axis) const {
    return is_whole_ ? problem_->Repeats(axis) : strides_[axis] == 0;
  }
  // The axes along which it moves through memory, by the size of the stride.
  const AxisList& order() const { return order_; }

  // The lowest byte that it touches, from its first element, and the bytes
  // from there to its end.
  int64_t Lowest() const;
  int64_t Span() const;

  // Stops adding axes once the run has `enough` bytes.
  Run FindRun(const PerAxis& tile, int64_t enough = INT64_MAX) const;

  // The strides, or-ed together, of the axes that are not in the run.
  Address BitsOutside(const Run& run) const;

 private:
  TileOperand(const TileProblem& problem, absl::Span<const int64_t> strides,
              int64_t joined_extent, bool is_whole);

  const TileProblem* problem_;
  absl::Span<const int64_t> strides_;
  int64_t joined_extent_;
  int unit_;
  bool is_whole_;
  bool is_source_;
  // A source whole goes into the image as it lies, gaps, overlaps and all.
  bool verbatim_;
  AxisList order_;
};

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_SELECT_TILE_OPERAND_H_
