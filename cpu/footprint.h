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

  // Whether its stretches lie at one pitch, as do those `step` bytes further
  // up.
  bool KeepsItsPitch(int64_t step) const {
    return stretches_.size() == 1 &&
           step == stretches() * stretches_[0].from[0];
  }

  // About the size of its lines, used or not.
  double Bytes() const {
    return static_cast<double>(stretches()) *
           static_cast<double>(stretch_ +
                               std::max<int64_t>(0, kLineBytes - width_));
  }

  // Offsets that hit every line at any alignment, in address order. If the
  // block continues one that lies `step` bytes before it, the line that they
  // may share is left to that one, and the order is that of the step: the
  // hardware runs ahead of prefetches that keep one direction.
  std::vector<int64_t> Lines(int64_t step = 0) const;

 private:
  int64_t width_;
  int64_t lowest_ = 0;
  int64_t stretch_;
  Loops stretches_;
};

// About the bytes of the lines that a copy reads, and of those that it writes.
double BytesRead(LoopSpan loops, int64_t width);
double BytesWritten(LoopSpan loops, int64_t width);

// Whether a copy's source has a loop within lines that is not its first.
bool Transposes(LoopSpan loops);

// The traffic of an op that touches lines of so many bytes, which broadcasts
// can make more than any memory would hold. One that `rearranges` them is
// slower, and so leaves other cores more time to evict them.
inline int64_t AsTraffic(double bytes, bool rearranges) {
  return static_cast<int64_t>(std::min(bytes * (rearranges ? 1.5 : 1), 0x1p62));
}

// Of an elementwise op.
template <int N>
int64_t Traffic(const plan::Nest<N>& nest, int64_t to_width,
                int64_t from_width) {
  double bytes = 0;
  bool transposes = false;
  for (int s = 0; s < N; ++s) {
    Loops loops;
    for (int i = 0; i < nest.rank; ++i) {
      const plan::Axis<N>& axis = nest.axes[i];
      loops.push_back({axis.extent, axis.to, {axis.from[s]}});
    }
    bytes += BytesRead(loops, from_width);
    if (s == 0) bytes += BytesWritten(loops, to_width);
    transposes |= Transposes(loops);
  }
  return AsTraffic(bytes, transposes);
}

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_FOOTPRINT_H_
