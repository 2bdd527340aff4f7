// The canonical form of an elementwise op: a nest of loops over byte strides.
// Plain structs with no Abseil, so that device code can include them.

#ifndef RESTRIDE_KERNELS_PLAN_NEST_H_
#define RESTRIDE_KERNELS_PLAN_NEST_H_

#include <cstddef>
#include <cstdint>

namespace restride::plan {

inline constexpr int kMaxAxes = 64;

// One loop over a destination and N sources. Strides count bytes.
template <int N>
struct Axis {
  int64_t extent;
  int64_t to;
  int64_t from[N];
};

// Loops, innermost first. Rank 0 is one element; there is no empty nest.
// In canonical form no extent is 1, the destination's strides are positive
// and rise outwards, and no two neighbours could be one loop.
//
// Only the first `rank` axes are ever initialised or copied, so that a small
// call does not pay for the largest rank.
template <int N>
struct Nest {
  Nest() {}  // Not defaulted: `Nest{}` would then clear the axes.
  Nest(const Nest& other) { *this = other; }
  Nest& operator=(const Nest& other) {
    if (this == &other) return *this;
    to = other.to;
    for (int s = 0; s < N; ++s) from[s] = other.from[s];
    rank = other.rank;
    for (int i = 0; i < rank; ++i) axes[i] = other.axes[i];
    return *this;
  }

  void Push(const Axis<N>& axis) { axes[rank++] = axis; }

  void Erase(int index) {
    --rank;
    for (int i = index; i < rank; ++i) axes[i] = axes[i + 1];
  }

  int64_t NumElements() const {
    int64_t count = 1;
    for (int i = 0; i < rank; ++i) count *= axes[i].extent;
    return count;
  }

  std::byte* to = nullptr;
  const std::byte* from[N] = {};
  int rank = 0;
  Axis<N> axes[kMaxAxes];
};

// Whether `outer` carries on where `inner` ends. The product wraps rather than
// overflows: it lies one step past a valid span, and below 2^64 in magnitude.
constexpr bool Continues(int64_t inner, int64_t inner_extent, int64_t outer) {
  return static_cast<uint64_t>(inner) * static_cast<uint64_t>(inner_extent) ==
             static_cast<uint64_t>(outer) &&
         (inner < 0) == (outer < 0);
}

// The same for every operand.
template <int N>
constexpr bool Extends(const Axis<N>& inner, const Axis<N>& outer) {
  for (int s = 0; s < N; ++s) {
    if (!Continues(inner.from[s], inner.extent, outer.from[s])) return false;
  }
  return Continues(inner.to, inner.extent, outer.to);
}

// Walks backwards along each axis whose destination stride is negative.
template <int N>
void FlipToAscending(Nest<N>& nest) {
  for (int i = 0; i < nest.rank; ++i) {
    Axis<N>& axis = nest.axes[i];
    if (axis.to >= 0) continue;
    nest.to += axis.to * (axis.extent - 1);
    axis.to = -axis.to;
    for (int s = 0; s < N; ++s) {
      nest.from[s] += axis.from[s] * (axis.extent - 1);
      axis.from[s] = -axis.from[s];
    }
  }
}

// Orders the axes by destination stride. An insertion sort, since nests are
// short and usually in order already.
template <int N>
void SortByDestination(Nest<N>& nest) {
  for (int i = 1; i < nest.rank; ++i) {
    if (nest.axes[i - 1].to <= nest.axes[i].to) continue;
    const Axis<N> axis = nest.axes[i];
    int j = i;
    for (; j > 0 && nest.axes[j - 1].to > axis.to; --j) {
      nest.axes[j] = nest.axes[j - 1];
    }
    nest.axes[j] = axis;
  }
}

// Makes one loop of neighbours that continue each other in every operand.
// The order in which elements are visited stays as it is.
template <int N>
void MergeNeighbours(Nest<N>& nest) {
  if (nest.rank < 2) return;
  int last = 0;
  for (int i = 1; i < nest.rank; ++i) {
    Axis<N>& inner = nest.axes[last];
    const Axis<N>& outer = nest.axes[i];
    if (Extends(inner, outer)) {
      inner.extent *= outer.extent;
    } else if (++last != i) {
      nest.axes[last] = outer;
    }
  }
  nest.rank = last + 1;
}

// Brings a nest with no extent of 1 into canonical form.
template <int N>
void Canonicalize(Nest<N>& nest) {
  FlipToAscending(nest);
  SortByDestination(nest);
  MergeNeighbours(nest);
}

// For a canonical copy of `width`-byte elements: removes the innermost axis if
// both sides are contiguous along it, and returns the bytes of what is then an
// element. A copy depends on nothing else of its dtype.
inline int64_t FoldRun(Nest<1>& nest, int64_t width) {
  if (nest.rank == 0) return width;
  const Axis<1> inner = nest.axes[0];
  if (inner.to != width || inner.from[0] != width) return width;
  nest.Erase(0);
  return width * inner.extent;
}

}  // namespace restride::plan

#endif  // RESTRIDE_KERNELS_PLAN_NEST_H_
