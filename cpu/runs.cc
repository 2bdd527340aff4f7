#include "restride/cpu/runs.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "absl/types/span.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/machine.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/runs.cc"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "hwy/highway.h"
#include "restride/cpu/list_loop-inl.h"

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
    HWY_UNROLL(8)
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

// All stores but the first and the last are aligned.
struct LongRun {
  HWY_INLINE void operator()(std::byte* to, const std::byte* from) const {
    Move<kLineBytes>(to, from);
    int64_t i = kLineBytes - reinterpret_cast<uintptr_t>(to) % kLineBytes;
    for (; i < bytes - kLineBytes; i += kLineBytes)
      Move<kLineBytes>(to + i, from + i);
    Move<kLineBytes>(to + bytes - kLineBytes, from + bytes - kLineBytes);
  }
  int64_t size() const { return bytes; }
  static constexpr bool kLoops = true;
  int64_t bytes;
};

// The library leaves the string instructions for a slower loop once a copy
// outgrows L2.
struct StringRun {
  static constexpr int64_t kLeastBytes = 8 << 10;
  static constexpr int64_t kPartBytes = 128 << 10;

  HWY_INLINE void operator()(std::byte* to, const std::byte* from) const {
    for (int64_t i = 0; i < bytes; i += kPartBytes)
      std::memmove(to + i, from + i, std::min(kPartBytes, bytes - i));
  }
  int64_t bytes;
};

