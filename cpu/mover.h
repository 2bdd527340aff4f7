// The copy of one block that is in cache, by the kernel that suits its layout.

#ifndef RESTRIDE_CPU_MOVER_H_
#define RESTRIDE_CPU_MOVER_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "restride/cpu/loops.h"
#include "restride/cpu/shuffle.h"
#include "restride/cpu/transpose.h"

namespace restride::cpu {

// Planned once for a layout, then run at any number of addresses.
class Mover {
 public:
  enum class Kernel { kRuns, kSplat, kTranspose, kShuffle };

  // The destination's strides are positive. `uses`, the number of calls to
  // expect, decides how much planning is worth doing.
  Mover(LoopSpan loops, int64_t width, Gaps gaps, int64_t uses);

  Kernel kernel() const { return kernel_; }

  void Run(std::byte* to, const std::byte* from) const;

 private:
  Kernel kernel_ = Kernel::kRuns;
  int64_t run_;      // Bytes that are contiguous on both sides.
  int64_t row_ = 0;  // Bytes that kSplat fills with one run.
  Loops loops_;
  std::optional<Transpose> transpose_;
  std::optional<Shuffle> shuffle_;
};

// A copy of up to this many bytes is one block, and needs no walk.
inline constexpr int64_t kOneBlockBytes = 16 << 10;

// Runs a canonical copy as one block, at the least cost for a call. Uses up
// `nest`.
void MoveOnce(plan::Nest<1>& nest, int64_t width);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_MOVER_H_
