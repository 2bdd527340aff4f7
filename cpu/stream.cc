#include "restride/cpu/stream.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "absl/types/span.h"
#include "hwy/cache_control.h"
#include "restride/cpu/loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/stream.cc"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using D = hn::CappedTag<uint8_t, kLineBytes>;

HWY_INLINE void CopyPartialLine(uint8_t* to, const uint8_t* from,
                                size_t bytes) {
  if constexpr (hn::MaxLanes(D()) == kLineBytes) {
    hn::StoreN(hn::LoadN(D(), from, bytes), D(), to, bytes);
  } else {
    std::memcpy(to, from, bytes);
  }
}

void StreamRunsImpl(std::byte* to, const std::byte* from, int64_t run,
                    absl::Span<const Offsets> offsets,
                    absl::Span<const std::byte* const> lines) {
  const D d;
  // Spreads the prefetches evenly over the stores, in 1/256 of a line.
  const size_t stores = offsets.size() * std::max<int64_t>(1, run / kLineBytes);
  const size_t pace = lines.size() * 256 / stores;
  size_t due = 0;
  size_t fetched = 0;
  for (const Offsets at : offsets) {
    auto* const out = reinterpret_cast<uint8_t*>(to + at.to);
    const auto* const in = reinterpret_cast<const uint8_t*>(from + at.from);
    int64_t i =
        std::min<int64_t>(run, -reinterpret_cast<uintptr_t>(out) % kLineBytes);
    if (i > 0) CopyPartialLine(out, in, i);
    for (; i + kLineBytes <= run; i += kLineBytes) {
      for (due += pace; fetched < due / 256; ++fetched) {
        __builtin_prefetch(lines[fetched], 0, 2);
      }
      HWY_UNROLL(4)
      for (size_t j = 0; j < kLineBytes; j += hn::Lanes(d)) {
        hn::Stream(hn::LoadU(d, in + i + j), d, out + i + j);
      }
    }
    if (i < run) CopyPartialLine(out + i, in + i, run - i);
  }
  Prefetch(lines.subspan(fetched));
}

}  // namespace
}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::cpu {

HWY_EXPORT(StreamRunsImpl);

std::vector<int64_t> ListSourceLines(LoopSpan loops, int64_t width) {
  int64_t lowest = 0;
  Loops sorted;
  for (const Loop& loop : loops) {
    if (loop.from[0] == 0 || loop.extent == 1) continue;
    lowest += std::min<int64_t>(0, loop.from[0]) * (loop.extent - 1);
    sorted.push_back({loop.extent, 0, {std::abs(loop.from[0])}});
  }
  std::sort(sorted.begin(), sorted.end(),
            [](const Loop& a, const Loop& b) { return a.from[0] < b.from[0]; });
  // Gaps of under a line leave no line out.
  int64_t span = width;
  size_t dense = 0;
  for (; dense < sorted.size() && sorted[dense].from[0] - span < kLineBytes;
       ++dense) {
    span += sorted[dense].from[0] * (sorted[dense].extent - 1);
  }
  std::vector<int64_t> lines;
  LoopCursor cursor(LoopSpan(sorted).subspan(dense));
  do {
    const int64_t start = lowest + cursor.at().from;
    for (int64_t i = 0; i < span && lines.size() < Lookahead::kMaxLines;
         i += kLineBytes) {
      lines.push_back(start + i);
    }
    // An element seldom straddles two lines, and a longer span often does.
    if (span > width) lines.push_back(start + span - 1);
  } while (lines.size() < Lookahead::kMaxLines && cursor.Next());
  return lines;
}

void Lookahead::Add(const std::byte* base, absl::Span<const int64_t> offsets) {
  const size_t count = std::min(offsets.size(), kMaxLines - count_);
  const std::byte** const lines = lines_ + count_;
  HWY_UNROLL(4)
  for (size_t i = 0; i < count; ++i) lines[i] = base + offsets[i];
  count_ += count;
}

void Prefetch(absl::Span<const std::byte* const> lines) {
  for (const std::byte* line : lines) __builtin_prefetch(line, 0, 2);
}

void StreamRuns(std::byte* to, const std::byte* from, int64_t run,
                absl::Span<const Offsets> offsets,
                absl::Span<const std::byte* const> lines) {
  HWY_DYNAMIC_DISPATCH(StreamRunsImpl)(to, from, run, offsets, lines);
}

void FinishStreaming() { hwy::FlushStream(); }

}  // namespace restride::cpu
#endif  // HWY_ONCE
