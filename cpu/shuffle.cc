#include "restride/cpu/shuffle.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/shuffle_kernel.h"

namespace restride::cpu {
namespace {

// A longer pattern costs more to plan, and leaves each pass fewer repeats.
constexpr int64_t kMaxPatternBytes = 1024;

// What it takes to compile a pattern.
constexpr int64_t kCyclesToStart = 3000;
constexpr int64_t kCyclesPerElement = 40;

// The loops inside loop `axis`, and `count` iterations of that one.
struct Pattern {
  size_t axis;
  int64_t count;
};

// The patterns worth a try. Each spans a vector of both operands, so that a
// vector can always be placed within it.
absl::InlinedVector<Pattern, 4> Candidates(LoopSpan loops, int64_t width,
                                           int64_t vector) {
  absl::InlinedVector<Pattern, 4> patterns;
  Offsets span = {width, width};
  for (size_t axis = 0; axis < loops.size() && patterns.size() < 2; ++axis) {
    const Loop& loop = loops[axis];
    const int64_t step = std::abs(loop.from[0]);
    const auto consider = [&](int64_t count) {
      if (count > loop.extent) return;
      const int64_t to = span.to + loop.to * (count - 1);
      if (to >= vector && to <= kMaxPatternBytes &&
          span.from + step * (count - 1) >= vector) {
        patterns.push_back({axis, count});
      }
    };
    const auto needed = [&](int64_t bytes, int64_t stride) {
      return 1 + CeilDiv(std::max<int64_t>(0, vector - bytes), stride);
    };
    const int64_t least =
        std::max(needed(span.to, loop.to),
                 needed(span.from, std::max<int64_t>(step, 1)));
    // A multiple of the period ends on a vector's boundary and wastes no lane.
    const int64_t period = vector / std::gcd(vector, loop.to);
    const int64_t even = CeilDiv(least, period) * period;
    consider(even);
    if (least != even) consider(least);
    span.to += loop.to * (loop.extent - 1);
    span.from += step * (loop.extent - 1);
    if (span.to > kMaxPatternBytes) break;
  }
  return patterns;
}

// Compiles a pattern into passes, unless they would cost over `max_cycles`.
class Compiler {
 public:
  Compiler(const ShuffleKernel& kernel, Gaps gaps, bool aligned,
           double max_cycles)
      : vector_(kernel.vector_bytes),
        aligned_(aligned),
        gaps_allowed_(kernel.masks_stores || gaps == Gaps::kOurs),
        max_cycles_(max_cycles) {}

  bool Compile(LoopSpan pattern, int64_t width) {
    int64_t to_end = width;
    from_end_ = width;
    int64_t sizes = width | kMaxUnit;
    for (const Loop& loop : pattern) {
      to_end += loop.to * (loop.extent - 1);
      from_end_ += std::max<int64_t>(0, loop.from[0]) * (loop.extent - 1);
      sizes |= loop.to;
    }
    unit_ = sizes & -sizes;

    // Only the first byte of each unit has an entry.
    int64_t source_of[kMaxPatternBytes];
    for (int64_t to = 0; to < to_end; to += unit_) source_of[to] = kGap;
    for (const Offsets at : ListOffsets(pattern)) {
      for (int64_t i = 0; i < width; i += unit_)
        source_of[at.to + i] = at.from + i;
    }
    for (int64_t to = 0; to < to_end;) {
      if (source_of[to] == kGap) {
        to += unit_;
        continue;
      }
      to = std::min(to, to_end - vector_);
      if (!CompileVector(to, source_of + to)) return false;
      to += vector_;
    }
    return true;
  }

  double cycles() const { return cycles_; }
  std::vector<ShufflePass> TakePasses() { return std::move(passes_); }

 private:
  static constexpr int64_t kGap = INT64_MAX;
  static constexpr int64_t kMaxUnit = 8;

  // A wide store costs more if it straddles two lines, and much more if it is
  // masked.
  double StoreCycles(int64_t to, bool whole) const {
    if (vector_ < kLineBytes) return whole ? 1 : 3;
    return !whole ? 7 : aligned_ && to % vector_ == 0 ? 1.5 : 3;
  }

