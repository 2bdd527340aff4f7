// Runs byte shuffles that were compiled for a layout: see shuffle.h.

#ifndef RESTRIDE_CPU_SHUFFLE_KERNEL_H_
#define RESTRIDE_CPU_SHUFFLE_KERNEL_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"

namespace restride::cpu {

// Builds one vector of the destination from vectors of the source.
struct ShufflePass {
  static constexpr int kMaxBytes = 64;
  static constexpr int kMaxWindows = 8;
  static constexpr uint8_t kKeep = 0xFF;

  // What becomes of the bytes that no window has.
  enum class Store : uint8_t {
    kWhole,   // There are none, or a later pass has them.
    kMerged,  // They are read and written back.
    kMasked,  // They are left alone.
  };

  int64_t to;
  int64_t from[kMaxWindows];
  int windows;
  Store store;
  // For each byte: which window has it, or kKeep; and where in that window.
  uint8_t window[kMaxBytes];
  uint8_t lane[kMaxBytes];
};

// What the CPU's byte shuffle can do.
struct ShuffleKernel {
  int64_t vector_bytes;
  bool masks_stores;  // Whether it takes Store::kMasked.
  void (*run)(std::byte* to, const std::byte* from,
              absl::Span<const ShufflePass> passes,
              absl::Span<const Offsets> repeats, Fetches& fetches);
};

ShuffleKernel BestShuffleKernel();

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_SHUFFLE_KERNEL_H_
