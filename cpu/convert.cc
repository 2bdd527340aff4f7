// The conversions of kernels/numeric/convert.h, a vector of results at a time.
// The rare ones of fp8 go by way of f32, through a block that stays in L1.

#include "restride/cpu/convert.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "restride/kernels/numeric/convert.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/convert.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "restride/cpu/elements-inl.h"
#include "restride/cpu/map_rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {
namespace {

using numeric::BF16;
using numeric::Bool;
using numeric::kIsNarrowFloat;
using numeric::Unsigned;

// No value is rounded to nearest twice: each step but the last is exact, or
// rounds to odd.
enum class Rounding { kNearest, kOdd };

// Clears the `lost` low bits, and sets the one above them if any was set.
template <class V>
HWY_INLINE V RoundBitsToOdd(V bits, V lost) {
  return hn::AndNot(lost, hn::Or(bits, hn::Add(hn::And(bits, lost), lost)));
}

// Integers as floats of their width.
template <class D>
HWY_INLINE auto RoundIntegersToOdd(D d, hn::Vec<D> v) {
  using T = hn::TFromD<D>;
  using Float = hwy::MakeFloat<T>;
  constexpr int kDigits = std::numeric_limits<Float>::digits;
  const hn::RebindToUnsigned<D> du;
  const hn::RebindToFloat<D> df;
  const auto bits = hn::BitCast(du, v);
  // Zero in the lanes that fit in the mantissa of `anchor`, as most counts and
  // positions do. Floats lie 1 apart there.
  constexpr T kBelowZero = T{std::is_signed_v<T>} << (kDigits - 2);
  const auto anchor = hn::Set(df, hwy::MantissaEnd<Float>() + kBelowZero);
  const auto excess =
      hn::ShiftRight<kDigits - 1>(hn::Add(bits, hn::Set(du, kBelowZero)));
  if (hn::AllBits0(du, excess))
    return hn::Sub(hn::BitCast(df, hn::Add(bits, hn::BitCast(du, anchor))),
                   anchor);
  const auto lost =
      hn::IfThenZeroElse(hn::Eq(excess, hn::Zero(du)),
                         hn::Set(du, (1U << (8 * sizeof(T) - kDigits)) - 1));
  return hn::ConvertTo(df, hn::BitCast(d, RoundBitsToOdd(bits, lost)));
}

// Doubles rounded to odd at two digits more than any narrow float has. An f32
// holds those exactly, unless they are far too small or large for all of them.
template <class D>
HWY_INLINE hn::Vec<D> ToFewDigits(D d, hn::Vec<D> v) {
  constexpr int kLost =
      hwy::MantissaBits<double>() - (numeric::F16::kMantissaBits + 2);
  const hn::RebindToUnsigned<D> du;
  return hn::BitCast(d,
                     RoundBitsToOdd(hn::BitCast(du, v),
                                    hn::Set(du, (uint64_t{1} << kLost) - 1)));
}

// A whole vector of Float, of the elements from `first` on. One that is rounded
// to odd is fit to become any narrower float.
template <typename Float, typename From, Rounding kRounding, class Load>
HWY_INLINE auto Floats(const Load& load, size_t first) {
  const hn::ScalableTag<Float> df;
  if constexpr (sizeof(From) > sizeof(Float)) {
    const hn::ScalableTag<double> wide;
    const auto half = [&](size_t i) RESTRIDE_INLINED {
      auto v = Floats<double, From, Rounding::kOdd>(load, i);
      if constexpr (kRounding == Rounding::kOdd) v = ToFewDigits(wide, v);
      return hn::DemoteTo(hn::Rebind<Float, decltype(wide)>(), v);
    };
    return Packed(df, half, first);
  } else {
    const hn::Rebind<Lane<From>, decltype(df)> d;
    if constexpr (kRounding == Rounding::kOdd && std::is_integral_v<From> &&
                  sizeof(From) == sizeof(Float)) {
      return RoundIntegersToOdd(d, load(d, first));
    } else {
      return Unpack<From>(df, load(d, first));
    }
  }
}

// numeric::Saturate, for a vector, as a part for Packed.
template <typename To, class DF>
HWY_INLINE auto SaturateLanes(DF df, hn::Vec<DF> v) {
  using Float = hn::TFromD<DF>;
  // Highway saturates, but leaves NaN to the hardware.
  const auto number = hn::IfThenZeroElse(hn::IsNaN(v), v);
  if constexpr (sizeof(To) == sizeof(Float)) {
    return hn::ConvertTo(hn::Rebind<To, DF>(), number);
  } else if constexpr (sizeof(To) == 4) {
    return hn::DemoteTo(hn::Rebind<To, DF>(), number);
  } else {
    const auto most = hn::Set(df, Float{std::numeric_limits<To>::max()});
    const auto least = hn::Set(df, Float{std::numeric_limits<To>::min()});
    const auto within =
        std::is_signed_v<To>
            ? hn::Clamp(number, least, most)
            : hn::IfThenElseZero(hn::Gt(v, least), hn::Min(v, most));
    const hn::Rebind<int32_t, DF> d;
    if constexpr (sizeof(Float) == 4) {
      return hn::ConvertInRangeTo(d, within);
    } else {
      return hn::DemoteInRangeTo(d, within);
    }
  }
}

// A vector of results, from the loader of the source.
template <typename From, typename To, Overflow kOverflow, class Load>
HWY_INLINE auto Convert(const Load& load) {
  const hn::ScalableTag<Lane<To>> out;
  const hn::ScalableTag<Unsigned<sizeof(From)>> bits;
  const hn::ScalableTag<float> df;
  if constexpr (std::is_same_v<From, Bool>) {
    const hn::RebindToUnsigned<decltype(out)> du;
    const auto one =
        numeric::BitCast<Unsigned<sizeof(To)>>(numeric::Convert<To>(Bool{1}));
    const auto v = Extend(du, load(hn::Rebind<uint8_t, decltype(du)>(), 0));
    return hn::IfThenZeroElse(hn::Eq(v, hn::Zero(du)), hn::Set(du, one));
  } else if constexpr (std::is_same_v<To, Bool>) {
    return Bools(bits, [&](size_t i) RESTRIDE_INLINED {
      const auto v = load(bits, i);
      // Doubling drops the sign of a float.
      return hn::Ne(std::is_integral_v<From> ? v : hn::Add(v, v),
                    hn::Zero(bits));
    });
  } else if constexpr (std::is_floating_point_v<To>) {
    return Floats<To, From, Rounding::kNearest>(load, 0);
  } else if constexpr (std::is_same_v<To, BF16> && sizeof(From) == 1) {
    // No byte has more digits than that.
    return Packed(out, [&](size_t i) RESTRIDE_INLINED {
      return hn::ShiftRight<BF16::kDroppedBits>(
          hn::BitCast(hn::ScalableTag<uint32_t>(),
                      Floats<float, From, Rounding::kOdd>(load, i)));
    });
  } else if constexpr (kIsNarrowFloat<To>) {
    return Packed(out, [&](size_t i) RESTRIDE_INLINED {
      return NarrowLanes<To, kOverflow>(
          df, Floats<float, From, Rounding::kOdd>(load, i));
    });
  } else if constexpr (!std::is_integral_v<From>) {
    using Float =
        std::conditional_t<sizeof(From) == 8 || sizeof(To) == 8, double, float>;
    const auto part = [&](size_t i) RESTRIDE_INLINED {
      return SaturateLanes<To>(
          hn::ScalableTag<Float>(),
          Floats<Float, From, Rounding::kNearest>(load, i));
    };
    return Packed(out, part);
  } else if constexpr (sizeof(From) > sizeof(To)) {
    return Packed<Values::kAny>(
        out, [&](size_t i) RESTRIDE_INLINED { return load(bits, i); });
  } else {
    return Extend(out, load(hn::Rebind<From, decltype(out)>(), 0));
  }
}

template <typename From, typename To, Overflow kOverflow = Overflow::kIeee>
void Direct(const std::byte* from, std::byte* to, const Rows& rows) {
  MapRows<sizeof(From), sizeof(To)>(
      [](auto load)
          RESTRIDE_INLINED { return Convert<From, To, kOverflow>(load); },
      to, rows, Source<DenseRow>{from, rows.from_pitch[0]});
}

template <typename From>
void ToOddF32(const std::byte* from, std::byte* to, const Rows& rows) {
  MapRows<sizeof(From), sizeof(float)>(
      [](auto load) RESTRIDE_INLINED {
        return Floats<float, From, Rounding::kOdd>(load, 0);
      },
      to, rows, Source<DenseRow>{from, rows.from_pitch[0]});
}

HWY_NOINLINE void ConvertTwice(const std::byte* from, std::byte* to,
                               const Rows& rows, ConvertFn first,
                               ConvertFn second, size_t from_width,
                               size_t to_width) {
  constexpr size_t kBlock = 256;
  HWY_ALIGN std::byte between[kBlock * sizeof(float)];
  for (int64_t row = 0; row < rows.count; ++row) {
    for (size_t done = 0; done < rows.length; done += kBlock) {
      const size_t block = std::min(kBlock, rows.length - done);
      first(from + row * rows.from_pitch[0] + done * from_width, between,
            {block});
      second(between, to + row * rows.to_pitch + done * to_width,
             {block, rows.stores});
    }
  }
}

template <typename From, typename To, Overflow kOverflow>
void ByWayOfF32(const std::byte* from, std::byte* to, const Rows& rows) {
  ConvertFn first = nullptr;
  if constexpr (sizeof(From) <= 2) {
    first = Direct<From, float>;
  } else {
    first = ToOddF32<From>;
  }
  ConvertTwice(from, to, rows, first, Direct<float, To, kOverflow>,
               sizeof(From), sizeof(To));
}

template <typename T>
constexpr bool kIsFp8 = kIsNarrowFloat<T> && sizeof(T) == 1;

// The types that go straight to and from fp8.
template <typename T>
constexpr bool kMeetsFp8 =
    std::is_same_v<T, Bool> || std::is_same_v<T, float> ||
    (kIsNarrowFloat<T> && sizeof(T) == 2);

// Casts that give the same bits share one function.
template <typename From, typename To, Overflow kOverflow>
constexpr ConvertFn Route() {
  constexpr bool kFromInteger = std::is_integral_v<From>;
  constexpr bool kToInteger = std::is_integral_v<To>;
  if constexpr (std::is_same_v<From, To> ||
                (kFromInteger && kToInteger && sizeof(From) == sizeof(To))) {
    return nullptr;
  } else if constexpr (kFromInteger && kToInteger) {
    // Signedness matters only to a source that is extended.
    using Source = std::conditional_t<(sizeof(From) < sizeof(To)), From,
                                      Unsigned<sizeof(From)>>;
    return Direct<Source, Unsigned<sizeof(To)>>;
  } else if constexpr (kFromInteger && std::is_same_v<To, Bool>) {
    return Direct<Unsigned<sizeof(From)>, Bool>;
  } else if constexpr (std::is_same_v<From, Bool> && kToInteger) {
    return Direct<Bool, Unsigned<sizeof(To)>>;
  } else if constexpr ((kIsFp8<From> && !kMeetsFp8<To>) ||
                       (kIsFp8<To> && !kMeetsFp8<From>)) {
    return ByWayOfF32<From, To, kOverflow>;
  } else {
    return Direct<From, To, kOverflow>;
  }
}

struct Routes {
  ConvertFn ieee[kNumDTypes][kNumDTypes] = {};
  ConvertFn saturating[kNumDTypes][kNumDTypes] = {};
};

constexpr Routes AllRoutes() {
  Routes routes;
  for (int from = 0; from < kNumDTypes; ++from) {
    for (int to = 0; to < kNumDTypes; ++to) {
      numeric::VisitReal(static_cast<DType>(from), [&](auto source) {
        numeric::VisitReal(static_cast<DType>(to), [&](auto target) {
          using From = decltype(source);
          using To = decltype(target);
          constexpr Overflow kSaturating =
              kIsFp8<To> ? Overflow::kSaturate : Overflow::kIeee;
          routes.ieee[from][to] = Route<From, To, Overflow::kIeee>();
          routes.saturating[from][to] = Route<From, To, kSaturating>();
        });
      });
    }
  }
  return routes;
}

ConvertFn FindForTarget(DType from, DType to, Overflow overflow) {
  static constexpr Routes kRoutes = AllRoutes();
  const auto& table =
      overflow == Overflow::kIeee ? kRoutes.ieee : kRoutes.saturating;
  return table[static_cast<int>(from)][static_cast<int>(to)];
}

}  // namespace
}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::cpu {

HWY_EXPORT(FindForTarget);

ConvertFn FindConvert(DType from, DType to, Overflow overflow) {
  return HWY_DYNAMIC_DISPATCH(FindForTarget)(from, to, overflow);
}

}  // namespace restride::cpu
#endif  // HWY_ONCE