  // Puts each unit in the first window of the source that can stretch to it.
  bool CompileVector(int64_t to, const int64_t* source_of) {
    struct Window {
      int64_t low;
      int64_t high;
    };
    Window windows[ShufflePass::kMaxBytes];
    uint8_t window_of[ShufflePass::kMaxBytes];
    int count = 0;
    bool has_gaps = false;
    for (int64_t i = 0; i < vector_; i += unit_) {
      const int64_t from = source_of[i];
      window_of[i] = ShufflePass::kKeep;
      has_gaps |= from == kGap;
      if (from == kGap) continue;
      int w = count - 1;
      while (w >= 0 &&
             std::max(from - windows[w].low, windows[w].high - from) + unit_ >
                 vector_)
        --w;
      if (w < 0) {
        if (++cycles_ >= max_cycles_) return false;
        windows[w = count++] = {from, from};
      }
      windows[w] = {std::min(windows[w].low, from),
                    std::max(windows[w].high, from)};
      window_of[i] = static_cast<uint8_t>(w);
    }
    if (has_gaps && !gaps_allowed_) return false;

    const size_t first = passes_.size();
    const bool whole = !has_gaps && count <= ShufflePass::kMaxWindows;
    for (int w = 0; w < count; ++w) {
      if (w % ShufflePass::kMaxWindows == 0) {
        ShufflePass& pass = passes_.emplace_back();
        pass.to = to;
        pass.whole = whole;
        std::memset(pass.window, ShufflePass::kKeep, sizeof(pass.window));
        cycles_ += StoreCycles(to, whole);
      }
      ShufflePass& pass = passes_.back();
      pass.from[pass.windows++] = std::min(windows[w].low, from_end_ - vector_);
    }
    for (int64_t i = 0; i < vector_; i += unit_) {
      if (window_of[i] == ShufflePass::kKeep) continue;
      ShufflePass& pass =
          passes_[first + window_of[i] / ShufflePass::kMaxWindows];
      const uint8_t w = window_of[i] % ShufflePass::kMaxWindows;
      const int64_t lane = source_of[i] - pass.from[w];
      for (int64_t byte = 0; byte < unit_; ++byte) {
        pass.lane[i + byte] = static_cast<uint8_t>(lane + byte);
        pass.window[i + byte] = w;
      }
    }
    return cycles_ < max_cycles_;
  }

  const int64_t vector_;
  const bool aligned_;  // The repeats lie whole vectors apart.
  const bool gaps_allowed_;
  const double max_cycles_;
  int64_t unit_ = 1;  // Bytes that always move together.
  int64_t from_end_ = 0;
  double cycles_ = 0;
  std::vector<ShufflePass> passes_;
};

// Where the pattern goes. Its last place along its own axis steps back to
// overlap the one before.
std::vector<Offsets> ListRepeats(LoopSpan loops, Pattern pattern) {
  const Loop loop = loops[pattern.axis];
  const LoopSpan outer_loops = loops.subspan(pattern.axis + 1);
  std::vector<Offsets> repeats(CeilDiv(loop.extent, pattern.count) *
                               NumIterations(outer_loops));
  Offsets* repeat = repeats.data();
  LoopCursor outer(outer_loops);
  do {
    const Offsets start = outer.at();
    for (int64_t i = 0; i < loop.extent; i += pattern.count, ++repeat) {
      const int64_t at = std::min(i, loop.extent - pattern.count);
      repeat->to = start.to + at * loop.to;
      repeat->from = start.from + at * loop.from[0];
    }
  } while (outer.Next());
  return repeats;
}

}  // namespace

std::optional<Shuffle> Shuffle::Plan(LoopSpan loops, int64_t width, Gaps gaps,
                                     double max_cost, int64_t budget) {
  Shuffle plan;
  std::optional<Pattern> best;
  for (const Pattern pattern :
       Candidates(loops, width, plan.kernel_.vector_bytes)) {
    Loops inner(loops.begin(), loops.begin() + pattern.axis + 1);
    // The elements that one repeat adds, overlap aside.
    const double elements =
        static_cast<double>(NumIterations(inner)) /
        static_cast<double>(CeilDiv(inner.back().extent, pattern.count));
    inner.back().extent = pattern.count;
    // No vector costs less than a load and a store.
    if (max_cost * static_cast<double>(plan.kernel_.vector_bytes) <
        2 * static_cast<double>(width))
      break;
    const int64_t cycles =
        kCyclesToStart + kCyclesPerElement * NumIterations(inner);
    if (cycles > budget) continue;
    budget -= cycles;
    const bool aligned =
        inner.back().to * pattern.count % plan.kernel_.vector_bytes == 0;
    Compiler compiler(plan.kernel_, gaps, aligned, max_cost * elements);
    if (!compiler.Compile(inner, width)) continue;
    best = pattern;
    plan.cost_ = compiler.cycles() / elements;
    // A further candidate has to be clearly better to be worth compiling.
    max_cost = 0.8 * plan.cost_;
    plan.passes_ = compiler.TakePasses();
  }
  if (!best) return std::nullopt;
  plan.repeats_ = ListRepeats(loops, *best);
  return plan;
}

}  // namespace restride::cpu
