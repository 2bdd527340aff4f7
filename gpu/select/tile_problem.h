// A copy, a join or a split, restated for the Tiles family: a whole and its
// pieces, in units as wide as their alignment allows.

#ifndef RESTRIDE_GPU_SELECT_TILE_PROBLEM_H_
#define RESTRIDE_GPU_SELECT_TILE_PROBLEM_H_

#include <cstddef>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/tiles.h"
#include "restride/gpu/select/rows.h"
#include "restride/kernels/plan/join.h"

namespace restride::gpu {

// A number for each axis.
using PerAxis = absl::InlinedVector<int64_t, 12>;

struct TileProblem {
  struct Piece {
    Address data;
    int64_t extent;  // Along the joined axis.
  };

  int rank() const { return static_cast<int>(extents.size()); }
  absl::Span<const int64_t> PieceStrides(size_t piece) const {
    return absl::MakeConstSpan(piece_strides).subspan(piece * rank(), rank());
  }
  double Bytes() const;
  // Whether the whole is the same at each index of an axis.
  bool Repeats(int axis) const {
    return whole_strides[axis] == 0 &&
           (index_strides.empty() || index_strides[axis] == 0);
  }

  bool gathers;    // Whether the whole is the source.
  int unit;        // 1, 2, 4 or 8 bytes. The destinations are aligned to it.
  int whole_unit;  // The same, unless a unit is converted on its way.
  // The pieces lie one after another along this axis. A copy has one too, of
  // extent 1.
  int joined;
  PerAxis extents;  // Of the whole, in units.
  Address whole;
  PerAxis whole_strides;  // Strides count bytes.
  absl::InlinedVector<Piece, 4> pieces;
  PerAxis piece_strides;
  // If not empty, it stands in for the image's strides in deciding the order in
  // which a piece takes its runs.
  PerAxis piece_order;

  // For a gather or a scatter, whose whole is the table: the strides of the
  // indices. Along their axes the whole's are 0, but each index moves it by
  // `index_step`, and the largest by `index_reach`.
  PerAxis index_strides;
  int64_t index_step = 0;
  int64_t index_reach = 0;

  int resident_threads = kResidentTileThreads;  // Of the kernel.
  // About the bytes of all the jobs in its launch, or 0 if it is alone.
  int64_t launch_bytes = 0;
};

// The whole is the copy's source if `gathers`, and else its destination.
TileProblem CopyProblem(const RowNest& rows, bool gathers);

// The part of a join or a split that has pieces [first, first + count).
TileProblem JoinProblem(const plan::JoinPlan& join, size_t first, size_t count);

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_SELECT_TILE_PROBLEM_H_
