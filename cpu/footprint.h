// The lines of memory that a block of one operand lies in.

#ifndef RESTRIDE_CPU_FOOTPRINT_H_
#define RESTRIDE_CPU_FOOTPRINT_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "restride/cpu/loops.h"

namespace restride::cpu {

// Offsets count bytes from the block's first element.
class Footprint {
 public:
  // Only the `from` strides of the loops count.
  Footprint(LoopSpan loops, int64_t width);

  // The length of its stretches, in which no gap is as long as a line.
  int64_t stretch() const { return stretch_; }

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

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_FOOTPRINT_H_
