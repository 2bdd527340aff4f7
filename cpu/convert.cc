// Each of the 15 real dtypes converts directly to or from a few others, and any
// other pair goes by way of those, through a block that stays in L1.

#include "restride/cpu/convert.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "restride/kernels/numeric/convert.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/convert.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "restride/cpu/elements-inl.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {
namespace {

using numeric::Bool;
using numeric::kIsNarrowFloat;
using numeric::Unsigned;

// numeric::RoundToOddF32, for a vector.
template <class D>
HWY_INLINE Elements<float, D> RoundLanesToOdd(D d, hn::Vec<D> v,
                                              double /*from*/) {
  const hn::Rebind<float, D> df;
  const hn::Rebind<uint32_t, D> du;
  const hn::RebindToUnsigned<D> wide;
  const auto nearest = hn::DemoteTo(df, v);
  const auto back = hn::PromoteTo(d, nearest);
  const auto rounded_away = hn::Gt(hn::Abs(back), hn::Abs(v));
  const auto minus_one =
      hn::VecFromMask(wide, hn::RebindMask(wide, rounded_away));
  const auto sticky = hn::IfThenElseZero(hn::RebindMask(wide, hn::Ne(back, v)),
                                         hn::Set(wide, 1));
  const auto truncated = hn::Add(hn::BitCast(du, nearest), Wrap(du, minus_one));
  return hn::BitCast(df, hn::Or(truncated, Wrap(du, sticky)));
}

// numeric::RoundToOddF64, for a vector.
template <class D, typename Integer>
HWY_INLINE Elements<double, D> RoundLanesToOdd(D /*d*/, hn::Vec<D> v,
                                               Integer /*from*/) {
  const hn::RebindToUnsigned<D> du;
  const auto bits = hn::BitCast(du, v);
  auto magnitude = bits;
  if constexpr (std::is_signed_v<Integer>) {
    magnitude = hn::BitCast(du, hn::Abs(v));
  }
  const auto lost = hn::IfThenZeroElse(
      hn::Eq(hn::ShiftRight<numeric::kF64Digits>(magnitude), hn::Zero(du)),
      hn::Set(du, numeric::kBitsPastF64));
  const auto sticky = hn::Add(hn::And(bits, lost), lost);
  const auto odd = hn::AndNot(lost, hn::Or(bits, sticky));
  return hn::ConvertTo(hn::RebindToFloat<D>(), hn::BitCast(D(), odd));
}

// The common casts of narrow types, which go through f32 in registers.
template <typename From, typename To>
constexpr bool kThroughF32 =
    sizeof(From) <= 2 && sizeof(To) == 2 && kIsNarrowFloat<To>;

// How a direct conversion treats a value that its target cannot hold.
enum class Rule { kCast, kSaturatingCast, kRoundToOdd };

template <typename From, typename To, Rule kRule, class D>
HWY_INLINE Elements<To, D> ConvertLanes(D /*d*/, Elements<From, D> v) {
  const hn::Rebind<Lane<From>, D> from;
  const hn::Rebind<Lane<To>, D> to;
  if constexpr (kRule == Rule::kRoundToOdd) {
    return RoundLanesToOdd(from, v, From{});
  } else if constexpr (std::is_same_v<To, Bool>) {
    // Not Ne, which some targets find false of a NaN.
    return ToBools(from, hn::Not(hn::Eq(v, hn::Zero(from))));
  } else if constexpr (std::is_floating_point_v<To> &&
                       sizeof(From) <= sizeof(To)) {
    return Unpack<From>(to, v);
  } else if constexpr (kThroughF32<From, To>) {
    const hn::Rebind<float, D> df;
    return Pack<To>(df, Unpack<From>(df, v));
  } else if constexpr (std::is_floating_point_v<From>) {
    return Pack<To, kRule == Rule::kCast ? Overflow::kIeee
                                         : Overflow::kSaturate>(from, v);
  } else {
    return Wrap(to, v);
  }
}

template <typename From, typename To, Rule kRule = Rule::kCast>
HWY_FLATTEN void Direct(const std::byte* from, std::byte* to,
                        const Rows& rows) {
  constexpr size_t kWidest =
      kThroughF32<From, To> ? 4 : std::max(sizeof(From), sizeof(To));
  const hn::ScalableTag<Unsigned<kWidest>> d;
  const hn::Rebind<Lane<From>, decltype(d)> in;
  const hn::Rebind<Lane<To>, decltype(d)> out;
  const auto convert = [d](Elements<From, decltype(d)> v) HWY_ATTR {
    return ConvertLanes<From, To, kRule>(d, v);
  };
  // A copy, which the stores through byte pointers cannot alias.
  const Rows own = rows;
  for (int64_t row = 0; row < own.count; ++row) {
    MapRow<hn::MaxLanes(d)>(in, out, convert, to + row * own.to_pitch,
                            own.length, own.stores,
                            RowSource{from + row * own.from_pitch[0]});
  }
}

template <size_t kWidth>
void KeepBits(const std::byte* from, std::byte* to, const Rows& rows) {
  for (int64_t row = 0; row < rows.count && rows.length > 0; ++row) {
    std::memmove(to + row * rows.to_pitch, from + row * rows.from_pitch[0],
                 rows.length * kWidth);
  }
}

HWY_NOINLINE void ConvertTwice(const std::byte* from, std::byte* to,
                               const Rows& rows, ConvertFn first,
                               ConvertFn second, size_t from_width,
                               size_t to_width) {
  constexpr size_t kBlock = 256;  // Elements, of at most 8 bytes.
  HWY_ALIGN std::byte between[kBlock * 8];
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

template <size_t kFromWidth, ConvertFn kFirst, ConvertFn kSecond,
          size_t kToWidth>
void Chain(const std::byte* from, std::byte* to, const Rows& rows) {
  ConvertTwice(from, to, rows, kFirst, kSecond, kFromWidth, kToWidth);
}

template <typename From, typename To, Rule kRule>
constexpr ConvertFn Route();

// `kFirst` converts From to Via.
template <typename From, typename Via, typename To, Rule kRule,
          ConvertFn kFirst = Route<From, Via, Rule::kCast>()>
constexpr ConvertFn RouteBy() {
  return Chain<sizeof(From), kFirst, Route<Via, To, kRule>(), sizeof(To)>;
}

// No route rounds to nearest twice: each step but the last is exact, or rounds
// to odd.
template <typename From, typename To, Rule kRule>
constexpr ConvertFn Route() {
  constexpr bool kFromInteger = std::is_integral_v<From>;
  constexpr bool kToInteger = std::is_integral_v<To>;
  if constexpr (std::is_same_v<From, To> ||
                (kFromInteger && kToInteger && sizeof(From) == sizeof(To))) {
    return KeepBits<sizeof(From)>;
  } else if constexpr (std::is_same_v<From, Bool>) {
    return RouteBy<From, uint8_t, To, kRule, Direct<uint8_t, Bool>>();
  } else if constexpr (kFromInteger && kToInteger) {
    // Signedness matters only to a source that is extended.
    using Source = std::conditional_t<(sizeof(From) < sizeof(To)), From,
                                      Unsigned<sizeof(From)>>;
    return Direct<Source, Unsigned<sizeof(To)>>;
  } else if constexpr (kFromInteger && std::is_same_v<To, Bool>) {
    return Direct<Unsigned<sizeof(From)>, Bool>;
  } else if constexpr (kThroughF32<From, To>) {
    return Direct<From, To>;
  } else if constexpr (sizeof(From) <= 2 && !std::is_same_v<To, float>) {
    return RouteBy<From, float, To, kRule>();
  } else if constexpr (std::is_same_v<From, float> && kToInteger &&
                       sizeof(To) == 8) {
    return RouteBy<From, double, To, kRule>();
  } else if constexpr (std::is_same_v<From, double> && sizeof(To) <= 2) {
    return RouteBy<From, float, To, kRule,
                   Direct<double, float, Rule::kRoundToOdd>>();
  } else if constexpr (kFromInteger && sizeof(From) == 8 && sizeof(To) < 8) {
    return RouteBy<From, double, To, kRule,
                   Direct<From, double, Rule::kRoundToOdd>>();
  } else if constexpr (kFromInteger && kIsNarrowFloat<To>) {
    return RouteBy<From, double, To, kRule>();
  } else {
    return Direct<From, To, kRule>;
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
          constexpr Rule kSaturating = kIsNarrowFloat<To> && sizeof(To) == 1
                                           ? Rule::kSaturatingCast
                                           : Rule::kCast;
          routes.ieee[from][to] = Route<From, To, Rule::kCast>();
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
