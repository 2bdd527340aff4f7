#include "restride/cpu/footprint.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "restride/cpu/loops.h"

namespace restride::cpu {

Footprint::Footprint(LoopSpan loops, int64_t width)
    : width_(width), stretch_(width) {
  Loops sorted;
  for (const Loop& loop : loops) {
    if (loop.from[0] == 0 || loop.extent == 1) continue;
    lowest_ += std::min<int64_t>(0, loop.from[0]) * (loop.extent - 1);
    sorted.push_back({loop.extent, 0, {std::abs(loop.from[0])}});
  }
  std::sort(sorted.begin(), sorted.end(),
            [](const Loop& a, const Loop& b) { return a.from[0] < b.from[0]; });
  for (const Loop& loop : sorted) {
    if (loop.from[0] - stretch_ < kLineBytes) {
      stretch_ += loop.from[0] * (loop.extent - 1);
    } else {
      stretches_.push_back(loop);
    }
  }
}

std::vector<int64_t> Footprint::Lines(int64_t step) const {
  const bool continued = step != 0 && std::abs(step) - stretch_ < kLineBytes;
  const int64_t first = continued && step > 0 ? (stretch_ - 1) % kLineBytes : 0;
  // An element seldom straddles two lines, and a longer stretch often does.
  const bool straddles = stretch_ > width_ && !continued;
  std::vector<int64_t> lines;
  lines.reserve(NumIterations(stretches_) * (stretch_ / kLineBytes + 2));
  LoopCursor cursor(stretches_);
  do {
    const int64_t start = lowest_ + cursor.at().from;
    for (int64_t i = first; i < stretch_; i += kLineBytes)
      lines.push_back(start + i);
    if (straddles) lines.push_back(start + stretch_ - 1);
  } while (cursor.Next());
  if (continued && step < 0) std::reverse(lines.begin(), lines.end());
  return lines;
}

double BytesRead(LoopSpan loops, int64_t width) {
  return Footprint(loops, width).Bytes();
}

bool Transposes(LoopSpan loops) {
  return std::any_of(loops.begin(), loops.end(), [&](const Loop& loop) {
    return loop.from[0] != 0 && std::abs(loop.from[0]) < kLineBytes &&
           std::abs(loops[0].from[0]) >= kLineBytes;
  });
}

double BytesWritten(LoopSpan loops, int64_t width) {
  return BytesRead(Reversed(loops), width);
}

}  // namespace restride::cpu
