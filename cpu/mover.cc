#include "restride/cpu/mover.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <utility>

#include "restride/cpu/cache_sets.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/parts.h"
#include "restride/cpu/runs.h"
#include "restride/cpu/shuffle.h"
#include "restride/cpu/transpose.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {
namespace {

// The number of runs from which planning a kernel pays.
constexpr int64_t kRunsWorthATranspose = 256;
constexpr int64_t kRunsWorthAShuffle = 4096;
constexpr int64_t kRunsWorthTwoSteps = 32768;

// An inner loop shorter than this costs more to start than to run.
constexpr int64_t kShortLoop = 8;

// A more involved kernel has to cost less than this part of a simpler one.
constexpr double kClearGain = 0.8;
// A wide transpose does better than its estimate where stores are misaligned.
constexpr double kGainOverTranspose = 0.75;

// No shuffle beats a transpose that takes less for each line that it writes.
constexpr double kFastCyclesPerLine = 6.5;

// What a kernel may take for each line that it writes, before two are tried.
constexpr double kSlowCyclesPerLine = 10;

// Whether the lines that a loop reads would evict each other from L1.
bool Crowds(const Loop& loop) {
  if (loop.extent <= kL1Ways || std::abs(loop.from[0]) < kLineBytes ||
      JoinsParts(loop))
    return false;
  SetCounts sets;
  for (int64_t i = 0; i < std::min(loop.extent, kL1Sets); ++i)
    sets.Add(i * loop.from[0]);
  return sets.most() > kL1Ways;
}

}  // namespace

Mover::Mover(LoopSpan loops, int64_t width, Gaps gaps, int64_t uses,
             absl::Span<Stage> spare) {
  plan::Nest<1> nest = CanonicalNest(loops);
  run_ = plan::FoldRun(nest, width);
  runs_ = FindCopyRuns(run_);
  loops_.assign(nest.axes, nest.axes + nest.rank);
  const int64_t runs = nest.NumElements();
  work_ = runs * (1 + run_ / kLineBytes);
  const bool one_move = (run_ & (run_ - 1)) == 0;
  cycles_ = static_cast<double>(runs) *
            ((one_move ? 1 : 2) + static_cast<double>(run_) / 32);
  if (loops_.empty()) return;

  const Loop inner = loops_[0];
  // In the destination's order, each run would then miss L1.
  const bool crowds = run_ < kLineBytes && Crowds(inner);
  const bool packs = !crowds && !one_move && run_ < kMaxPackedRun &&
                     inner.to == run_ && std::abs(inner.from[0]) >= run_ &&
                     inner.extent >= kShortLoop;
  if (packs) runs_ = FindPackRuns(run_);
  if (run_ >= kLongRun) {
    if (crowds) SortBySource(loops_);
    return;
  }

  const double lines = static_cast<double>(runs * run_) / kLineBytes;
  static_assert(kLongRun <= 32, "no longer run has a splat");
  if (inner.from[0] == 0 && inner.to == run_ && one_move &&
      run_ * inner.extent >= kMinSplatBytes) {
    kernel_ = Kernel::kSplat;
    runs_ = FindSplatRows(run_, run_ * inner.extent);
    run_ *= inner.extent;
    loops_.erase(loops_.begin());
    work_ = NumIterations(loops_) * (1 + run_ / kLineBytes);
    cycles_ = 2 * (lines + static_cast<double>(NumIterations(loops_)));
    return;
  }

  uses = std::min(uses, kManyUses);
  ChooseKernel(gaps, uses);
  if (!spare.empty() && runs * uses >= kRunsWorthTwoSteps &&
      cycles_ > kSlowCyclesPerLine * lines) {
    TryTwoSteps(gaps, uses, spare);
  }

  if (packs) return;

  // A source's lines may not stay in L1 until they are needed again, whereas a
  // stage's do.
  if (gaps == Gaps::kOurs || crowds) SortBySource(loops_);
  if (loops_[0].extent < kShortLoop) {
    const auto longest = std::max_element(
        loops_.begin(), loops_.end(), [](const Loop& a, const Loop& b) {
          return std::min(a.extent, 2 * kShortLoop) <
                 std::min(b.extent, 2 * kShortLoop);
        });
    std::rotate(loops_.begin(), longest, longest + 1);
  }
}

