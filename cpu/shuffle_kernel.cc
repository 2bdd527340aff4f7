#include "restride/cpu/shuffle_kernel.h"

#include <algorithm>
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

// Only AVX-512 VBMI shuffles bytes across more than 16 in one instruction, and
// from two vectors. Only there does a load cost more than a shuffle.
constexpr bool kWide = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL;
using D = hn::FixedTag<uint8_t, kWide ? 64 : 16>;
using V = hn::Vec<D>;

// The windows of a pass that keeps its one output's tables in registers.
constexpr int kFewWindows = 8;

using Store = ShuffleOutput::Store;

// An output's tables, in registers.
template <int kWindows>
class Builder {
 public:
  HWY_INLINE explicit Builder(const ShuffleOutput& output)
      : lanes_(hn::Load(D(), output.lane)),
        window_(hn::Load(D(), output.window)) {
    HWY_UNROLL(4)
    for (int bit = 0; bit < kBits; ++bit)
      bits_[bit] = hn::TestBit(window_, hn::Set(D(), 1 << bit));
  }

  // Takes each byte from `shift` further on in its window.
  HWY_INLINE void Build(const V (&windows)[kWindows], V shift, Store store,
                        uint8_t* to) const {
    const D d;
    const V v = Pick<0, kBits>(windows, hn::Add(lanes_, shift));
    if (HWY_LIKELY(store == Store::kWhole)) return hn::StoreU(v, d, to);
    if (kWide && store == Store::kStreamed) return hn::Stream(v, d, to);
    const auto written = hn::Ne(window_, hn::Set(d, ShuffleOutput::kKeep));
    if (kWide && store == Store::kMasked)
      return hn::BlendedStore(v, written, d, to);
    hn::StoreU(hn::IfThenElse(written, v, hn::LoadU(d, to)), d, to);
  }

 private:
  static constexpr int kBits = hwy::CeilLog2(kWindows);

  // From the windows whose numbers differ from kFirst in their low bits alone.
  template <int kFirst, int kLowBits>
  HWY_INLINE V Pick(const V (&windows)[kWindows], V lanes) const {
    const D d;
    constexpr int kSecond = kFirst + (1 << kLowBits) / 2;
    if constexpr (kLowBits == 0) {
      return hn::TableLookupLanes(windows[kFirst],
                                  hn::IndicesFromVec(d, lanes));
    } else if constexpr (kSecond >= kWindows) {
      return Pick<kFirst, kLowBits - 1>(windows, lanes);
    } else if constexpr (kWide && kLowBits == 1) {
      return hn::TwoTablesLookupLanes(d, windows[kFirst], windows[kSecond],
                                      hn::IndicesFromVec(d, lanes));
    } else {
      return hn::IfThenElse(bits_[kLowBits - 1],
                            Pick<kSecond, kLowBits - 1>(windows, lanes),
                            Pick<kFirst, kLowBits - 1>(windows, lanes));
    }
  }

  V lanes_;
  V window_;
  hn::Mask<D> bits_[std::max(kBits, 1)] = {};
};

// A pass, over some of the repeats.
struct Work {
  uint8_t* to;
  const uint8_t* from;
  const int64_t* windows;
  absl::Span<const ShuffleOutput> outputs;
  absl::Span<const Offsets> siblings;
  absl::Span<const Offsets> repeats;
  bool streams;
};

template <int kWindows>
class Loader {
 public:
  HWY_INLINE explicit Loader(const Work& work) {
    HWY_UNROLL(16)
    for (int w = 0; w < kWindows; ++w) in_[w] = work.from + work.windows[w];
  }
  HWY_INLINE void Load(int64_t offset, V (&windows)[kWindows]) const {
    HWY_UNROLL(16)
    for (int w = 0; w < kWindows; ++w)
      windows[w] = hn::LoadU(D(), in_[w] + offset);
  }

 private:
  const uint8_t* in_[kWindows];
};

template <int kWindows, Store kStore>
void BuildOne(const Work& work) {
  const Loader<kWindows> loader(work);
  const Builder<kWindows> builder(work.outputs[0]);
  uint8_t* const out = work.to + work.outputs[0].to;
  for (const Offsets at : work.repeats) {
    V windows[kWindows];
    loader.Load(at.from, windows);
    builder.Build(windows, hn::Zero(D()), kStore, out + at.to);
  }
}

