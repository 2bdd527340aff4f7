#include "restride/cpu/shuffle_compiler.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>

#include "absl/types/span.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/parts.h"
#include "restride/cpu/shuffle_kernel.h"

namespace restride::cpu {
namespace {

constexpr int64_t kMaxUnit = 8;

// The cycles of a window: to load it, and to pick from it for one vector.
constexpr double kLoadCycles = 0.6;
constexpr double kPickCycles = 0.4;
// What a vector costs more where its tables do not stay in registers.
constexpr double kSharingCycles = 1;
// And for each pass after its first, which waits for the store before.
constexpr double kLaterPassCycles = 2;

}  // namespace

Group::Group(absl::Span<const Offsets> elements, int64_t width)
    : elements(elements), width(width), alignment(width) {
  for (const Offsets at : elements) {
    span = {std::max(span.to, at.to + width),
            std::max(span.from, at.from + width)};
    alignment |= at.to;
  }
}

ShuffleCompiler::ShuffleCompiler(const ShuffleKernel& kernel, LoopSpan pattern,
                                 const Group& group, Gaps gaps, bool aligned)
    : kernel_(kernel),
      vector_(kernel.vector_bytes),
      gaps_(gaps),
      aligned_(aligned),
      end_(group.span) {
  int64_t sizes = group.alignment | kMaxUnit;
  for (const Loop& loop : pattern) {
    end_.to += loop.to * (loop.extent - 1);
    if (!JoinsParts(loop))
      end_.from += std::max<int64_t>(0, loop.from[0]) * (loop.extent - 1);
    sizes |= loop.to;
  }
  unit_ = sizes & -sizes;

  for (int64_t to = 0; to < end_.to; to += unit_) source_of_[to] = kGap;
  for (const Offsets at : ListOffsets(pattern)) {
    for (const Offsets element : group.elements) {
      for (int64_t i = 0; i < group.width; i += unit_)
        source_of_[at.to + element.to + i] = at.from + element.from + i;
    }
  }
  first_ = UnitsOf(0);
}

double ShuffleCompiler::CyclesPerVector(int64_t siblings, int64_t reach) const {
  if (reach + unit_ > vector_) return std::numeric_limits<double>::infinity();
  Share share = first_;
  Cover(share, siblings, reach);
  return share.cycles / static_cast<double>(siblings);
}

std::optional<double> ShuffleCompiler::Compile(ShuffleTables& tables,
                                               double max_cycles) const {
  const auto siblings = static_cast<int64_t>(tables.siblings.size());
  int64_t least = 0;
  int64_t most = 0;
  for (const Offsets at : tables.siblings) {
    least = std::min(least, at.from);
    most = std::max(most, at.from);
  }

  double cycles = 0;
  Share open;
  for (int64_t to = 0; to < end_.to;) {
    if (source_of_[to] == kGap) {
      to += unit_;
      continue;
    }
    to = std::min(to, end_.to - vector_);
    Share alone = to == 0 ? first_ : UnitsOf(to);
    if (alone.vectors[0].store == Store::kMasked && !kernel_.masks_stores)
      return std::nullopt;
    Cover(alone, siblings, most - least);
    to += vector_;

    Share both;
    if (kernel_.shares && !open.vectors.empty()) {
      both.vectors = open.vectors;
      both.vectors.push_back(alone.vectors[0]);
      both.units.resize(open.units.size() + alone.units.size());
      std::merge(open.units.begin(), open.units.end(), alone.units.begin(),
                 alone.units.end(), both.units.begin());
      Cover(both, siblings, most - least);
    }
    if (!both.vectors.empty() && both.cycles < open.cycles + alone.cycles) {
      open = std::move(both);
    } else {
      Emit(open, least, most, tables);
      cycles += open.cycles;
      open = std::move(alone);
    }
    if (cycles + open.cycles >= max_cycles) return std::nullopt;
  }
  Emit(open, least, most, tables);
  return cycles + open.cycles;
}

ShuffleCompiler::Share ShuffleCompiler::UnitsOf(int64_t to) const {
  Share share = {{{to, Store::kWhole}}};
  for (int64_t i = to; i < to + vector_; i += unit_) {
    if (source_of_[i] != kGap) {
      share.units.push_back(source_of_[i]);
    } else {
      share.vectors[0].store =
          gaps_ == Gaps::kOurs ? Store::kMerged : Store::kMasked;
    }
  }
  std::sort(share.units.begin(), share.units.end());
  return share;
}

// A wide store costs more if it straddles two lines, and much more if it is
// masked.
double ShuffleCompiler::StoreCycles(Vector vector) const {
  if (vector.store == Store::kMasked) return 5;
  const double merging = vector.store == Store::kMerged ? 2 : 0;
  if (vector_ < kLineBytes) return merging + 1;
  return merging + (aligned_ && vector.to % vector_ == 0 ? 1.5 : 3);
}

// A unit's siblings have to be in its window too.
void ShuffleCompiler::Cover(Share& share, int64_t siblings,
                            int64_t reach) const {
  share.windows.clear();
  int64_t last = INT64_MIN;
  for (const int64_t from : share.units) {
    if (from <= last) continue;
    share.windows.push_back(from);
    last = from + (vector_ - unit_ - reach);
  }

  const auto windows = static_cast<int64_t>(share.windows.size());
  const auto more_passes =
      static_cast<double>(CeilDiv(windows, kernel_.max_windows) - 1);
  const bool shared = siblings > 1 || share.vectors.size() > 1;
  share.cycles = kLoadCycles * static_cast<double>(windows);
  for (const Vector vector : share.vectors) {
    share.cycles +=
        static_cast<double>(siblings) *
        (kPickCycles * static_cast<double>(windows) + StoreCycles(vector) +
         more_passes * (StoreCycles(vector.Later()) + kLaterPassCycles) +
         (shared ? kSharingCycles : 0));
  }
}

void ShuffleCompiler::Emit(const Share& share, int64_t least, int64_t most,
                           ShuffleTables& tables) const {
  const int64_t* const end = share.windows.end();
  for (const int64_t* first = share.windows.begin(); first != end;) {
    ShufflePass& pass = tables.passes.emplace_back();
    pass.windows =
        static_cast<int>(std::min<ptrdiff_t>(kernel_.max_windows, end - first));
    pass.outputs = static_cast<int>(share.vectors.size());
    for (int w = 0; w < pass.windows; ++w) {
      pass.from[w] = std::min(first[w] + least, PartOf(first[w]) * kApart +
                                                    end_.from + most - vector_);
    }
    const int64_t* const next = first + pass.windows;

    for (const Vector vector : share.vectors) {
      ShuffleOutput& output = tables.outputs.emplace_back();
      output.to = vector.to;
      output.store =
          (first == share.windows.begin() ? vector : vector.Later()).store;
      std::memset(output.window, ShuffleOutput::kKeep, sizeof(output.window));
      // Any sibling's lanes stay within a window.
      std::memset(output.lane, static_cast<int>(-least), sizeof(output.lane));
      for (int64_t i = 0; i < vector_; i += unit_) {
        const int64_t from = source_of_[vector.to + i];
        if (from == kGap || from < *first || (next != end && from >= *next))
          continue;
        int w = -1;
        for (const int64_t* start = first; start != next; ++start)
          w += *start <= from ? 1 : 0;
        const int64_t lane =
            from - pass.from[w] + (kernel_.shares ? w % 2 * vector_ : 0);
        for (int64_t byte = 0; byte < unit_; ++byte) {
          output.lane[i + byte] = static_cast<uint8_t>(lane + byte);
          output.window[i + byte] = static_cast<uint8_t>(w);
        }
      }
    }
    first = next;
  }
}

}  // namespace restride::cpu
