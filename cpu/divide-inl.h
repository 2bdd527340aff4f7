// Division of vectors of integers. Compiled once for each SIMD target.

#if defined(RESTRIDE_CPU_DIVIDE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef RESTRIDE_CPU_DIVIDE_INL_H_
#undef RESTRIDE_CPU_DIVIDE_INL_H_
#else
#define RESTRIDE_CPU_DIVIDE_INL_H_
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "absl/numeric/bits.h"
#include "absl/numeric/int128.h"
#include "hwy/highway.h"
#include "restride/cpu/map_rows-inl.h"
#include "restride/cpu/rows.h"
#include "restride/kernels/numeric/element_types.h"
#include "restride/kernels/op_kinds.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {

// `a` and `b` hold integers of 32 bits, as doubles. Rounding cannot
// move a quotient onto or across a whole number. Each is the lower half of its
// lane.
template <BinaryOp kOp, class D>
HWY_INLINE auto DivideAsDoubles(D d, hn::Vec<D> a, hn::Vec<D> b, bool& ok) {
  const auto by_zero = hn::Eq(b, hn::Zero(d));
  ok &= hn::AllFalse(d, by_zero);
  const auto quotient = hn::IfThenZeroElse(by_zero, hn::Div(a, b));
  const auto whole =
      kOp == BinaryOp::kDivFloor ? hn::Floor(quotient) : hn::Trunc(quotient);
  // Where floats lie 1 apart, their low bits are the two's complement.
  const auto anchored =
      hn::Add(whole, hn::Set(d, hwy::MantissaEnd<double>() * 3 / 2));
  return hn::BitCast(hn::RebindToUnsigned<D>(), anchored);
}

// `divide` takes the magnitudes, of which `b` has no zero. The least value over
// -1 wraps.
template <BinaryOp kOp, class D, class Divide>
HWY_INLINE hn::Vec<D> DivideMagnitudes(D d, hn::Vec<D> a, hn::Vec<D> b,
                                       const Divide& divide) {
  if constexpr (std::is_unsigned_v<hn::TFromD<D>>) {
    return divide(a, b);
  } else {
    const hn::RebindToUnsigned<D> du;
    const auto negative = hn::IsNegative(hn::Xor(a, b));
    auto dividend = hn::BitCast(du, hn::Abs(a));
    const auto divisor = hn::BitCast(du, hn::Abs(b));
    if constexpr (kOp == BinaryOp::kDivFloor) {
      dividend = hn::MaskedAddOr(dividend, hn::RebindMask(du, negative),
                                 dividend, hn::Sub(divisor, hn::Set(du, 1)));
    }
    const auto quotient = hn::BitCast(d, divide(dividend, divisor));
    return hn::MaskedSubOr(quotient, negative, hn::Zero(d), quotient);
  }
}

template <class V>
HWY_INLINE V DivideLaneByLane(V a, V b) {
  const hn::DFromV<V> d;
  if constexpr (hn::MaxLanes(d) == 1) {
    return hn::Set(d, hn::GetLane(a) / hn::GetLane(b));
  } else {
    const hn::Half<decltype(d)> half;
    return hn::Combine(
        d, DivideLaneByLane(hn::UpperHalf(half, a), hn::UpperHalf(half, b)),
        DivideLaneByLane(hn::LowerHalf(half, a), hn::LowerHalf(half, b)));
  }
}

// No float has the digits for 64 bits, but a double has those for the counts
// and positions that they mostly hold.
template <class V>
HWY_INLINE V DivideWide(V a, V b) {
  const hn::DFromV<V> d;
  const hn::RebindToFloat<decltype(d)> df;
  if (hn::AllBits0(d, hn::ShiftRight<51>(hn::Or(a, b)))) {
    // From here on, the low bits of a double are those of an integer.
    const auto anchor = hn::Set(df, hwy::MantissaEnd<double>());
    const auto as_double = [&](V v) RESTRIDE_INLINED {
      return hn::Sub(hn::Or(hn::BitCast(df, v), anchor), anchor);
    };
    const auto whole = hn::Trunc(hn::Div(as_double(a), as_double(b)));
    return hn::BitCast(d, hn::Xor(hn::Add(whole, anchor), anchor));
  }
  // Narrower vectors lack the 64-bit conversions and products.
  if constexpr (HWY_MAX_BYTES >= 64) {
    return hn::Div(a, b);
  } else {
    return DivideLaneByLane(a, b);
  }
}

