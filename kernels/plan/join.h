// The canonical form of concat, stack, split and unstack: pieces that lie one
// after another along an axis of a whole, and share all of its other loops.

#ifndef RESTRIDE_KERNELS_PLAN_JOIN_H_
#define RESTRIDE_KERNELS_PLAN_JOIN_H_

#include <cstddef>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/plan/nest.h"
#include "restride/kernels/view.h"
#include "restride/shape/dtype.h"

namespace restride::plan {

// Pointers are not const, since either side may be the destination.
struct JoinPlan {
  struct Loop {
    int64_t extent;
    int64_t stride;  // Bytes in the whole.
  };
  struct Piece {
    std::byte* data;
    // The positions that it takes along loop `axis`.
    int64_t start;
    int64_t extent;
    DType dtype;
  };

  // The byte strides of a piece, one for each loop. A piece of extent 1 has the
  // whole's stride, in its own elements, along `axis`.
  const int64_t* Strides(size_t piece) const {
    return strides.data() + piece * loops.size();
  }

  // Whether two pieces differ only in where they are.
  bool Alike(size_t a, size_t b) const {
    if (pieces[a].extent != pieces[b].extent ||
        pieces[a].dtype != pieces[b].dtype)
      return false;
    for (size_t i = 0; i < loops.size(); ++i) {
      if (Strides(a)[i] != Strides(b)[i]) return false;
    }
    return true;
  }

  // The canonical copy of one piece, into the whole or out of it.
  Nest<1> PieceNest(size_t piece) const;

  bool splits;  // Whether the whole is the source.
  std::byte* whole;
  DType dtype;  // Of the whole.
  // Innermost first by the whole's strides, which are not negative; a split's
  // strides of 0 come last. Neighbours are merged where every piece allows it.
  // Only loop `axis` may have an extent of 1.
  absl::InlinedVector<Loop, 8> loops;
  int axis;
  // In order of `start`, with no gap. Empty pieces are left out.
  absl::InlinedVector<Piece, 8> pieces;
  absl::InlinedVector<int64_t, 32> strides;
};

// The whole is not empty.
JoinPlan PlanJoin(absl::Span<const ConstView> pieces, JoinAxis along,
                  const View& whole);
JoinPlan PlanSplit(const ConstView& whole, JoinAxis along,
                   absl::Span<const View> pieces);

}  // namespace restride::plan

#endif  // RESTRIDE_KERNELS_PLAN_JOIN_H_
