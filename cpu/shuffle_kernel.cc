#include "restride/cpu/shuffle_kernel.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/types/span.h"
#include "restride/cpu/loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/shuffle_kernel.cc"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Only AVX-512 VBMI shuffles bytes across more than 16 in one instruction.
constexpr bool kWide = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL;
using D = hn::FixedTag<uint8_t, kWide ? 64 : 16>;

using Store = ShufflePass::Store;

template <int kWindows, Store kStore>
void RunPass(std::byte* to, const std::byte* from, const ShufflePass& pass,
             absl::Span<const Offsets> repeats) {
  const D d;
  const auto lanes = hn::IndicesFromVec(d, hn::LoadU(d, pass.lane));
  const auto window = hn::LoadU(d, pass.window);
  const auto written = hn::Ne(window, hn::Set(d, ShufflePass::kKeep));
  auto* const out = reinterpret_cast<uint8_t*>(to) + pass.to;
  const uint8_t* in[kWindows];
  hn::Mask<D> takes[kWindows];
  HWY_UNROLL(8)
  for (int w = 0; w < kWindows; ++w) {
    in[w] = reinterpret_cast<const uint8_t*>(from) + pass.from[w];
    takes[w] = hn::Eq(window, hn::Set(d, static_cast<uint8_t>(w)));
  }
  for (const Offsets at : repeats) {
    auto v = hn::TableLookupLanes(hn::LoadU(d, in[0] + at.from), lanes);
    HWY_UNROLL(8)
    for (int w = 1; w < kWindows; ++w) {
      v = hn::IfThenElse(
          takes[w], hn::TableLookupLanes(hn::LoadU(d, in[w] + at.from), lanes),
          v);
    }
    if constexpr (kStore == Store::kWhole) {
      hn::StoreU(v, d, out + at.to);
    } else if constexpr (kStore == Store::kMasked) {
      hn::BlendedStore(v, written, d, out + at.to);
    } else {
      hn::StoreU(hn::IfThenElse(written, v, hn::LoadU(d, out + at.to)), d,
                 out + at.to);
    }
  }
}

template <size_t... kFewer>
constexpr auto KernelsFor(
    std::index_sequence<kFewer...> /*windows, less one*/) {
  constexpr Store kLast = kWide ? Store::kMasked : Store::kMerged;
  return std::array{std::array{&RunPass<kFewer + 1, Store::kWhole>,
                               &RunPass<kFewer + 1, Store::kMerged>,
                               &RunPass<kFewer + 1, kLast>}...};
}

void RunPasses(std::byte* to, const std::byte* from,
               absl::Span<const ShufflePass> passes,
               absl::Span<const Offsets> repeats, Fetches& fetches) {
  static constexpr auto kKernels =
      KernelsFor(std::make_index_sequence<ShufflePass::kMaxWindows>());
  // A pass keeps its tables in registers over a batch of repeats, which is
  // small enough to be in L1 still for the next pass.
  const size_t length =
      (fetches.wants_reports() ? 2048 : 4096) / hn::MaxLanes(D());
  for (size_t first = 0; first < repeats.size(); first += length) {
    const absl::Span<const Offsets> batch = repeats.subspan(first, length);
    for (const ShufflePass& pass : passes) {
      kKernels[pass.windows - 1][static_cast<int>(pass.store)](to, from, pass,
                                                               batch);
      fetches.Report(static_cast<int64_t>(batch.size()) * (pass.windows + 1));
    }
  }
}

ShuffleKernel Describe() { return {hn::MaxLanes(D()), kWide, &RunPasses}; }

}  // namespace
}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::cpu {

HWY_EXPORT(Describe);

ShuffleKernel BestShuffleKernel() { return HWY_DYNAMIC_DISPATCH(Describe)(); }

}  // namespace restride::cpu
#endif  // HWY_ONCE