template <typename Walk>
HWY_INLINE auto WithRunCopier(int64_t run, const Walk& walk) {
  if (run > 128) return walk(LongRun{run});
  if (run > 64) return walk(ShortRun<64>{run});
  if (run == 64) return walk(ExactRun<64>{run});
  if (run > 32) return walk(ShortRun<32>{run});
  if (run == 32) return walk(ExactRun<32>{run});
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

// A short run as one move of twice kBytes, where the next run will overwrite
// the excess. The runs on either side of it keep that move within the source.
template <size_t kBytes>
struct SpillingRun : ShortRun<kBytes> {};

// The walks take everything by value: a store through a byte pointer could
// change anything that they reached through a reference.
template <typename Copier>
HWY_INLINE void WalkTwoLoops(std::byte* to, const std::byte* from,
                             const Loop inner, const Loop middle,
                             const Copier copy) {
  for (int64_t j = 0; j < middle.extent; ++j) {
    // As integers, since the last step leaves the storage.
    auto out = reinterpret_cast<uintptr_t>(to + j * middle.to);
    auto in = reinterpret_cast<uintptr_t>(from + j * middle.from[0]);
    const auto move = [&]() HWY_ATTR {
      copy(reinterpret_cast<std::byte*>(out),
           reinterpret_cast<const std::byte*>(in));
      out += inner.to;
      in += inner.from[0];
    };
    Repeat<Copier>(inner.extent, move);
  }
}

template <size_t kBytes>
HWY_INLINE void WalkTwoLoops(std::byte* to, const std::byte* from,
                             const Loop inner, const Loop middle,
                             const SpillingRun<kBytes> copy) {
  const int64_t last = inner.extent - 1;
  for (int64_t j = 0; j < middle.extent; ++j) {
    std::byte* const out = to + j * middle.to;
    const std::byte* const in = from + j * middle.from[0];
    copy(out, in);
    if (last == 0) continue;
    WalkTwoLoops(out + inner.to, in + inner.from[0],
                 {last - 1, inner.to, {inner.from[0]}}, {1, 0, {0}},
                 ExactRun<2 * kBytes>{});
    copy(out + last * inner.to, in + last * inner.from[0]);
  }
}

template <typename Copier>
HWY_NOINLINE HWY_FLATTEN void WalkManyLoops(std::byte* to,
                                            const std::byte* from,
                                            LoopSpan loops, const Copier copy) {
  LoopCursor outer(loops.subspan(2));
  do {
    WalkTwoLoops(to + outer.at().to, from + outer.at().from, loops[0], loops[1],
                 copy);
  } while (outer.Next());
}

// A Copier is made of the length of what it writes.
template <typename Copier>
HWY_FLATTEN void WalkLoops(std::byte* to, const std::byte* from, int64_t bytes,
                           LoopSpan loops) {
  const Copier copy = {bytes};
  if (loops.empty()) return copy(to, from);
  if (loops.size() > 1) return WalkManyLoops(to, from, loops, copy);
  WalkTwoLoops(to, from, loops[0], {1, 0, {0}}, copy);
}

template <size_t kWidth, class D>
HWY_INLINE hn::Vec<D> Splat(D d, const std::byte* from) {
  if constexpr (kWidth == 16) {
    return hn::LoadDup128(d, reinterpret_cast<const uint8_t*>(from));
  } else {
    hwy::UnsignedFromSize<kWidth> value;
    std::memcpy(&value, from, kWidth);
    return hn::BitCast(d,
                       hn::Set(hn::Repartition<decltype(value), D>(), value));
  }
}

// A row of kBytes or more. From a line on, all stores but the first and the
// last are aligned if the elements are.
template <size_t kWidth, size_t kBytes>
struct SplatRow {
  HWY_INLINE void operator()(std::byte* to, const std::byte* from) const {
    const hn::CappedTag<uint8_t, kBytes> d;
    const auto step = static_cast<int64_t>(hn::Lanes(d));
    const auto v = Splat<kWidth>(d, from);
    auto* const out = reinterpret_cast<uint8_t*>(to);
    hn::StoreU(v, d, out);
    int64_t i = step;
    if (kBytes >= kLineBytes)
      i -= reinterpret_cast<uintptr_t>(to) % step / kWidth * kWidth;
    for (; i < bytes - step; i += step) hn::StoreU(v, d, out + i);
    hn::StoreU(v, d, out + bytes - step);
  }
  int64_t bytes;
};

template <size_t kWidth>
RunsFn SplatOf(int64_t row) {
  if (row >= kLineBytes) return &WalkLoops<SplatRow<kWidth, kLineBytes>>;
  return row >= 32 ? &WalkLoops<SplatRow<kWidth, 32>>
                   : &WalkLoops<SplatRow<kWidth, kMinSplatBytes>>;
}

RunsFn FindCopyRunsImpl(int64_t run) {
  if (run >= StringRun::kLeastBytes && ThisMachine().fast_strings)
    return &WalkLoops<StringRun>;
  return WithRunCopier(run, [](auto copy) HWY_ATTR -> RunsFn {
    return &WalkLoops<decltype(copy)>;
  });
}

RunsFn FindPackRunsImpl(int64_t run) {
  if (run > 16) return &WalkLoops<SpillingRun<16>>;
  if (run > 8) return &WalkLoops<SpillingRun<8>>;
  return run > 4 ? &WalkLoops<SpillingRun<4>> : &WalkLoops<SpillingRun<2>>;
}

ListFn FindCopyListImpl(int64_t run, bool packs) {
  return WithRunCopier(run, [&](auto copy) HWY_ATTR -> ListFn {
    return packs ? &WalkList<true, decltype(copy)>
                 : &WalkList<false, decltype(copy)>;
  });
}

RunsFn FindSplatRowsImpl(int64_t width, int64_t row) {
  if (width == 1) return SplatOf<1>(row);
  if (width == 2) return SplatOf<2>(row);
  if (width == 4) return SplatOf<4>(row);
  return width == 8 ? SplatOf<8>(row) : SplatOf<16>(row);
}

}  // namespace
}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::cpu {

HWY_EXPORT(FindCopyRunsImpl);
HWY_EXPORT(FindPackRunsImpl);
HWY_EXPORT(FindCopyListImpl);
HWY_EXPORT(FindSplatRowsImpl);

RunsFn FindCopyRuns(int64_t run) {
  return HWY_DYNAMIC_DISPATCH(FindCopyRunsImpl)(run);
}

RunsFn FindPackRuns(int64_t run) {
  return HWY_DYNAMIC_DISPATCH(FindPackRunsImpl)(run);
}

ListFn FindCopyList(int64_t run, bool packs) {
  return HWY_DYNAMIC_DISPATCH(FindCopyListImpl)(run, packs);
}

RunsFn FindSplatRows(int64_t width, int64_t row) {
  return HWY_DYNAMIC_DISPATCH(FindSplatRowsImpl)(width, row);
}

}  // namespace restride::cpu
#endif  // HWY_ONCE
