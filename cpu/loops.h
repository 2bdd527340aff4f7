// Short lists of copy loops, and the walk over them.

#ifndef RESTRIDE_CPU_LOOPS_H_
#define RESTRIDE_CPU_LOOPS_H_

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {

inline constexpr int64_t kLineBytes = 64;

// Loops come innermost first, as in a nest.
using Loop = plan::Axis<1>;
using Loops = absl::InlinedVector<Loop, 4>;
using LoopSpan = absl::Span<const Loop>;

inline LoopSpan LoopsOf(const plan::Nest<1>& nest) {
  return LoopSpan(nest.axes, nest.rank);
}

// The canonical form of a copy. It needs its addresses only if a stride of the
// destination is negative.
inline plan::Nest<1> CanonicalNest(LoopSpan loops, std::byte* to = nullptr,
                                   const std::byte* from = nullptr) {
  plan::Nest<1> nest;
  nest.to = to;
  nest.from[0] = from;
  for (const Loop& loop : loops) {
    if (loop.extent > 1) nest.Push(loop);
  }
  plan::Canonicalize(nest);
  return nest;
}

constexpr int64_t CeilDiv(int64_t a, int64_t b) {
  return a / b + (a % b != 0 ? 1 : 0);
}

// The largest divisor of `n` that is at most `most`, or 1.
constexpr int64_t LargestDivisor(int64_t n, int64_t most) {
  int64_t divisor = std::clamp<int64_t>(most, 1, n);
  while (n % divisor != 0) --divisor;
  return divisor;
}

// Sorts strides by magnitude, but 0 last.
constexpr uint64_t Nearness(int64_t stride) {
  return static_cast<uint64_t>(stride < 0 ? -stride : stride) - 1;
}

inline void SortBySource(Loops& loops) {
  std::sort(loops.begin(), loops.end(), [](const Loop& a, const Loop& b) {
    return std::pair(Nearness(a.from[0]), a.to) <
           std::pair(Nearness(b.from[0]), b.to);
  });
}

inline int64_t NumIterations(LoopSpan loops) {
  int64_t count = 1;
  for (const Loop& loop : loops) count *= loop.extent;
  return count;
}

// `loops` with a dense destination, in the order of the loops.
inline Loops ToStage(LoopSpan loops, int64_t width) {
  Loops staged(loops.begin(), loops.end());
  for (Loop& loop : staged) {
    loop.to = width;
    width *= loop.extent;
  }
  return staged;
}

// `loops` with a dense source, likewise.
inline Loops FromStage(LoopSpan loops, int64_t width) {
  Loops staged(loops.begin(), loops.end());
  for (Loop& loop : staged) {
    loop.from[0] = width;
    width *= loop.extent;
  }
  return staged;
}

// The copy the other way.
inline Loops Reversed(LoopSpan loops) {
  Loops reversed(loops.begin(), loops.end());
  for (Loop& loop : reversed) std::swap(loop.to, loop.from[0]);
  return reversed;
}

// Whether both sides are dense, in the order of the loops.
inline bool IsDense(LoopSpan loops, int64_t width) {
  for (const Loop& loop : loops) {
    if (loop.to != width || loop.from[0] != width) return false;
    width *= loop.extent;
  }
  return true;
}

// Bytes from the first element of the destination, and of the source.
struct Offsets {
  int64_t to = 0;
  int64_t from = 0;
};

// An odometer over loops, which must outlive it.
class LoopCursor {
 public:
  explicit LoopCursor(LoopSpan loops) : loops_(loops) {
    for (size_t i = 0; i < loops.size(); ++i) index_[i] = 0;
  }

  // Starts at iteration `first`.
  LoopCursor(LoopSpan loops, int64_t first) : loops_(loops) {
    for (size_t i = 0; i < loops.size(); ++i) {
      index_[i] = first % loops[i].extent;
      first /= loops[i].extent;
      at_.to += index_[i] * loops[i].to;
      at_.from += index_[i] * loops[i].from[0];
    }
  }

  const Offsets& at() const { return at_; }

  // Returns false, and is at the first iteration again, after the last.
  bool Next() {
    for (size_t i = 0; i < loops_.size(); ++i) {
      const Loop& loop = loops_[i];
      if (++index_[i] < loop.extent) {
        at_.to += loop.to;
        at_.from += loop.from[0];
        return true;
      }
      index_[i] = 0;
      at_.to -= loop.to * (loop.extent - 1);
      at_.from -= loop.from[0] * (loop.extent - 1);
    }
    return false;
  }

 private:
  LoopSpan loops_;
  Offsets at_;
  int64_t index_[plan::kMaxAxes];
};

// The offsets of every iteration, in order.
inline std::vector<Offsets> ListOffsets(LoopSpan loops) {
  std::vector<Offsets> list(NumIterations(loops));
  int64_t done = 1;
  for (const Loop& loop : loops) {
    for (int64_t i = 0; i < done; ++i) {
      const Offsets first = list[i];
      for (int64_t step = 1; step < loop.extent; ++step) {
        list[step * done + i] = {first.to + step * loop.to,
                                 first.from + step * loop.from[0]};
      }
    }
    done *= loop.extent;
  }
  return list;
}

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_LOOPS_H_
