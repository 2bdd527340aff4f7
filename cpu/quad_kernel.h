// Builds four vectors of a shuffle at once: see shuffle_quads.h.

#ifndef RESTRIDE_CPU_QUAD_KERNEL_H_
#define RESTRIDE_CPU_QUAD_KERNEL_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "restride/cpu/loops.h"

namespace restride::cpu {

struct Quad {
  static constexpr int kVectors = 4;
  static constexpr int kVectorBytes = kLineBytes / kVectors;
  static constexpr int kMaxWindows = 8;
  // Where two vectors in a register have windows of their own. The offsets of
  // more would cost more than they save.
  static constexpr int kMaxUnsharedWindows = 4;
  static constexpr uint8_t kNotHere = 0x80;

  // For each byte: where it is in this window of its vector, or kNotHere.
  alignas(kLineBytes) uint8_t lanes[kMaxWindows][kLineBytes];
  int64_t from[kMaxWindows][kVectors];
  int64_t to[kVectors];
  int windows;
  bool shares;    // The vectors in a register have the windows of its first.
  bool together;  // The vectors follow each other.
};

// Of the CPU's SIMD target: one or two.
int VectorsInARegister();

struct QuadBuilders {
  using Build = void (*)(std::byte* to, const std::byte* from, const Quad& quad,
                         absl::Span<const Offsets> repeats);
  Build cached;
  Build streamed;  // For vectors that make a line.
};

QuadBuilders FindBuilders(const Quad& quad);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_QUAD_KERNEL_H_
