#include "restride/cpu/shuffle.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/parts.h"
#include "restride/cpu/quad_kernel.h"
#include "restride/cpu/shuffle_compiler.h"
#include "restride/cpu/shuffle_kernel.h"
#include "restride/cpu/shuffle_quads.h"

namespace restride::cpu {
namespace {

// What it takes to compile a pattern.
constexpr int64_t kCyclesToStart = 4000;
constexpr int64_t kCyclesPerElement = 80;

constexpr int64_t kMaxSiblings = 16;

// A window for each element would touch lines that plain moves do not.
constexpr double kMaxWindowsPerElement = 0.75;

// The iterations of each loop that one repeat does.
using Counts = absl::InlinedVector<int64_t, 8>;

// The loops inside loop `axis`, and `count` iterations of that one.
struct Pattern {
  size_t axis;
  int64_t count;
};

// The patterns worth a try. Each spans a vector of both operands, so that a
// vector can always be placed within it.
absl::InlinedVector<Pattern, 4> Candidates(LoopSpan loops, Offsets span,
                                           const ShuffleKernel& kernel) {
  const int64_t vector = kernel.vector_bytes;
  absl::InlinedVector<Pattern, 4> patterns;
  for (size_t axis = 0; axis < loops.size() && patterns.size() < 2; ++axis) {
    if (span.to > kMaxPatternBytes) break;
    const Loop& loop = loops[axis];
    // A window has to fit in one part.
    const int64_t step = loop.from[0] == kApart ? 0 : std::abs(loop.from[0]);
    const auto needed = [&](int64_t bytes, int64_t stride) {
      return bytes >= vector ? 1
             : stride == 0   ? INT64_MAX
                             : 1 + CeilDiv(vector - bytes, stride);
    };
    const int64_t least =
        std::max(needed(span.to, loop.to), needed(span.from, step));
    const int64_t most =
        std::min(loop.extent, 1 + (kMaxPatternBytes - span.to) / loop.to);
    if (least <= most && !JoinsParts(loop)) {
      // A multiple of the period ends on a vector's boundary and wastes no
      // lane. Several may be needed to use up a window.
      const int64_t period = vector / std::gcd(vector, loop.to);
      int64_t even = CeilDiv(least, period) * period;
      if (kernel.shares && axis > 0 && step > 0)
        even *= std::max<int64_t>(1, std::min(vector / step, most) / even);
      if (even <= most) patterns.push_back({axis, even});
      // Narrow vectors are best built a line at a time.
      const int64_t of_lines =
          std::lcm(even, kLineBytes / std::gcd(kLineBytes, loop.to));
      if (of_lines != even && of_lines <= most)
        patterns.push_back({axis, of_lines});

      const auto vectors = [&](int64_t count) {
        return CeilDiv(loop.extent, count) *
               CeilDiv(span.to + loop.to * (count - 1), vector);
      };
      int64_t tight = least;
      for (int64_t bytes = CeilDiv(span.to, vector) * vector;
           bytes <= kMaxPatternBytes; bytes += vector) {
        const int64_t count =
            std::clamp(1 + (bytes - span.to) / loop.to, least, most);
        if (10 * vectors(count) < 9 * vectors(tight)) tight = count;
      }
      if (tight != even && tight != of_lines) patterns.push_back({axis, tight});
    }
    span.to += loop.to * (loop.extent - 1);
    span.from += step * (loop.extent - 1);
  }
  return patterns;
}

// Takes into a repeat those iterations of the loops from `first` on whose
// sources lie so close that they had better share its windows.
Loops TakeSiblings(LoopSpan loops, size_t first,
                   const ShuffleCompiler& compiler, Counts& counts) {
  Loops taken;
  int64_t siblings = 1;
  int64_t reach = 0;
  for (double best = compiler.CyclesPerVector(1, 0);;) {
    size_t near = loops.size();
    for (size_t i = first; i < loops.size(); ++i) {
      if (counts[i] == 1 &&
          (near == loops.size() ||
           Nearness(loops[i].from[0]) < Nearness(loops[near].from[0])))
        near = i;
    }
    if (near == loops.size()) return taken;
    const Loop& loop = loops[near];
    const int64_t step = std::abs(loop.from[0]);
    for (int64_t count = 2;
         count <= std::min(loop.extent, kMaxSiblings / siblings) &&
         step < kLineBytes;
         ++count) {
      const double cycles =
          compiler.CyclesPerVector(siblings * count,
                                   reach + step * (count - 1)) *
          static_cast<double>(CeilDiv(loop.extent, count) * count) /
          static_cast<double>(loop.extent);
      if (cycles >= best || (JoinsParts(loop) && count < loop.extent)) continue;
      best = cycles;
      counts[near] = count;
    }
    if (counts[near] > 1)
      taken.push_back({counts[near], loop.to, {loop.from[0]}});
    if (counts[near] == 1 || counts[near] < loop.extent) return taken;
    siblings *= loop.extent;
    reach += step * (loop.extent - 1);
  }
}

int64_t NumRepeats(LoopSpan loops, const Counts& counts) {
  int64_t repeats = 1;
  for (size_t i = 0; i < loops.size(); ++i)
    repeats *= CeilDiv(loops[i].extent, counts[i]);
  return repeats;
}

// After the `leading` loops, in the order of the source, whose lines may not
// stay in L1 for long. The last place along a loop steps back to overlap the
// one before.
std::vector<Offsets> ListRepeats(LoopSpan loops, const Counts& counts,
                                 size_t leading) {
  std::vector<Offsets> repeats(NumRepeats(loops, counts));
  Offsets* end = repeats.data() + 1;
  Counts order(loops.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin() + leading, order.end(), [&](int64_t a, int64_t b) {
    return Nearness(loops[a].from[0] * counts[a]) <
           Nearness(loops[b].from[0] * counts[b]);
  });
  for (const int64_t i : order) {
    const Loop loop = loops[i];
    const absl::Span<const Offsets> inner(repeats.data(), end - repeats.data());
    for (int64_t start = counts[i]; start < loop.extent; start += counts[i]) {
      const int64_t at = std::min(start, loop.extent - counts[i]);
      for (const Offsets first : inner)
        *end++ = {first.to + at * loop.to, first.from + at * loop.from[0]};
    }
  }
  return repeats;
}

}  // namespace

std::optional<Shuffle> Shuffle::Plan(LoopSpan loops, int64_t width, Gaps gaps,
                                     double max_cost, int64_t budget) {
  const Offsets alone;
  return Plan(loops, Group({&alone, 1}, width), gaps, max_cost, budget);
}

std::optional<Shuffle> Shuffle::Plan(LoopSpan loops, const Group& group,
                                     Gaps gaps, double max_cost,
                                     int64_t budget) {
  const auto elements = [&](LoopSpan some) {
    return NumIterations(some) * static_cast<int64_t>(group.elements.size());
  };
  Shuffle plan;
  const int64_t vector = plan.kernel_.vector_bytes;
  const bool fuses = vector == Quad::kVectorBytes;
  const double least_share = fuses ? ShuffleQuads::kLeastShare : 1;
  Counts best;
  size_t leading = 0;
  for (const Pattern pattern : Candidates(loops, group.span, plan.kernel_)) {
    // No vector costs less than a load and a store.
    if (max_cost / least_share * static_cast<double>(vector) <
        2 * static_cast<double>(group.width))
      break;
    Loops inner(loops.begin(), loops.begin() + pattern.axis + 1);
    inner.back().extent = pattern.count;
    const int64_t planning =
        kCyclesToStart + kCyclesPerElement * elements(inner);
    if (planning > budget) continue;
    budget -= planning;

    const bool aligned = inner.back().to * pattern.count % vector == 0;
    const ShuffleCompiler compiler(plan.kernel_, inner, group, gaps, aligned);
    Counts counts(loops.size(), 1);
    for (size_t i = 0; i < inner.size(); ++i) counts[i] = inner[i].extent;
    ShuffleTables tables;
    tables.siblings =
        ListOffsets(plan.kernel_.shares
                        ? TakeSiblings(loops, inner.size(), compiler, counts)
                        : Loops());
    // The elements that one repeat adds, overlap aside.
    const double added = static_cast<double>(elements(loops)) /
                         static_cast<double>(NumRepeats(loops, counts));
    std::optional<double> cycles =
        compiler.Compile(tables, max_cost * added / least_share);
    if (!cycles) continue;
    int windows = 0;
    for (const ShufflePass& pass : tables.passes) windows += pass.windows;
    std::optional<ShuffleQuads> quads =
        fuses ? ShuffleQuads::Fuse(tables) : std::nullopt;
    if (quads && quads->cycles() < *cycles) {
      cycles = quads->cycles();
      windows = quads->windows();
      tables = {};
    } else {
      quads.reset();
    }
    if (*cycles >= max_cost * added || windows > kMaxWindowsPerElement * added)
      continue;
    best = counts;
    // Lines that take turns at one place in several pages are slow to store.
    leading = quads ? inner.size() : 0;
    plan.quads_ = std::move(quads);
    plan.cost_ = *cycles / added;
    plan.tables_ = std::move(tables);
    // A further candidate has to be clearly better to be worth compiling.
    max_cost = 0.8 * plan.cost_;
  }
  if (best.empty()) return std::nullopt;
  plan.tables_.repeats = ListRepeats(loops, best, leading);
  return plan;
}

bool Shuffle::CanStream() const {
  const auto on_lines = [](const auto& list) {
    return std::all_of(list.begin(), list.end(),
                       [](const auto& at) { return at.to % kLineBytes == 0; });
  };
  if (quads_) return quads_->AreLines() && on_lines(tables_.repeats);
  return kernel_.stream != nullptr && on_lines(tables_.outputs) &&
         on_lines(tables_.siblings) && on_lines(tables_.repeats) &&
         std::all_of(tables_.outputs.begin(), tables_.outputs.end(),
                     [](const ShuffleOutput& output) {
                       return output.store == ShuffleOutput::Store::kWhole;
                     });
}

// The loop of the parts lies wholly in one of the tables.
void Shuffle::Place(const Parts& parts) {
  if (quads_) quads_->Place(parts);
  for (ShufflePass& pass : tables_.passes) {
    for (int w = 0; w < pass.windows; ++w)
      pass.from[w] = parts.Place(pass.from[w]);
  }
  for (std::vector<Offsets>* list : {&tables_.siblings, &tables_.repeats}) {
    for (Offsets& at : *list) at = {parts.Place(at.to), parts.Place(at.from)};
  }
}

}  // namespace restride::cpu
