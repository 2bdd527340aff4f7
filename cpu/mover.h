// The copy of one block that is in cache, by the kernel that suits its layout.

#ifndef RESTRIDE_CPU_MOVER_H_
#define RESTRIDE_CPU_MOVER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "absl/types/span.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/runs.h"
#include "restride/cpu/shuffle.h"
#include "restride/cpu/transpose.h"

namespace restride::cpu {

// No block is larger, and most are a tenth of it.
inline constexpr int64_t kMaxBlockBytes = 96 << 10;

// Room for a block. The padding keeps neighbours from sharing their low address
// bits.
struct alignas(kLineBytes) Stage {
  std::byte bytes[kMaxBlockBytes + 21 * kLineBytes];
};

// Planned once for a layout, then run at any number of addresses.
class Mover {
 public:
  enum class Kernel { kRuns, kSplat, kTranspose, kShuffle, kTwoSteps };

  // The destination's strides are positive. `uses`, the number of calls to
  // expect, decides how much planning is worth doing. A layout that suits no
  // one kernel may go through the `spare` stages; two are enough.
  Mover(LoopSpan loops, int64_t width, Gaps gaps, int64_t uses,
        absl::Span<Stage> spare = {});

  Kernel kernel() const { return kernel_; }

  void Run(std::byte* to, const std::byte* from) const {
    if (kernel_ == Kernel::kShuffle) return shuffle_->Run(to, from);
    if (kernel_ == Kernel::kTranspose) return transpose_->Run(to, from);
    if (kernel_ == Kernel::kTwoSteps) return RunTwoSteps(to, from);
    runs_(to, from, run_, loops_);
  }

 private:
  void ChooseKernel(Gaps gaps, int64_t uses);
  void TryTwoSteps(Gaps gaps, int64_t uses, absl::Span<Stage> spare);
  void RunTwoSteps(std::byte* to, const std::byte* from) const;

  Kernel kernel_ = Kernel::kRuns;
  double cycles_;  // An estimate, for one call.
  RunsFn runs_;
  int64_t run_;  // The bytes that `runs_` writes in each iteration.
  Loops loops_;
  std::optional<Transpose> transpose_;
  std::optional<Shuffle> shuffle_;
  std::unique_ptr<Mover> steps_[2];
  std::byte* between_ = nullptr;
};

// A copy of up to this many bytes is one block, and needs no walk.
inline constexpr int64_t kOneBlockBytes = 16 << 10;

// Runs a canonical copy as one block, at the least cost for a call. Uses up
// `nest`.
void MoveOnce(plan::Nest<1>& nest, int64_t width);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_MOVER_H_
