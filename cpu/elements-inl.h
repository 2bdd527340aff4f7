// Vectors of elements: loads and stores at any alignment, and the conversions
// of kernels/numeric/ between f32 and the other types. Compiled once for each
// SIMD target.

#if defined(RESTRIDE_CPU_ELEMENTS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef RESTRIDE_CPU_ELEMENTS_INL_H_
#undef RESTRIDE_CPU_ELEMENTS_INL_H_
#else
#define RESTRIDE_CPU_ELEMENTS_INL_H_
#endif

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "hwy/highway.h"
#include "restride/cpu/rows.h"
#include "restride/kernels/numeric/element_types.h"
#include "restride/kernels/numeric/floats.h"
#include "restride/kernels/op_kinds.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// The lane type that holds an element: bool and the narrow floats as bits.
template <typename T>
using Lane = std::conditional_t<std::is_arithmetic_v<T>, T,
                                numeric::Unsigned<sizeof(T)>>;

// As many elements of type T as D has lanes.
template <typename T, class D>
using Elements = hn::Vec<hn::Rebind<Lane<T>, D>>;

template <class D>
HWY_INLINE hn::Vec<D> LoadElements(D d, const std::byte* from) {
  const hn::Repartition<uint8_t, D> bytes;
  return hn::BitCast(d,
                     hn::LoadU(bytes, reinterpret_cast<const uint8_t*>(from)));
}

template <class D>
HWY_INLINE void StoreElements(hn::Vec<D> v, D /*d*/, std::byte* to,
                              Stores stores = Stores::kCached) {
  const hn::Repartition<uint8_t, D> bytes;
  auto* const at = reinterpret_cast<uint8_t*>(to);
  if constexpr (hn::MaxLanes(bytes) >= 16) {
    if (stores == Stores::kStreamed)
      return hn::Stream(hn::BitCast(bytes, v), bytes, at);
  }
  hn::StoreU(hn::BitCast(bytes, v), bytes, at);
}

// Without masked accesses a partial vector is a tree of branches, which all the
// kernels share.
#undef RESTRIDE_PARTIAL_ACCESS
#if HWY_MEM_OPS_MIGHT_FAULT
#define RESTRIDE_PARTIAL_ACCESS HWY_NOINLINE
#else
#define RESTRIDE_PARTIAL_ACCESS HWY_INLINE
#endif

template <class Bytes>
RESTRIDE_PARTIAL_ACCESS hn::Vec<Bytes> LoadFirstBytes(const std::byte* from,
                                                      size_t size) {
  // In every type, a number that is neither zero nor slow to compute with.
  const auto padding = hn::Set(Bytes(), 0x3C);
  return hn::LoadNOr(padding, Bytes(), reinterpret_cast<const uint8_t*>(from),
                     size);
}

template <class Bytes>
RESTRIDE_PARTIAL_ACCESS void StoreFirstBytes(hn::Vec<Bytes> v, std::byte* to,
                                             size_t size) {
  hn::StoreN(v, Bytes(), reinterpret_cast<uint8_t*>(to), size);
}

// A source of a row. It moves by a vector at each step, or else not at all.
struct RowSource {
  const std::byte* at;
  bool moves = true;
};

inline constexpr size_t kVectorsWorthUnrolling = 16;

// Sets a row of `length` elements to `map` of the sources', a vector at a time.
// A last vector that overlaps the one before it is computed first, since the
// row may be one of the sources.
template <size_t kLanes, class In, class Out, class Map, class... Sources>
HWY_INLINE void MapRow(In in, Out out, const Map& map, std::byte* to,
                       size_t length, Stores stores, Sources... sources) {
  using InBytes = hn::Repartition<uint8_t, In>;
  using OutBytes = hn::Repartition<uint8_t, Out>;
  constexpr size_t kIn = hn::MaxLanes(InBytes()) / kLanes;
  constexpr size_t kOut = hn::MaxLanes(OutBytes()) / kLanes;
  if (length < kLanes) {
    const auto first = map(
        hn::BitCast(in, LoadFirstBytes<InBytes>(sources.at, length * kIn))...);
    return StoreFirstBytes<OutBytes>(hn::BitCast(OutBytes(), first), to,
                                     length * kOut);
  }
  const size_t back = length - kLanes;
  const bool overlaps = length % kLanes != 0;
  auto last = hn::Zero(out);
  if (overlaps) {
    last =
        map(LoadElements(in, sources.at + (sources.moves ? back * kIn : 0))...);
  }
  std::byte* const end = to + back * kOut;
  const auto step = [&](Stores how) HWY_ATTR {
    StoreElements(map(LoadElements(in, sources.at)...), out, to, how);
    ((sources.at += size_t{sources.moves} * kLanes * kIn), ...);
    to += kLanes * kOut;
  };
  // In cache, a long row is held up by its loop's own instructions.
  if (length >= kVectorsWorthUnrolling * kLanes && stores == Stores::kCached) {
    for (size_t pairs = back / (2 * kLanes); pairs > 0; --pairs) {
      step(Stores::kCached);
      step(Stores::kCached);
    }
  }
  do step(stores);
  while (to <= end);
  if (overlaps) StoreElements(last, out, end);
}

