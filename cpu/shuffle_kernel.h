// Runs byte shuffles that were compiled for a layout: see shuffle.h.

#ifndef RESTRIDE_CPU_SHUFFLE_KERNEL_H_
#define RESTRIDE_CPU_SHUFFLE_KERNEL_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "restride/cpu/loops.h"

namespace restride::cpu {

// Builds one vector of the destination from vectors of the source.
struct ShufflePass {
  static constexpr int kMaxBytes = 64;
  static constexpr int kMaxWindows = 8;
  static constexpr uint8_t kKeep = 0xFF;

  int64_t to;
  int64_t from[kMaxWindows];
  int windows;
  bool whole;  // No byte is kept.
  // For each byte: which window has it, or kKeep; and where in that window.
  uint8_t window[kMaxBytes];
  uint8_t lane[kMaxBytes];
};

// What the CPU's byte shuffle can do.
struct ShuffleKernel {
  int64_t vector_bytes;
  // If false, a pass reads the bytes that it keeps and writes them back.
  bool masks_stores;
  void (*run)(std::byte* to, const std::byte* from,
              absl::Span<const ShufflePass> passes,
              absl::Span<const Offsets> repeats);
};

ShuffleKernel BestShuffleKernel();

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_SHUFFLE_KERNEL_H_
