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

constexpr int64_t kMaxPatternBytes = Shuffle::kMaxPatternBytes;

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
absl::InlinedVector<Pattern, 4> Candidates(LoopSpan loops, Offsets span,
                                           int64_t vector) {
  absl::InlinedVector<Pattern, 4> patterns;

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
        gaps_(gaps),
        masks_(kernel.masks_stores),
        max_cycles_(max_cycles) {}

  bool Compile(LoopSpan pattern, const Group& group) {
    int64_t to_end = group.span.to;
    from_end_ = group.span.from;
    int64_t sizes = group.alignment | kMaxUnit;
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
      for (const Offsets element : group.elements) {
        for (int64_t i = 0; i < group.width; i += unit_)
          source_of[at.to + element.to + i] = at.from + element.from + i;
      }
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
  using Store = ShufflePass::Store;

  static constexpr int64_t kGap = INT64_MAX;
  static constexpr int64_t kMaxUnit = 8;

  // A wide store costs more if it straddles two lines, and much more if it is
  // masked.
  double StoreCycles(int64_t to, Store store) const {
    if (store == Store::kMasked) return 7;
    const double merging = store == Store::kMerged ? 2 : 0;
    if (vector_ < kLineBytes) return merging + 1;
    return merging + (aligned_ && to % vector_ == 0 ? 1.5 : 3);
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
    const bool masked = has_gaps && gaps_ == Gaps::kForeign;
    if (masked && !masks_) return false;

    const size_t first = passes_.size();

    for (int w = 0; w < count; ++w) {
      if (w % ShufflePass::kMaxWindows == 0) {
        ShufflePass& pass = passes_.emplace_back();
        pass.to = to;
        pass.store = masked              ? Store::kMasked
                     : has_gaps || w > 0 ? Store::kMerged
                                         : Store::kWhole;
        std::memset(pass.window, ShufflePass::kKeep, sizeof(pass.window));
        cycles_ += StoreCycles(to, pass.store);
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
  const Gaps gaps_;
  const bool masks_;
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

Group::Group(absl::Span<const Offsets> elements, int64_t width)
    : elements(elements), width(width), alignment(width) {
  for (const Offsets at : elements) {
    span = {std::max(span.to, at.to + width),
            std::max(span.from, at.from + width)};
    alignment |= at.to;
  }
}

std::optional<Shuffle> Shuffle::Plan(LoopSpan loops, int64_t width, Gaps gaps,
                                     double max_cost, int64_t budget) {
  const Offsets alone;
  return Plan(loops, Group({&alone, 1}, width), gaps, max_cost, budget);
}

std::optional<Shuffle> Shuffle::Plan(LoopSpan loops, const Group& group,
                                     Gaps gaps, double max_cost,
                                     int64_t budget) {
  const auto count = [&](LoopSpan pattern) {
    return NumIterations(pattern) * static_cast<int64_t>(group.elements.size());
  };
  Shuffle plan;
  std::optional<Pattern> best;
  for (const Pattern pattern :
       Candidates(loops, group.span, plan.kernel_.vector_bytes)) {
    Loops inner(loops.begin(), loops.begin() + pattern.axis + 1);
    // The elements that one repeat adds, overlap aside.
    const double added =
        static_cast<double>(count(inner)) /
        static_cast<double>(CeilDiv(inner.back().extent, pattern.count));
    inner.back().extent = pattern.count;
    // No vector costs less than a load and a store.
    if (max_cost * static_cast<double>(plan.kernel_.vector_bytes) <
        2 * static_cast<double>(group.width))
      break;
    const int64_t cycles = kCyclesToStart + kCyclesPerElement * count(inner);
    if (cycles > budget) continue;
    budget -= cycles;
    const bool aligned =
        inner.back().to * pattern.count % plan.kernel_.vector_bytes == 0;
    Compiler compiler(plan.kernel_, gaps, aligned, max_cost * added);
    if (!compiler.Compile(inner, group)) continue;
    best = pattern;
    plan.cost_ = compiler.cycles() / added;
    // A further candidate has to be clearly better to be worth compiling.
    max_cost = 0.8 * plan.cost_;
    plan.passes_ = compiler.TakePasses();
  }
  if (!best) return std::nullopt;
  plan.repeats_ = ListRepeats(loops, *best);
  return plan;
}

}  // namespace restride::cpu
