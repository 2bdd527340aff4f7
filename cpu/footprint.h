// The lines of memory that a block of one operand lies in.

#ifndef RESTRIDE_CPU_FOOTPRINT_H_
#define RESTRIDE_CPU_FOOTPRINT_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "restride/cpu/loops.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {

// Offsets count bytes from the block's first element.
class Footprint {
 public:
  // Only the `from` strides of the loops count.
  Footprint(LoopSpan loops, int64_t width);

  // The length of its stretches, in which no gap is as long as a line.
  int64_t stretch() const { return stretch_; }

  int64_t stretches() const { return NumIterations(stretches_); }

  // About the size of its lines, used or not.
  int64_t Bytes() const {
    return NumIterations(stretches_) *
           (stretch_ + std::max<int64_t>(0, kLineBytes - width_));
  }

  // Offsets that hit every line at any alignment, in address order. If the
  // block is `continued` by another, the line that they may share is left to
  // that one.
  std::vector<int64_t> Lines(bool continued) const;

 private:
  int64_t width_;
  int64_t lowest_ = 0;
  int64_t stretch_;
  Loops stretches_;
};

// About the bytes of the lines that an elementwise op reads and writes.
template <int N>
int64_t Traffic(const plan::Nest<N>& nest, int64_t to_width,
                int64_t from_width) {
  int64_t bytes = 0;
  for (int s = -1; s < N; ++s) {
    Loops loops;
    for (int i = 0; i < nest.rank; ++i) {
      const plan::Axis<N>& axis = nest.axes[i];
      loops.push_back({axis.extent, 0, {s < 0 ? axis.to : axis.from[s]}});
    }
    bytes += Footprint(loops, s < 0 ? to_width : from_width).Bytes();
  }
  return bytes;
}

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_FOOTPRINT_H_