// Integer lanes at another width: extended by their own signedness, or cut.
template <class D, class V>
HWY_INLINE hn::Vec<D> Wrap(D d, V v) {
  using From = hn::TFromV<V>;
  using To = hn::TFromD<D>;
  const hn::RebindToUnsigned<D> du;
  if constexpr (sizeof(To) == sizeof(From)) {
    return hn::BitCast(d, v);
  } else if constexpr (sizeof(To) < sizeof(From)) {
    const hn::RebindToUnsigned<hn::DFromV<V>> source;
    return hn::BitCast(d, hn::TruncateTo(du, hn::BitCast(source, v)));
  } else if constexpr (std::is_signed_v<From>) {
    return hn::BitCast(d, hn::PromoteTo(hn::RebindToSigned<D>(), v));
  } else {
    return hn::BitCast(d, hn::PromoteTo(du, v));
  }
}

// A byte of 0 or 1 for each lane of `mask`.
template <class D>
HWY_INLINE Elements<numeric::Bool, D> ToBools(D /*d*/, hn::Mask<D> mask) {
  const hn::RebindToUnsigned<D> du;
  return Wrap(hn::Rebind<uint8_t, D>(),
              hn::IfThenElseZero(hn::RebindMask(du, mask), hn::Set(du, 1)));
}

// Highway's own stand-in for these instructions mishandles infinity and NaN.
inline constexpr bool kHasF16Instructions =
#if (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && !defined(HWY_DISABLE_F16C)) || \
    (HWY_ARCH_ARM_A64 && HWY_TARGET_IS_NEON)
    true;
#else
    false;
#endif

// numeric::Widen, for a vector.
template <typename T, class DF>
HWY_INLINE hn::Vec<DF> WidenLanes(DF df, Elements<T, DF> v) {
  const hn::RebindToSigned<DF> di;
  const hn::Rebind<uint16_t, DF> d16;
  if constexpr (std::is_same_v<T, numeric::BF16>) {
    return hn::BitCast(df, hn::ShiftLeft<T::kDroppedBits>(Wrap(di, v)));
  } else if constexpr (std::is_same_v<T, numeric::F8E5M2>) {
    return WidenLanes<numeric::F16>(df, hn::ShiftLeft<8>(Wrap(d16, v)));
  } else if constexpr (std::is_same_v<T, numeric::F16> && kHasF16Instructions) {
    return hn::PromoteTo(df, hn::BitCast(hn::Rebind<hwy::float16_t, DF>(), v));
  } else {
    const auto bits = Wrap(di, v);
    const auto code = hn::And(bits, hn::Set(di, T::kNaNCode));
    const auto shifted = hn::ShiftLeft<T::kDroppedBits>(code);
    const auto anchor = hn::Set(di, T::kSubnormalAnchor);
    const auto subnormal = hn::Sub(hn::BitCast(df, hn::Add(anchor, code)),
                                   hn::BitCast(df, anchor));
    auto magnitude = hn::IfThenElse(
        hn::Lt(code, hn::Set(di, T::kFirstNormalCode)),
        hn::BitCast(di, subnormal), hn::Add(shifted, hn::Set(di, T::kRebias)));
    // The mantissa then tells NaN from infinity.
    magnitude =
        hn::IfThenElse(hn::Lt(code, hn::Set(di, T::kOverflowCode)), magnitude,
                       hn::Or(shifted, hn::Set(di, numeric::kF32Infinity)));
    const auto sign = hn::ShiftLeft<31 - T::kCodeBits>(hn::Xor(bits, code));
    return hn::BitCast(df, hn::Or(sign, magnitude));
  }
}