// Lanes of 8 or 16 bits divide where they lie within lanes of 32, as floats
// with more digits than they have.
template <class V>
HWY_INLINE V DivideUnsigned(V a, V b) {
  constexpr int kBits = 8 * sizeof(hn::TFromV<V>);
  const hn::DFromV<V> d;
  if constexpr (kBits == 64) {
    return DivideWide(a, b);
  } else {
    const hn::Repartition<int32_t, decltype(d)> di;
    const hn::Repartition<uint32_t, decltype(d)> du;
    const hn::Repartition<float, decltype(d)> df;
    auto quotients = hn::Zero(di);
    HWY_UNROLL(4)
    for (int shift = 0; shift < 32; shift += kBits) {
      // Both lie equally far up, which their quotient does not feel.
      const auto part = [&](V v) RESTRIDE_INLINED {
        const auto bits = hn::BitCast(du, v);
        return hn::ConvertTo(
            df,
            hn::BitCast(di, shift + kBits == 32
                                ? hn::ShiftRight<32 - kBits>(bits)
                                : hn::And(bits, hn::Set(du, ((1U << kBits) - 1)
                                                                << shift))));
      };
      quotients = hn::Or(
          quotients,
          hn::ShiftLeftSame(hn::ConvertInRangeTo(di, hn::Div(part(a), part(b))),
                            shift));
    }
    return hn::BitCast(d, quotients);
  }
}

template <BinaryOp kOp, class D>
HWY_INLINE hn::Vec<D> DivideIntegers(D d, hn::Vec<D> a, hn::Vec<D> b,
                                     bool& ok) {
  const auto by_zero = hn::Eq(b, hn::Zero(d));
  ok &= hn::AllFalse(d, by_zero);
  return DivideMagnitudes<kOp>(
      d, hn::IfThenZeroElse(by_zero, a),
      hn::IfThenElse(by_zero, hn::Set(d, 1), b),
      [](auto x, auto y) RESTRIDE_INLINED { return DivideUnsigned(x, y); });
}

// A function that divides unsigned lanes by `divisor`, with a product and two
// shifts. The factor is the reciprocal, rounded up, without its leading bit.
template <class D, typename U = hn::TFromD<D>, HWY_IF_NOT_T_SIZE(U, 1)>
HWY_INLINE auto Divider(D d, U divisor) {
  using Wide = std::conditional_t<sizeof(U) == 8, absl::uint128, uint64_t>;
  const int log = absl::bit_width(static_cast<U>(divisor - 1));
  const auto factor = hn::Set(
      d, static_cast<U>(
             (((Wide{1} << log) - divisor) << (8 * sizeof(U))) / divisor + 1));
  const int first_shift = std::min(log, 1);
  return [=](hn::Vec<D> x, hn::Vec<D> /*divisor*/) RESTRIDE_INLINED {
    const auto high = hn::MulHigh(x, factor);
    return hn::ShiftRightSame(
        hn::Add(high, hn::ShiftRightSame(hn::Sub(x, high), first_shift)),
        log - first_shift);
  };
}

// Bytes are multiplied in 16 bits, where a fraction of 255/256 makes up for the
// factor's being rounded down.
template <class D>
HWY_INLINE auto Divider(D d, uint8_t divisor) {
  const hn::Repartition<uint16_t, D> d16;
  const auto factor = hn::Set(d16, static_cast<uint16_t>(0xFFFF / divisor));
  return [=](hn::Vec<D> x, hn::Vec<D> /*divisor*/) RESTRIDE_INLINED {
    const auto upper = [&](auto pairs) RESTRIDE_INLINED {
      return hn::MulHigh(hn::Or(pairs, hn::Set(d16, 0xFF)), factor);
    };
    const auto pairs = hn::BitCast(d16, x);
    return hn::BitCast(
        d, hn::OrAnd(hn::ShiftRight<8>(upper(hn::ShiftLeft<8>(pairs))),
                     upper(pairs), hn::Set(d16, 0xFF00)));
  };
}

// `divisor` is not zero.
template <BinaryOp kOp, typename T>
void DivideRowBy(T divisor, const std::byte* a, std::byte* out, size_t length,
                 Stores stores) {
  using U = numeric::Unsigned<sizeof(T)>;
  const hn::ScalableTag<T> d;
  const auto bits = static_cast<U>(divisor);
  const auto divide =
      Divider(hn::ScalableTag<U>(), static_cast<U>(divisor > 0 ? bits : -bits));
  MapRows<sizeof(T), sizeof(T)>(
      [&](auto load) RESTRIDE_INLINED {
        return DivideMagnitudes<kOp>(d, load(d, 0), hn::Set(d, divisor),
                                     divide);
      },
      out, {length, stores}, Source<DenseRow>{a, 0});
}

}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // RESTRIDE_CPU_DIVIDE_INL_H_
