// Runs byte shuffles that were compiled for a layout: see shuffle.h.

#ifndef RESTRIDE_CPU_SHUFFLE_KERNEL_H_
#define RESTRIDE_CPU_SHUFFLE_KERNEL_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"

namespace restride::cpu {

// One vector of the destination.
struct ShuffleOutput {
  static constexpr int kMaxBytes = 64;
  static constexpr uint8_t kKeep = 0xFF;

  // What becomes of the bytes that no window has.
  enum class Store : uint8_t {
    kWhole,     // There are none, or a later pass has them.
    kMerged,    // They are read and written back.
    kMasked,    // They are left alone.
    kStreamed,  // There are none, and the vector is a line. Not for tables.
  };

  // For each byte: which window has it, or kKeep; and where in that window, or
  // in its pair of windows if the kernel `shares`.
  alignas(kMaxBytes) uint8_t window[kMaxBytes];
  uint8_t lane[kMaxBytes];
  int64_t to;
  Store store;
};

// Loads windows, which are vectors of the source, and builds the next so many
// outputs from them.
struct ShufflePass {
  static constexpr int kMaxWindows = 16;

  int64_t from[kMaxWindows];
  int windows;
  int outputs;
};

struct ShuffleTables {
  size_t Bytes() const {
    return passes.capacity() * sizeof(ShufflePass) +
           outputs.capacity() * sizeof(ShuffleOutput) +
           (siblings.size() + repeats.size()) * sizeof(Offsets);
  }

  std::vector<ShufflePass> passes;
  std::vector<ShuffleOutput> outputs;
  // Each output is also built at these offsets, the first of which is zero,
  // from the same windows.
  std::vector<Offsets> siblings;
  // Where all of that is done.
  std::vector<Offsets> repeats;
};

// What the CPU's byte shuffle can do.
struct ShuffleKernel {
  int64_t vector_bytes;
  int max_windows;
  bool masks_stores;  // Whether it takes Store::kMasked.
  bool shares;        // Whether a pass may store more than once.
  void (*run)(std::byte* to, const std::byte* from, const ShuffleTables& tables,
              Fetches& fetches);
  // The same past the cache, where each output is a whole line. May be null.
  decltype(run) stream;
};

ShuffleKernel BestShuffleKernel();

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_SHUFFLE_KERNEL_H_