template <int kWindows, bool kSiblings>
void BuildMany(const Work& work) {
  // A copy, which the stores through byte pointers cannot alias.
  const Work own = work;
  const Loader<kWindows> loader(own);
  for (const Offsets at : own.repeats) {
    V windows[kWindows];
    loader.Load(at.from, windows);
    for (const ShuffleOutput& output : own.outputs) {
      const Builder<kWindows> builder(output);
      const Store store = own.streams ? Store::kStreamed : output.store;
      uint8_t* const out = own.to + (at.to + output.to);
      if constexpr (kSiblings) {
        for (const Offsets& sibling : own.siblings) {
          builder.Build(windows,
                        hn::Set(D(), static_cast<uint8_t>(sibling.from)), store,
                        out + sibling.to);
        }
      } else {
        builder.Build(windows, hn::Zero(D()), store, out);
      }
    }
  }
}

template <size_t... kFewer>
constexpr auto BuildersOfOne(
    std::index_sequence<kFewer...> /*windows, less one*/) {
  constexpr Store kMasked = kWide ? Store::kMasked : Store::kMerged;
  constexpr Store kStreamed = kWide ? Store::kStreamed : Store::kWhole;
  return std::array{std::array{&BuildOne<kFewer + 1, Store::kWhole>,
                               &BuildOne<kFewer + 1, Store::kMerged>,
                               &BuildOne<kFewer + 1, kMasked>,
                               &BuildOne<kFewer + 1, kStreamed>}...};
}

template <size_t... kFewer>
constexpr auto BuildersOfMany(
    std::index_sequence<kFewer...> /*windows, less one*/) {
  return std::array{std::array{&BuildMany<kFewer + 1, false>,
                               &BuildMany<kFewer + 1, true>}...};
}

constexpr int kMaxWindows = kWide ? ShufflePass::kMaxWindows : kFewWindows;

template <bool kShares = kWide>
HWY_INLINE void RunPass(int windows, const Work& work) {
  static constexpr auto kOfOne =
      BuildersOfOne(std::make_index_sequence<kFewWindows>());
  if constexpr (kShares) {
    static constexpr auto kOfMany =
        BuildersOfMany(std::make_index_sequence<kShares ? kMaxWindows : 0>());
    const bool siblings = work.siblings.size() > 1;
    if (siblings || work.outputs.size() > 1 || windows > kFewWindows)
      return kOfMany[windows - 1][siblings ? 1 : 0](work);
  }
  kOfOne[windows - 1][static_cast<int>(
      work.streams ? Store::kStreamed : work.outputs[0].store)](work);
}

template <bool kStreams>
void RunPasses(std::byte* to, const std::byte* from,
               const ShuffleTables& tables, Fetches& fetches) {
  // A batch of repeats is small enough to be in L1 still for the next pass.
  const uint32_t stores = tables.passes[0].outputs * tables.siblings.size();
  const uint32_t vectors = (kStreams                  ? 1024
                            : fetches.wants_reports() ? 2048
                                                      : 4096) /
                           hn::MaxLanes(D());
  const size_t length = stores == 1 ? vectors : vectors / stores + 1;
  Work work = {reinterpret_cast<uint8_t*>(to),
               reinterpret_cast<const uint8_t*>(from)};
  work.siblings = tables.siblings;
  work.streams = kStreams;
  for (size_t first = 0; first < tables.repeats.size(); first += length) {
    work.repeats = absl::MakeConstSpan(tables.repeats).subspan(first, length);
    const ShuffleOutput* outputs = tables.outputs.data();
    for (const ShufflePass& pass : tables.passes) {
      work.windows = pass.from;
      work.outputs = absl::MakeConstSpan(outputs, pass.outputs);
      outputs += pass.outputs;
      RunPass(pass.windows, work);
      const auto repeats = static_cast<int64_t>(work.repeats.size());
      const auto outputs_each =
          static_cast<int64_t>(work.outputs.size() * work.siblings.size());
      if constexpr (kStreams) {
        fetches.ReportStreamed(repeats * outputs_each);
      } else {
        fetches.Report(repeats * (pass.windows + outputs_each));
      }
    }
  }
}

ShuffleKernel Describe() {
  return {hn::MaxLanes(D()),
          kMaxWindows,
          kWide,
          kWide,
          &RunPasses<false>,
          kWide ? &RunPasses<kWide> : nullptr};
}

}  // namespace
}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::cpu {

HWY_EXPORT(Describe);

ShuffleKernel BestShuffleKernel() { return HWY_DYNAMIC_DISPATCH(Describe)(); }

}  // namespace restride::cpu
#endif  // HWY_ONCE
