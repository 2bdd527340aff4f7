#include "restride/cpu/runs.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "absl/types/span.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/stream.h"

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
  static constexpr int64_t size() { return kBytes; }
  int64_t bytes;
};

// From kBytes to twice that, as two moves that overlap.
template <size_t kBytes>
struct ShortRun {
  HWY_INLINE void operator()(std::byte* to, const std::byte* from) const {
    Move<kBytes>(to, from);
    Move<kBytes>(to + bytes - kBytes, from + bytes - kBytes);
  }
  int64_t size() const { return bytes; }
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
  int64_t size() const { return bytes; }
  int64_t bytes;
};

struct LibraryRun {
  HWY_INLINE void operator()(std::byte* to, const std::byte* from) const {
    std::memcpy(to, from, bytes);
  }
  int64_t size() const { return bytes; }
  int64_t bytes;
};

template <typename Walk>
HWY_INLINE auto WithRunCopier(int64_t run, const Walk& walk) {
  if (run > 2048) return walk(LibraryRun{run});
  if (run > 128) return walk(LongRun{run});
  if (run > 64) return walk(ShortRun<64>{run});
  if (run == 64) return walk(ExactRun<64>{run});
  if (run > 32) return walk(ShortRun<32>{run});
  if (run > 16) return walk(ShortRun<16>{run});
  if (run == 16) return walk(ExactRun<16>{run});
  if (run > 8) return walk(ShortRun<8>{run});
  if (run == 8) return walk(ExactRun<8>{run});
  if (run > 4) return walk(ShortRun<4>{run});
  if (run == 4) return walk(ExactRun<4>{run});
  if (run == 3) return walk(ShortRun<2>{run});
  if (run == 2) return walk(ExactRun<2>{run});
  return walk(ExactRun<1>{run});
}

// The walks take everything by value: a store through a byte pointer could
// change anything that they reached through a reference.
template <typename Copier>
HWY_INLINE void WalkTwoLoops(std::byte* to, const std::byte* from,
                             const Loop inner, const Loop middle,
                             const Copier copy) {
  for (int64_t j = 0; j < middle.extent; ++j) {
    std::byte* const row_to = to + j * middle.to;
    const std::byte* const row_from = from + j * middle.from[0];
    HWY_UNROLL(2)
    for (int64_t i = 0; i < inner.extent; ++i)
      copy(row_to + i * inner.to, row_from + i * inner.from[0]);
  }
}

template <typename Copier>
HWY_NOINLINE void WalkManyLoops(std::byte* to, const std::byte* from,
                                LoopSpan loops, const Copier copy) {
  LoopCursor outer(loops.subspan(2));
  do {
    WalkTwoLoops(to + outer.at().to, from + outer.at().from, loops[0], loops[1],
                 copy);
  } while (outer.Next());
}

// A Copier is made of the length of what it writes.
template <typename Copier>
void WalkLoops(std::byte* to, const std::byte* from, int64_t bytes,
               LoopSpan loops) {
  const Copier copy = {bytes};
  if (loops.empty()) return copy(to, from);
  if (loops.size() > 1) return WalkManyLoops(to, from, loops, copy);
  WalkTwoLoops(to, from, loops[0], {1, 0, {0}}, copy);
}

HWY_INLINE void PrefetchRun(const std::byte* at, int64_t run) {
  PrefetchLine(at);
  // A run of one element seldom straddles two lines.
  if (run <= 8) return;
  for (int64_t i = run - 1; i > 0; i -= kLineBytes) PrefetchLine(at + i);
}

template <bool kPacks, typename Copier>
void WalkList(std::byte* to, const std::byte* from, int64_t run,
              const ListedRuns& runs) {
  const Copier copy = {run};
  const Offsets* const list = runs.offsets;
  const int64_t count = runs.count;
  const auto move = [&](int64_t i) HWY_ATTR {
    copy(to + (kPacks ? i * copy.size() : list[i].to), from + list[i].from);
  };
  int64_t i = 0;
  if (runs.ahead > 0) {
    const int64_t ahead = runs.ahead;
    const bool fetch_to = runs.fetch_to;
    const bool fetch_from = runs.fetch_from;
    for (const int64_t end = std::min(count, runs.listed - ahead); i < end;
         ++i) {
      if (fetch_from) PrefetchRun(from + list[i + ahead].from, copy.size());
      if (!kPacks && fetch_to)
        PrefetchRun(to + list[i + ahead].to, copy.size());
      move(i);
    }
  }
  HWY_UNROLL(4)
  for (; i < count; ++i) move(i);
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
RunsFn SplatOf(int64_t row) {
  return row >= 64 ? &WalkLoops<SplatRow<T, 64>>
                   : &WalkLoops<SplatRow<T, kMinSplatBytes>>;
}

RunsFn FindCopyRunsImpl(int64_t run) {
  return WithRunCopier(run, [](auto copy) HWY_ATTR -> RunsFn {
    return &WalkLoops<decltype(copy)>;
  });
}

ListFn FindCopyListImpl(int64_t run, bool packs) {
  return WithRunCopier(run, [&](auto copy) HWY_ATTR -> ListFn {
    return packs ? &WalkList<true, decltype(copy)>
                 : &WalkList<false, decltype(copy)>;
  });
}

RunsFn FindSplatRowsImpl(int64_t width, int64_t row) {
  if (width == 1) return SplatOf<uint8_t>(row);
  if (width == 2) return SplatOf<uint16_t>(row);
  if (width == 4) return SplatOf<uint32_t>(row);
  return SplatOf<uint64_t>(row);
}

}  // namespace
}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::cpu {

HWY_EXPORT(FindCopyRunsImpl);
HWY_EXPORT(FindCopyListImpl);
HWY_EXPORT(FindSplatRowsImpl);

RunsFn FindCopyRuns(int64_t run) {
  return HWY_DYNAMIC_DISPATCH(FindCopyRunsImpl)(run);
}

ListFn FindCopyList(int64_t run, bool packs) {
  return HWY_DYNAMIC_DISPATCH(FindCopyListImpl)(run, packs);
}

RunsFn FindSplatRows(int64_t width, int64_t row) {
  return HWY_DYNAMIC_DISPATCH(FindSplatRowsImpl)(width, row);
}

}  // namespace restride::cpu
#endif  // HWY_ONCE
