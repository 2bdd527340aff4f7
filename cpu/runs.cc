#include "restride/cpu/runs.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "absl/types/span.h"
#include "restride/cpu/loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/runs.cc"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <size_t kBytes>
HWY_INLINE void Move(std::byte* to, const std::byte* from) {
  if constexpr (kBytes <= 16) {
    std::memcpy(to, from, kBytes);
  } else {
    const hn::CappedTag<uint8_t, kBytes> d;
    for (size_t i = 0; i < kBytes; i += hn::Lanes(d)) {
      hn::StoreU(hn::LoadU(d, reinterpret_cast<const uint8_t*>(from + i)), d,
                 reinterpret_cast<uint8_t*>(to + i));
    }
  }
}

template <size_t kBytes>
struct ExactRun {
  HWY_INLINE void operator()(std::byte* to, const std::byte* from) const {
    Move<kBytes>(to, from);
  }
};

// From kBytes to twice that, as two moves that overlap.
template <size_t kBytes>
struct ShortRun {
  HWY_INLINE void operator()(std::byte* to, const std::byte* from) const {
    Move<kBytes>(to, from);
    Move<kBytes>(to + bytes - kBytes, from + bytes - kBytes);
  }
  int64_t bytes;
};

// A line or more. All stores but the first and the last are aligned.
struct LongRun {
  HWY_INLINE void operator()(std::byte* to, const std::byte* from) const {
    Move<kLineBytes>(to, from);
    int64_t i = kLineBytes - reinterpret_cast<uintptr_t>(to) % kLineBytes;
    for (; i < bytes - kLineBytes; i += kLineBytes) {
      Move<kLineBytes>(to + i, from + i);
    }
    Move<kLineBytes>(to + bytes - kLineBytes, from + bytes - kLineBytes);
  }
  int64_t bytes;
};

struct LibraryRun {
  HWY_INLINE void operator()(std::byte* to, const std::byte* from) const {
    std::memcpy(to, from, bytes);
  }
  int64_t bytes;
};

template <typename Walk>
HWY_INLINE void WithRunCopier(int64_t run, const Walk& walk) {
  if (run > 2048) return walk(LibraryRun{run});
  if (run > 128) return walk(LongRun{run});
  if (run > 64) return walk(ShortRun<64>{run});
  if (run == 64) return walk(ExactRun<64>{});
  if (run > 32) return walk(ShortRun<32>{run});
  if (run > 16) return walk(ShortRun<16>{run});
  if (run == 16) return walk(ExactRun<16>{});
  if (run > 8) return walk(ShortRun<8>{run});
  if (run == 8) return walk(ExactRun<8>{});
  if (run > 4) return walk(ShortRun<4>{run});
  if (run == 4) return walk(ExactRun<4>{});
  if (run == 3) return walk(ShortRun<2>{run});
  if (run == 2) return walk(ExactRun<2>{});
  walk(ExactRun<1>{});
}

// The walks take everything by value: a store through a byte pointer could
// change anything that they reached through a reference.
template <typename Copier>
HWY_NOINLINE void WalkLoops(std::byte* to, const std::byte* from,
                            LoopSpan loops, const Copier copy) {
  constexpr Loop kOnce = {1, 0, {0}};
  const Loop inner = loops.empty() ? kOnce : loops[0];
  const Loop middle = loops.size() < 2 ? kOnce : loops[1];
  LoopCursor outer(loops.subspan(std::min<size_t>(2, loops.size())));
  do {
    const Offsets at = outer.at();
    for (int64_t j = 0; j < middle.extent; ++j) {
      std::byte* const row_to = to + at.to + j * middle.to;
      const std::byte* const row_from = from + at.from + j * middle.from[0];
      HWY_UNROLL(4)
      for (int64_t i = 0; i < inner.extent; ++i) {
        copy(row_to + i * inner.to, row_from + i * inner.from[0]);
      }
    }
  } while (outer.Next());
}

