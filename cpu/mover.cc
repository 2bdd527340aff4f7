#include "restride/cpu/mover.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "restride/cpu/loops.h"
#include "restride/cpu/runs.h"
#include "restride/cpu/shuffle.h"
#include "restride/cpu/transpose.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {
namespace {

// From this length on, a run fills vectors well enough by itself.
constexpr int64_t kLongRun = 24;

// The number of runs from which planning a kernel pays.
constexpr int64_t kRunsWorthATranspose = 256;
constexpr int64_t kRunsWorthAShuffle = 8192;

// An inner loop shorter than this costs more to start than to run.
constexpr int64_t kShortLoop = 8;

}  // namespace

Mover::Mover(LoopSpan loops, int64_t width, Gaps gaps, int64_t uses) {
  plan::Nest<1> nest = CanonicalNest(loops);
  run_ = plan::FoldRun(nest, width);
  loops_.assign(nest.axes, nest.axes + nest.rank);
  if (loops_.empty() || run_ >= kLongRun) return;

  const Loop inner = loops_[0];
  const bool one_move = (run_ & (run_ - 1)) == 0;
  const bool splats = inner.from[0] == 0 && inner.to == run_ && one_move &&
                      run_ <= 8 && run_ * inner.extent >= kMinSplatBytes;
  if (splats) {
    kernel_ = Kernel::kSplat;
    row_ = run_ * inner.extent;
    loops_.erase(loops_.begin());
    return;
  }

  const int64_t runs = nest.NumElements() * std::min(uses, kRunsWorthAShuffle);
  double cost = one_move ? 0.8 : 1.3;  // Cycles a run.
  if (runs >= kRunsWorthATranspose) {
    transpose_ = Transpose::Plan(loops_, run_);
    if (transpose_) {
      kernel_ = Kernel::kTranspose;
      cost = transpose_->cost();
    }
  }
  if (runs >= kRunsWorthAShuffle) {
    shuffle_ = Shuffle::Plan(loops_, run_, gaps, cost);
    if (shuffle_) kernel_ = Kernel::kShuffle;
  }

  if (inner.extent < kShortLoop) {
    const auto longest = std::max_element(
        loops_.begin(), loops_.end(), [](const Loop& a, const Loop& b) {
          return std::min(a.extent, 2 * kShortLoop) <
                 std::min(b.extent, 2 * kShortLoop);
        });
    std::rotate(loops_.begin(), longest, longest + 1);
  }
}

void Mover::Run(std::byte* to, const std::byte* from) const {
  switch (kernel_) {
    case Kernel::kRuns:
      return CopyRuns(to, from, run_, loops_);
    case Kernel::kSplat:
      return SplatRows(to, from, run_, row_, loops_);
    case Kernel::kTranspose:
      return transpose_->Run(to, from);
    case Kernel::kShuffle:
      return shuffle_->Run(to, from);
  }
}

void MoveOnce(plan::Nest<1>& nest, int64_t width) {
  const int64_t run = plan::FoldRun(nest, width);
  if (run >= kLongRun || nest.rank == 0 ||
      nest.NumElements() <= 4 * kShortLoop) {
    return CopyRuns(nest.to, nest.from[0], run, LoopsOf(nest));
  }
  Mover(LoopsOf(nest), run, Gaps::kForeign, 1).Run(nest.to, nest.from[0]);
}

}  // namespace restride::cpu
