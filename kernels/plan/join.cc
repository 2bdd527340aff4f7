#include "restride/kernels/plan/join.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <type_traits>
#include <utility>

#include "absl/types/span.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/plan/nest.h"
#include "restride/kernels/view.h"
#include "restride/shape/dtype.h"
#include "restride/shape/prefetch.h"

namespace restride::plan {
namespace {

using internal::kPrefetchDistance;
using internal::Prefetch;

// An axis of the whole. Its stride counts elements.
struct WholeAxis {
  int64_t extent;
  int64_t stride;
  int in_piece;  // The same axis of a piece; unused for a stacked join axis.
  bool flipped;
  bool joined;
  bool merges;  // With the axis inside it.
};

// Lists the axes that matter, innermost first, and returns how many there are.
int OrderAxes(const ConstView& whole, JoinAxis along, WholeAxis* axes) {
  // Unsigned, so that a stride of 0 sorts last.
  const auto key = [](const WholeAxis& a) {
    return static_cast<uint64_t>(a.stride) - 1;
  };
  int rank = 0;
  for (int i = whole.rank() - 1; i >= 0; --i) {
    const int64_t extent = whole.shape()[i];
    if (extent == 1 && i != along.axis) continue;
    const int64_t stride = extent == 1 ? 0 : whole.strides()[i];
    const int in_piece = along.stacked && i > along.axis ? i - 1 : i;
    const WholeAxis axis = {extent,     std::abs(stride), in_piece,
                            stride < 0, i == along.axis,  false};
    int j = rank++;
    for (; j > 0 && key(axes[j - 1]) > key(axis); --j) axes[j] = axes[j - 1];
    axes[j] = axis;
  }
  return rank;
}

int64_t JoinedExtent(const ConstView& piece, JoinAxis along) {
  return along.stacked ? 1 : piece.shape()[along.axis];
}

int64_t WalkedStride(const int64_t* strides, const WholeAxis& axis) {
  const int64_t stride = strides[axis.in_piece];
  return axis.flipped ? -stride : stride;
}

template <typename PieceView>
void FindMerges(absl::Span<const PieceView> pieces, JoinAxis along,
                WholeAxis* axes, int rank) {
  for (int i = 1; i < rank; ++i) {
    const WholeAxis& inner = axes[i - 1];
    WholeAxis& outer = axes[i];
    const auto allows = [&](const ConstView& piece) {
      const int64_t extent = JoinedExtent(piece, along);
      const int64_t* const strides = piece.strides().data();
      return extent == 0 || (outer.joined && extent == 1) ||
             Continues(WalkedStride(strides, inner), inner.extent,
                       WalkedStride(strides, outer));
    };
    outer.merges = !inner.joined &&
                   Continues(inner.stride, inner.extent, outer.stride) &&
                   ((outer.joined && along.stacked) ||
                    std::all_of(pieces.begin(), pieces.end(), allows));
  }
}

template <typename PieceView>
[[gnu::flatten]] JoinPlan Plan(absl::Span<const PieceView> pieces,
                               JoinAxis along, const ConstView& whole) {
  WholeAxis axes[kMaxAxes];
  const int rank = OrderAxes(whole, along, axes);
  const size_t distinct = along.alike ? 1 : pieces.size();
  FindMerges(pieces.first(distinct), along, axes, rank);

  JoinPlan plan;
  plan.splits = std::is_same_v<PieceView, View>;
  plan.whole = const_cast<std::byte*>(whole.data());
  plan.dtype = whole.dtype();
  const auto whole_width = int64_t{whole.element_bytes()};
  int64_t scale = 1;  // Positions of the joined loop to one of the join axis.
  bool reversed = false;
  for (int i = 0; i < rank; ++i) {
    const WholeAxis& axis = axes[i];
    const int64_t stride = axis.stride * whole_width;
    if (axis.flipped) plan.whole -= stride * (axis.extent - 1);
    // Field by field: a copy of a struct that was just stored stalls.
    if (!axis.merges) plan.loops.emplace_back().stride = stride;
    JoinPlan::Loop& loop = plan.loops.back();
    const int64_t inside = axis.merges ? loop.extent : 1;
    loop.extent = inside * axis.extent;
    if (axis.joined) {
      plan.axis = static_cast<int>(plan.loops.size()) - 1;
      scale = inside;
      reversed = axis.flipped;
    }
  }

  plan.pieces.reserve(pieces.size());
  plan.strides.resize(pieces.size() * plan.loops.size());
  int64_t* next_stride = plan.strides.data();
  int64_t start = 0;
  const auto piece_at = [&](size_t p) -> const ConstView& {
    return pieces[reversed ? pieces.size() - 1 - p : p];
  };
  for (size_t p = 0; p < distinct; ++p) {
    if (p + kPrefetchDistance < distinct)
      Prefetch(piece_at(p + kPrefetchDistance));
    const ConstView& piece = piece_at(p);
    const int64_t joined_extent = JoinedExtent(piece, along);
    if (joined_extent == 0) continue;
    const auto width = int64_t{piece.element_bytes()};
    const int64_t* const strides = piece.strides().data();
    auto* data = const_cast<std::byte*>(piece.data());
    for (int i = 0; i < rank; ++i) {
      const WholeAxis& axis = axes[i];
      const int64_t extent = axis.joined ? joined_extent : axis.extent;
      // Unsigned, since nothing bounds the stride of a piece of extent 1.
      const auto stride = static_cast<int64_t>(
          static_cast<uint64_t>(extent == 1 ? axis.stride
                                            : WalkedStride(strides, axis)) *
          width);
      if (axis.flipped) data -= stride * (extent - 1);
      if (!axis.merges) *next_stride++ = stride;
    }
    plan.pieces.emplace_back() = {data, start, joined_extent * scale,
                                  piece.dtype()};
    start += joined_extent * scale;
  }
  if (!along.alike) return plan;

  // The others repeat the first. Of each view this reads one line in four: the
  // one that starts with its status.
  const ptrdiff_t shift = plan.pieces[0].data - piece_at(0).data();
  const int64_t extent = start;
  const DType dtype = pieces[0].dtype();
  for (size_t p = 1; p < pieces.size(); ++p, start += extent) {
    if (p + kPrefetchDistance < pieces.size())
      Prefetch(piece_at(p + kPrefetchDistance).status());
    plan.pieces.emplace_back() = {
        const_cast<std::byte*>(piece_at(p).data()) + shift, start, extent,
        dtype};
  }
  const size_t loops = plan.loops.size();
  int64_t* const strides = plan.strides.data();
  for (size_t i = 0; i < loops; ++i) {
    const int64_t stride = strides[i];
    for (size_t p = 1; p < pieces.size(); ++p) strides[p * loops + i] = stride;
  }
  return plan;
}

}  // namespace

[[gnu::flatten]] Nest<1> JoinPlan::PieceNest(size_t piece) const {
  const Piece& p = pieces[piece];
  std::byte* const in_whole = whole + p.start * loops[axis].stride;
  Nest<1> nest;
  nest.to = splits ? p.data : in_whole;
  nest.from[0] = splits ? in_whole : p.data;
  for (int i = 0; i < static_cast<int>(loops.size()); ++i) {
    Axis<1> loop = {i == axis ? p.extent : loops[i].extent,
                    loops[i].stride,
                    {Strides(piece)[i]}};
    if (splits) std::swap(loop.to, loop.from[0]);
    if (loop.extent > 1) nest.Push(loop);
  }
  Canonicalize(nest);
  return nest;
}

JoinPlan PlanJoin(absl::Span<const ConstView> pieces, JoinAxis along,
                  const View& whole) {
  return Plan(pieces, along, whole);
}

JoinPlan PlanSplit(const ConstView& whole, JoinAxis along,
                   absl::Span<const View> pieces) {
  return Plan(pieces, along, whole);
}

}  // namespace restride::plan
