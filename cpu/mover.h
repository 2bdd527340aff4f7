// The copy of one block that is in cache, by the kernel that suits its layout.

#ifndef RESTRIDE_CPU_MOVER_H_
#define RESTRIDE_CPU_MOVER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "absl/types/span.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/parts.h"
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

  // From this length on, a run fills vectors well enough by itself.
  static constexpr int64_t kLongRun = 24;
  // More uses change no plan.
  static constexpr int64_t kManyUses = 32768;

  // The destination's strides are positive. `uses`, the number of calls to
  // expect, decides how much planning is worth doing. A layout that suits no
  // one kernel may go through the `spare` stages; two are enough.
  Mover(LoopSpan loops, int64_t width, Gaps gaps, int64_t uses,
        absl::Span<Stage> spare = {});

  Kernel kernel() const { return kernel_; }

  // If its loops have one of stride kApart, on either side: the same for parts
  // that lie elsewhere. Null unless its kernel works from tables.
  std::shared_ptr<const Mover> Placed(const Parts& parts) const;

  // Whether it writes only whole lines, given the start of one, and can do so
  // past the cache.
  bool CanStream() const {
    return kernel_ == Kernel::kShuffle && shuffle_->CanStream();
  }
  void Stream(std::byte* to, const std::byte* from, Fetches& fetches) const {
    shuffle_->Stream(to, from, fetches);
  }

  // What it holds on the heap.
  size_t TableBytes() const;

  void Run(std::byte* to, const std::byte* from, Fetches& fetches) const {
    if (kernel_ == Kernel::kShuffle) return shuffle_->Run(to, from, fetches);
    if (kernel_ == Kernel::kTranspose)
      return transpose_->Run(to, from, fetches);
    if (kernel_ == Kernel::kTwoSteps) return RunTwoSteps(to, from, fetches);
    if (work_ > Fetches::kWorkPerTurn && fetches.wants_reports())
      return RunInTurns(to, from, fetches);
    runs_(to, from, run_, loops_);
    fetches.Report(work_);
  }

  void Run(std::byte* to, const std::byte* from) const {
    Fetches none;
    Run(to, from, none);
  }

 private:
  void ChooseKernel(Gaps gaps, int64_t uses);
  void TryTwoSteps(Gaps gaps, int64_t uses, absl::Span<Stage> spare);
  void RunTwoSteps(std::byte* to, const std::byte* from,
                   Fetches& fetches) const;
  void RunInTurns(std::byte* to, const std::byte* from, Fetches& fetches) const;

  Kernel kernel_ = Kernel::kRuns;
  double cycles_;  // An estimate, for one call.
  RunsFn runs_;
  int64_t run_;  // The bytes that `runs_` writes in each iteration.
  Loops loops_;
  int64_t work_;  // Of all the runs, as Fetches counts it.
  std::optional<Transpose> transpose_;
  std::optional<Shuffle> shuffle_;
  std::shared_ptr<const Mover> steps_[2];
  std::byte* between_ = nullptr;
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_MOVER_H_
