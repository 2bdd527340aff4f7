#include "restride/cpu/quad_kernel.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "restride/cpu/loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/quad_kernel.cc"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Register = hn::CappedTag<uint8_t, 2 * size_t{Quad::kVectorBytes}>;
using Vector = hn::Full128<uint8_t>;
constexpr size_t kInRegister = hn::MaxLanes(Register()) / Quad::kVectorBytes;
constexpr size_t kRegisters = Quad::kVectors / kInRegister;

enum class Results { kApart, kTogether, kStreamed };

template <bool kShares, class D>
HWY_INLINE hn::Vec<D> LoadWindows(D d, const uint8_t* from,
                                  const int64_t* offsets) {
  if constexpr (kShares) {
    return hn::LoadDup128(d, from + offsets[0]);
  } else {
    return hn::Combine(d, hn::LoadU(Vector(), from + offsets[1]),
                       hn::LoadU(Vector(), from + offsets[0]));
  }
}

template <class D>
HWY_INLINE void StoreApart(hn::Vec<D> v, D /*d*/, uint8_t* to,
                           const int64_t* offsets) {
  if constexpr (kInRegister == 1) {
    hn::StoreU(v, Vector(), to + offsets[0]);
  } else {
    hn::StoreU(hn::LowerHalf(v), Vector(), to + offsets[0]);
    hn::StoreU(hn::UpperHalf(hn::Half<D>(), v), Vector(), to + offsets[1]);
  }
}

template <size_t kWindows, bool kShares, Results kResults>
void Build(std::byte* to, const std::byte* from, const Quad& quad,
           absl::Span<const Offsets> repeats) {
  const Register d;
  const auto table = [&](size_t w, size_t r) HWY_ATTR {
    return hn::Load(d, quad.lanes[w] + r * hn::Lanes(d));
  };
  // Only so many tables and offsets fit in registers. The others are read where
  // they lie.
  constexpr size_t kTables = std::min(kWindows, 12 / kRegisters);
  constexpr size_t kOffsets = std::min(kWindows, kShares ? 8 / kRegisters : 2);
  hn::Vec<Register> tables[kTables][kRegisters];
  int64_t offsets[kOffsets][Quad::kVectors];
  HWY_UNROLL(8)
  for (size_t w = 0; w < kTables; ++w) {
    HWY_UNROLL(4)
    for (size_t v = 0; v < Quad::kVectors; ++v) {
      if (v < kRegisters) tables[w][v] = table(w, v);
      if (w < kOffsets) offsets[w][v] = quad.from[w][v];
    }
  }
  const int64_t first = kResults == Results::kApart ? 0 : quad.to[0];

  for (const Offsets at : repeats) {
    const auto* const in = reinterpret_cast<const uint8_t*>(from + at.from);
    auto* const out = reinterpret_cast<uint8_t*>(to + (at.to + first));
    hn::Vec<Register> results[kRegisters];
    HWY_UNROLL(4)
    for (size_t r = 0; r < kRegisters; ++r) {
      results[r] = hn::Zero(d);
      HWY_UNROLL(8)
      for (size_t w = 0; w < kWindows; ++w) {
        const auto windows = LoadWindows<kShares>(
            d, in,
            (w < kOffsets ? offsets[w] : quad.from[w]) + r * kInRegister);
        results[r] = hn::Or(
            results[r], hn::TableLookupBytesOr0(
                            windows, w < kTables ? tables[w][r] : table(w, r)));
      }
    }
    HWY_UNROLL(4)
    for (size_t r = 0; r < kRegisters; ++r) {
      if constexpr (kResults == Results::kApart) {
        StoreApart(results[r], d, out, quad.to + r * kInRegister);
      } else if constexpr (kResults == Results::kTogether) {
        hn::StoreU(results[r], d, out + r * hn::Lanes(d));
      } else {
        hn::Stream(results[r], d, out + r * hn::Lanes(d));
      }
    }
  }
}

template <bool kShares, size_t kWindows = 1>
QuadBuilders BuildersOf(const Quad& quad) {
  if constexpr (kWindows <
                (kShares ? Quad::kMaxWindows : Quad::kMaxUnsharedWindows)) {
    if (quad.windows > int{kWindows})
      return BuildersOf<kShares, kWindows + 1>(quad);
  }
  return {quad.together ? &Build<kWindows, kShares, Results::kTogether>
                        : &Build<kWindows, kShares, Results::kApart>,
          &Build<kWindows, kShares, Results::kStreamed>};
}

QuadBuilders FindBuildersImpl(const Quad& quad) {
  if constexpr (kInRegister > 1) {
    if (!quad.shares) return BuildersOf</*kShares=*/false>(quad);
  }
  return BuildersOf</*kShares=*/true>(quad);
}

int VectorsInARegisterImpl() { return kInRegister; }

}  // namespace
}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::cpu {

HWY_EXPORT(FindBuildersImpl);
HWY_EXPORT(VectorsInARegisterImpl);

int VectorsInARegister() {
  return HWY_DYNAMIC_DISPATCH(VectorsInARegisterImpl)();
}

QuadBuilders FindBuilders(const Quad& quad) {
  return HWY_DYNAMIC_DISPATCH(FindBuildersImpl)(quad);
}

}  // namespace restride::cpu
#endif  // HWY_ONCE