// numeric::Narrow, for a vector.
template <typename T, Overflow kOverflow, class DF>
HWY_INLINE Elements<T, DF> NarrowLanes(DF df, hn::Vec<DF> v) {
  const hn::Rebind<Lane<T>, DF> narrow;
  if constexpr (std::is_same_v<T, numeric::F16> && kHasF16Instructions) {
    return hn::BitCast(narrow,
                       hn::DemoteTo(hn::Rebind<hwy::float16_t, DF>(), v));
  } else {
    // With f32's own exponent range, the sign, subnormals and overflow all come
    // out of the plain rounding.
    constexpr bool kSameRange = T::kRebias == 0;
    const hn::RebindToUnsigned<DF> du;
    const auto bits = hn::BitCast(du, kSameRange ? v : hn::Abs(v));
    const auto odd =
        hn::And(hn::ShiftRight<T::kDroppedBits>(bits), hn::Set(du, 1));
    const auto bias =
        hn::Set(du, (1U << (T::kDroppedBits - 1)) - 1 - T::kRebias);
    auto code =
        hn::ShiftRight<T::kDroppedBits>(hn::Add(hn::Add(bits, bias), odd));
    if constexpr (!kSameRange) {
      const auto anchor = hn::Set(du, T::kSubnormalAnchor);
      const auto anchored = hn::Add(hn::Abs(v), hn::BitCast(df, anchor));
      code = hn::IfThenElse(hn::Lt(bits, hn::Set(du, T::kFirstNormal)),
                            hn::Sub(hn::BitCast(du, anchored), anchor), code);
      code = hn::Min(code, hn::Set(du, numeric::CodeLimit<T>(kOverflow)));
    }
    code = hn::IfThenElse(hn::RebindMask(du, hn::IsNaN(v)),
                          hn::Set(du, T::kNaNCode), code);
    if constexpr (!kSameRange) {
      const auto sign = hn::Xor(hn::BitCast(du, v), bits);
      code = hn::Or(code, hn::ShiftRight<31 - T::kCodeBits>(sign));
    }
    return Wrap(narrow, code);
  }
}

// The elements as DF's lanes, which are of type T already or are floats no
// narrower. Only an integer as wide as the float is rounded.
template <typename T, class DF>
HWY_INLINE hn::Vec<DF> Unpack(DF df, Elements<T, DF> v) {
  using Float = hn::TFromD<DF>;
  if constexpr (std::is_same_v<T, Float>) {
    return v;
  } else if constexpr (numeric::kIsNarrowFloat<T>) {
    return WidenLanes<T>(df, v);
  } else if constexpr (sizeof(T) == sizeof(Float)) {
    return hn::ConvertTo(df, v);
  } else if constexpr (sizeof(T) == 4) {
    return hn::PromoteTo(df, v);
  } else {
    return Unpack<int32_t>(df, Wrap(hn::Rebind<int32_t, DF>(), v));
  }
}

// DF's lanes, of type T already or floats no narrower, as elements of type T.
template <typename T, Overflow kOverflow = Overflow::kIeee, class DF>
HWY_INLINE Elements<T, DF> Pack(DF df, hn::Vec<DF> v) {
  using Float = hn::TFromD<DF>;
  const hn::Rebind<Lane<T>, DF> d;
  if constexpr (std::is_same_v<T, Float>) {
    return v;
  } else if constexpr (numeric::kIsNarrowFloat<T>) {
    return NarrowLanes<T, kOverflow>(df, v);
  } else if constexpr (std::is_same_v<T, float>) {
    return hn::DemoteTo(d, v);
  } else {
    // Highway saturates, but leaves NaN to the hardware.
    const auto number = hn::IfThenZeroElse(hn::IsNaN(v), v);
    if constexpr (sizeof(T) == sizeof(Float)) {
      return hn::ConvertTo(d, number);
    } else if constexpr (sizeof(T) == 4) {
      return hn::DemoteTo(d, number);
    } else {
      return hn::DemoteTo(d, hn::ConvertTo(hn::RebindToSigned<DF>(), number));
    }
  }
}

}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // RESTRIDE_CPU_ELEMENTS_INL_H_
