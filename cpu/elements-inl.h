// Vectors of elements: changes of width, and the conversions of
// kernels/numeric/ between f32 and the other types. Compiled once for each SIMD
// target.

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
#include "restride/cpu/map_rows-inl.h"
#include "restride/kernels/numeric/element_types.h"
#include "restride/kernels/numeric/floats.h"
#include "restride/kernels/op_kinds.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {

// The lane type that holds an element: bool and the narrow floats as bits.
template <typename T>
using Lane = std::conditional_t<std::is_arithmetic_v<T>, T,
                                numeric::Unsigned<sizeof(T)>>;

// As many elements of type T as D has lanes.
template <typename T, class D>
using Elements = hn::Vec<hn::Rebind<Lane<T>, D>>;

// Integer lanes at a width no less, extended by their own signedness.
template <class D, class V>
HWY_INLINE hn::Vec<D> Extend(D d, V v) {
  using From = hn::TFromV<V>;
  if constexpr (sizeof(hn::TFromD<D>) == sizeof(From)) {
    return hn::BitCast(d, v);
  } else if constexpr (std::is_signed_v<From>) {
    return hn::BitCast(d, hn::PromoteTo(hn::RebindToSigned<D>(), v));
  } else {
    return hn::BitCast(d, hn::PromoteTo(hn::RebindToUnsigned<D>(), v));
  }
}

// What is known of integers that go to narrower lanes.
enum class Values { kAny, kInRange };

// The lanes of `d` from `first` on, of which `part` gives some at a time: in
// half a vector, or in a whole one of lanes no narrower, which lose their upper
// bits.
template <Values kValues = Values::kInRange, class D, class Part>
HWY_INLINE hn::Vec<D> Packed(D d, const Part& part, size_t first = 0) {
  using T = hn::TFromD<D>;
  using Given = hn::DFromV<decltype(part(first))>;
  constexpr size_t kHalf = hn::MaxLanes(D()) / 2;
  if constexpr (hn::MaxLanes(Given()) == hn::MaxLanes(D())) {
    return hn::BitCast(d, part(first));
  } else if constexpr (sizeof(hn::TFromD<Given>) == sizeof(T)) {
    const hn::Half<D> half;
    return hn::Combine(d, hn::BitCast(half, part(first + kHalf)),
                       hn::BitCast(half, part(first)));
  } else if constexpr (kValues == Values::kInRange && sizeof(T) < 4) {
    // Saturating is then the faster.
    const hn::RepartitionToWide<hn::RebindToSigned<D>> wide;
    return hn::OrderedDemote2To(d, Packed(wide, part, first),
                                Packed(wide, part, first + kHalf));
  } else {
    const hn::RebindToUnsigned<D> du;
    const hn::RepartitionToWide<decltype(du)> wide;
    return hn::BitCast(
        d, hn::OrderedTruncate2To(du, Packed<kValues>(wide, part, first),
                                  Packed<kValues>(wide, part, first + kHalf)));
  }
}

// A vector of bytes of 0 or 1, from the masks of D that `test` gives.
template <class D, class Test>
HWY_INLINE auto Bools(D /*d*/, const Test& test) {
  const hn::RebindToSigned<D> di;
  const hn::ScalableTag<int8_t> bytes;
  const auto part = [&](size_t first) RESTRIDE_INLINED {
    return hn::VecFromMask(di, hn::RebindMask(di, test(first)));
  };
  return hn::And(Packed(bytes, part), hn::Set(bytes, 1));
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
    return hn::BitCast(df, hn::ShiftLeft<T::kDroppedBits>(Extend(di, v)));
  } else if constexpr (std::is_same_v<T, numeric::F8E5M2>) {
    return WidenLanes<numeric::F16>(df, hn::ShiftLeft<8>(Extend(d16, v)));
  } else if constexpr (std::is_same_v<T, numeric::F8E4M3FN>) {
    // As an f16 that lacks the top bit of its exponent, except in a NaN, whose
    // successor carries into that.
    const auto top = hn::Set(d16, 0x4000);
    const auto with_sign = hn::BitCast(hn::Rebind<int8_t, DF>(), v);
    const auto bits = hn::AndNot(top, hn::ShiftLeft<7>(Extend(d16, with_sign)));
    const auto next = hn::Add(bits, hn::Set(d16, 1 << 7));
    return hn::Mul(WidenLanes<numeric::F16>(df, hn::OrAnd(bits, next, top)),
                   hn::Set(df, 1 << (numeric::F16::kBias - T::kBias)));
  } else if constexpr (kHasF16Instructions) {
    return hn::PromoteTo(df, hn::BitCast(hn::Rebind<hwy::float16_t, DF>(), v));
  } else {
    const auto bits = Extend(di, v);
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

// numeric::Narrow, for a vector, as a part for Packed.
template <typename T, Overflow kOverflow = Overflow::kIeee, class DF>
HWY_INLINE auto NarrowLanes(DF df, hn::Vec<DF> v) {
  if constexpr (std::is_same_v<T, numeric::F16> && kHasF16Instructions) {
    return hn::BitCast(hn::Rebind<uint16_t, DF>(),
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
    return code;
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
    return Unpack<float>(df, WidenLanes<T>(hn::Rebind<float, DF>(), v));
  } else if constexpr (sizeof(T) == sizeof(Float)) {
    return hn::ConvertTo(df, v);
  } else if constexpr (sizeof(T) == 4) {
    return hn::PromoteTo(df, v);
  } else {
    return Unpack<int32_t>(df, Extend(hn::Rebind<int32_t, DF>(), v));
  }
}

}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // RESTRIDE_CPU_ELEMENTS_INL_H_