template <typename Copier>
HWY_NOINLINE void WalkList(std::byte* to, const std::byte* from, int64_t run,
                           absl::Span<const Offsets> offsets, bool prefetch,
                           const Copier copy) {
  const size_t count = offsets.size();
  size_t i = 0;
  if (prefetch) {
    // About as many lines as a core can have on their way from memory.
    const size_t distance = std::clamp<int64_t>(4096 / run, 4, 48);
    for (; i + distance < count; ++i) {
      const Offsets later = offsets[i + distance];
      for (int64_t at = run - 1; at > 0; at -= kLineBytes) {
        __builtin_prefetch(from + later.from + at, 0, 2);
        __builtin_prefetch(to + later.to + at, 0, 2);
      }
      __builtin_prefetch(from + later.from, 0, 2);
      __builtin_prefetch(to + later.to, 0, 2);
      copy(to + offsets[i].to, from + offsets[i].from);
    }
  }
  HWY_UNROLL(4)
  for (; i < count; ++i) {
    copy(to + offsets[i].to, from + offsets[i].from);
  }
}

template <typename T, size_t kBytes>
struct SplatRow {
  HWY_INLINE void operator()(std::byte* to, const std::byte* from) const {
    const hn::CappedTag<T, kBytes / sizeof(T)> d;
    const hn::Repartition<uint8_t, decltype(d)> d8;
    const auto step = static_cast<int64_t>(hn::Lanes(d8));
    T value;
    std::memcpy(&value, from, sizeof(T));
    const auto v = hn::BitCast(d8, hn::Set(d, value));
    auto* const out = reinterpret_cast<uint8_t*>(to);
    for (int64_t i = 0; i < bytes - step; i += step) hn::StoreU(v, d8, out + i);
    hn::StoreU(v, d8, out + bytes - step);
  }
  int64_t bytes;
};

template <typename T>
void Splat(std::byte* to, const std::byte* from, int64_t row, LoopSpan loops) {
  if (row >= 64) return WalkLoops(to, from, loops, SplatRow<T, 64>{row});
  WalkLoops(to, from, loops, SplatRow<T, kMinSplatBytes>{row});
}

void CopyRunsImpl(std::byte* to, const std::byte* from, int64_t run,
                  LoopSpan loops) {
  WithRunCopier(run, [&](auto copy) HWY_ATTR {
    if (loops.empty()) return copy(to, from);
    WalkLoops(to, from, loops, copy);
  });
}

void CopyListedRunsImpl(std::byte* to, const std::byte* from, int64_t run,
                        absl::Span<const Offsets> offsets, bool prefetch) {
  WithRunCopier(run, [&](auto copy) HWY_ATTR {
    WalkList(to, from, run, offsets, prefetch, copy);
  });
}

void SplatRowsImpl(std::byte* to, const std::byte* from, int64_t width,
                   int64_t row, LoopSpan loops) {
  if (width == 1) return Splat<uint8_t>(to, from, row, loops);
  if (width == 2) return Splat<uint16_t>(to, from, row, loops);
  if (width == 4) return Splat<uint32_t>(to, from, row, loops);
  Splat<uint64_t>(to, from, row, loops);
}

}  // namespace
}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::cpu {

HWY_EXPORT(CopyRunsImpl);
HWY_EXPORT(CopyListedRunsImpl);
HWY_EXPORT(SplatRowsImpl);

void CopyRuns(std::byte* to, const std::byte* from, int64_t run,
              LoopSpan loops) {
  HWY_DYNAMIC_DISPATCH(CopyRunsImpl)(to, from, run, loops);
}

void CopyListedRuns(std::byte* to, const std::byte* from, int64_t run,
                    absl::Span<const Offsets> offsets, bool prefetch) {
  HWY_DYNAMIC_DISPATCH(CopyListedRunsImpl)(to, from, run, offsets, prefetch);
}

void SplatRows(std::byte* to, const std::byte* from, int64_t width, int64_t row,
               LoopSpan loops) {
  HWY_DYNAMIC_DISPATCH(SplatRowsImpl)(to, from, width, row, loops);
}

}  // namespace restride::cpu
#endif  // HWY_ONCE