void Mover::ChooseKernel(Gaps gaps, int64_t uses) {
  const int64_t runs = NumIterations(loops_);
  // What a shuffle has to undercut, for each run.
  double to_beat = kClearGain * cycles_ / static_cast<double>(runs);
  if (runs * uses >= kRunsWorthATranspose) {
    transpose_ = Transpose::Plan(loops_, run_);
    if (transpose_ && transpose_->narrow() && transpose_->cost() > to_beat)
      transpose_.reset();
    if (transpose_) {
      kernel_ = Kernel::kTranspose;
      cycles_ = transpose_->cost() * static_cast<double>(runs);
      to_beat =
          transpose_->cost() * (transpose_->narrow() ? 1 : kGainOverTranspose);
    }
  }
  const double lines = static_cast<double>(runs * run_) / kLineBytes;
  if (runs * uses >= kRunsWorthAShuffle &&
      !(transpose_ && cycles_ < kFastCyclesPerLine * lines)) {
    shuffle_ =
        Shuffle::Plan(loops_, run_, gaps, to_beat,
                      /*budget=*/static_cast<int64_t>(cycles_ / 2) * uses);
    if (shuffle_) {
      transpose_.reset();
      kernel_ = Kernel::kShuffle;
      cycles_ = shuffle_->cost() * static_cast<double>(runs);
    }
  }
}

// One step closes the gaps of the source, or opens those of the destination,
// and leaves the order to the other.
void Mover::TryTwoSteps(Gaps gaps, int64_t uses, absl::Span<Stage> spare) {
  Loops by_source = loops_;
  SortBySource(by_source);
  const bool reorders = by_source[0].to != loops_[0].to;
  for (const Loops* order : {&by_source, &loops_}) {
    const Loops in = ToStage(*order, run_);
    const Loops out = FromStage(*order, run_);
    const bool opens = order == &loops_;
    if (IsDense(in, run_) || IsDense(out, run_) ||
        !(reorders || (opens && loops_[0].to == run_)))
      continue;
    auto first =
        std::make_unique<Mover>(in, run_, Gaps::kOurs, uses,
                                opens ? spare.subspan(1) : absl::Span<Stage>());
    auto second = std::make_unique<Mover>(out, run_, gaps, uses);
    if (first->cycles_ + second->cycles_ > kClearGain * cycles_) continue;
    transpose_.reset();
    shuffle_.reset();
    kernel_ = Kernel::kTwoSteps;
    cycles_ = first->cycles_ + second->cycles_;
    steps_[0] = std::move(first);
    steps_[1] = std::move(second);
    between_ = spare[0].bytes;
  }
}

void Mover::RunTwoSteps(std::byte* to, const std::byte* from,
                        Fetches& fetches) const {
  steps_[0]->Run(between_, from, fetches);
  steps_[1]->Run(to, between_, fetches);
}

void Mover::RunInTurns(std::byte* to, const std::byte* from,
                       Fetches& fetches) const {
  const int64_t work = 1 + run_ / kLineBytes;
  // A turn has all of the loops inside loop `cut`, and a part of that one.
  Loop turn[3];
  size_t cut = 0;
  int64_t inside = work;
  for (; cut < std::min<size_t>(2, loops_.size()) &&
         inside * loops_[cut].extent <= Fetches::kWorkPerTurn;
       ++cut) {
    turn[cut] = loops_[cut];
    inside *= turn[cut].extent;
  }
  if (cut == loops_.size()) {
    runs_(to, from, run_, loops_);
    return fetches.Report(inside);
  }
  const Loop loop = turn[cut] = loops_[cut];
  const int64_t length = std::max<int64_t>(1, Fetches::kWorkPerTurn / inside);
  LoopCursor outer(LoopSpan(loops_).subspan(cut + 1));
  do {
    for (int64_t i = 0; i < loop.extent; i += length) {
      turn[cut].extent = std::min(length, loop.extent - i);
      runs_(to + outer.at().to + i * loop.to,
            from + outer.at().from + i * loop.from[0], run_,
            LoopSpan(turn, cut + 1));
      fetches.Report(inside * turn[cut].extent);
    }
  } while (outer.Next());
}

std::shared_ptr<const Mover> Mover::Placed(const Parts& parts) const {
  if (kernel_ != Kernel::kShuffle && kernel_ != Kernel::kTranspose)
    return nullptr;
  auto placed = std::make_shared<Mover>(*this);
  if (kernel_ == Kernel::kTranspose)
    return placed->transpose_->Place(parts) ? placed : nullptr;
  placed->shuffle_->Place(parts);
  return placed;
}

size_t Mover::TableBytes() const {
  size_t bytes = (transpose_ ? transpose_->TableBytes() : 0) +
                 (shuffle_ ? shuffle_->TableBytes() : 0);
  for (const auto& step : steps_) {
    if (step != nullptr) bytes += sizeof(Mover) + step->TableBytes();
  }
  return bytes;
}

}  // namespace restride::cpu
