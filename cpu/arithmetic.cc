// The ops of kernels/numeric/arithmetic.h, a vector at a time.

#include "restride/cpu/arithmetic.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "restride/kernels/numeric/arithmetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/arithmetic.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "restride/cpu/divide-inl.h"
#include "restride/cpu/elements-inl.h"
#include "restride/cpu/map_rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {
namespace {

using numeric::kDividesIntegers;
using numeric::Result;

// The type in whose lanes kOp works on elements of type T.
template <BinaryOp kOp, typename T>
using Working = std::conditional_t<
    numeric::kIsNarrowFloat<T>, float,
    std::conditional_t<kDividesIntegers<kOp, T> && sizeof(T) == 4, double, T>>;

template <typename T>
HWY_NOINLINE void FloorDivideEach(T* x, const T* y, size_t count) {
  for (size_t i = 0; i < count; ++i)
    x[i] = numeric::Apply<BinaryOp::kDivFloor>(x[i], y[i]);
}

// numeric::FloorDivide, for a vector.
template <class D>
HWY_INLINE hn::Vec<D> FloorDivideLanes(D d, hn::Vec<D> a, hn::Vec<D> b) {
  const auto quotient = hn::Div(a, b);
  const auto below = hn::Floor(quotient);
  const auto small =
      hn::Lt(hn::Abs(quotient), hn::Set(d, numeric::kSmallQuotient));
  if constexpr (HWY_NATIVE_FMA) {
    // The sign of the remainder is exact, and tells if the quotient was rounded
    // up to a whole number.
    const auto remainder = hn::NegMulAdd(below, b, a);
    if (hn::AllTrue(d, hn::AndNot(hn::IsNaN(remainder), small))) {
      const auto too_high =
          hn::Lt(hn::Xor(remainder, hn::And(b, hn::SignBit(d))), hn::Zero(d));
      return hn::MaskedSubOr(below, too_high, below, hn::Set(d, 1));
    }
  } else if (hn::AllTrue(d, hn::And(small, hn::Ne(below, quotient)))) {
    return below;
  }
  HWY_ALIGN hn::TFromD<D> x[hn::MaxLanes(d)];
  HWY_ALIGN hn::TFromD<D> y[hn::MaxLanes(d)];
  hn::Store(a, d, x);
  hn::Store(b, d, y);
  FloorDivideEach(x, y, hn::Lanes(d));
  return hn::Load(d, x);
}

template <BinaryOp kOp, class D>
HWY_INLINE hn::Vec<D> Extreme(D /*d*/, hn::Vec<D> a, hn::Vec<D> b) {
  constexpr bool kLeast = kOp == BinaryOp::kMinimum;
  if constexpr (std::is_integral_v<hn::TFromD<D>>) {
    return kLeast ? hn::Min(a, b) : hn::Max(a, b);
  } else {
    const auto a_wins =
        hn::Or(hn::IsNaN(a), kLeast ? hn::Lt(a, b) : hn::Lt(b, a));
    return hn::IfThenElse(hn::Eq(a, b), kLeast ? hn::Or(a, b) : hn::And(a, b),
                          hn::IfThenElse(a_wins, a, b));
  }
}

// Bytes are multiplied where they lie in lanes of 16 bits.
template <class D>
HWY_INLINE hn::Vec<D> Multiply(D d, hn::Vec<D> a, hn::Vec<D> b) {
  if constexpr (sizeof(hn::TFromD<D>) > 1) {
    return hn::Mul(a, b);
  } else {
    const hn::Repartition<uint16_t, D> d16;
    const auto x = hn::BitCast(d16, a);
    const auto y = hn::BitCast(d16, b);
    const auto lower = hn::Set(d16, 0xFF);
    const auto upper = hn::Mul(hn::ShiftRight<8>(x), hn::AndNot(lower, y));
    return hn::BitCast(d, hn::OrAnd(upper, hn::Mul(x, y), lower));
  }
}

// A mask for a comparison, and otherwise a vector.
template <BinaryOp kOp, class D>
HWY_INLINE auto Compute(D d, hn::Vec<D> a, hn::Vec<D> b) {
  if constexpr (kOp == BinaryOp::kAdd) return hn::Add(a, b);
  if constexpr (kOp == BinaryOp::kSub) return hn::Sub(a, b);
  if constexpr (kOp == BinaryOp::kMul) return Multiply(d, a, b);
  if constexpr (kOp == BinaryOp::kDiv) return hn::Div(a, b);
  if constexpr (kOp == BinaryOp::kDivTrunc) return hn::Trunc(hn::Div(a, b));
  if constexpr (kOp == BinaryOp::kDivFloor) return FloorDivideLanes(d, a, b);
  if constexpr (kOp == BinaryOp::kMinimum || kOp == BinaryOp::kMaximum) {
    return Extreme<kOp>(d, a, b);
  }
  if constexpr (kOp == BinaryOp::kEqual) return hn::Eq(a, b);
  // Not all targets' Ne is true of a NaN.
  if constexpr (kOp == BinaryOp::kNotEqual) return hn::Not(hn::Eq(a, b));
  if constexpr (kOp == BinaryOp::kLess) return hn::Lt(a, b);
  if constexpr (kOp == BinaryOp::kLessEqual) return hn::Le(a, b);
}

// A vector of bf16 as two of f32, its even and its odd elements, which takes no
// shuffle. A NaN that comes of bf16 operands has no low bits, and so survives
// plain rounding.
template <BinaryOp kOp, class D>
HWY_INLINE hn::Vec<D> ApplyToBF16Pairs(D d, hn::Vec<D> a, hn::Vec<D> b) {
  const hn::Rebind<float, D> df;
  const hn::Repartition<uint16_t, D> d16;
  const auto compute = [&](hn::Vec<D> x, hn::Vec<D> y) RESTRIDE_INLINED {
    return hn::BitCast(
        d, Compute<kOp>(df, hn::BitCast(df, x), hn::BitCast(df, y)));
  };
  const auto upper = hn::Set(d, 0xFFFF0000U);
  const auto even = compute(hn::ShiftLeft<16>(a), hn::ShiftLeft<16>(b));
  const auto odd = compute(hn::And(a, upper), hn::And(b, upper));
  const auto kept = hn::OddEven(hn::BitCast(d16, odd),
                                hn::BitCast(d16, hn::ShiftRight<16>(even)));
  const auto dropped = hn::OddEven(hn::BitCast(d16, hn::ShiftLeft<16>(odd)),
                                   hn::BitCast(d16, even));
  // The last bit kept breaks a tie.
  const auto one = hn::Set(d16, 1);
  const auto up = hn::Gt(hn::OrAnd(dropped, kept, one), hn::Set(d16, 0x8000));
  return hn::BitCast(d, hn::MaskedAddOr(kept, up, kept, one));
}

// A vector of results, from the loaders of the two sources.
template <BinaryOp kOp, typename T, class A, class B>
HWY_INLINE auto Apply(A a, B b, bool& ok) {
  const hn::ScalableTag<Working<kOp, T>> d;
  const hn::ScalableTag<Lane<T>> out;
  const auto lanes = [&](auto load, size_t first) RESTRIDE_INLINED {
    return Unpack<T>(d, load(hn::Rebind<Lane<T>, decltype(d)>(), first));
  };
  if constexpr (kDividesIntegers<kOp, T> && sizeof(T) == 4) {
    return Packed<Values::kAny>(out, [&](size_t i) RESTRIDE_INLINED {
      return DivideAsDoubles<kOp>(d, lanes(a, i), lanes(b, i), ok);
    });
  } else if constexpr (kDividesIntegers<kOp, T>) {
    return DivideIntegers<kOp>(d, a(d, 0), b(d, 0), ok);
  } else if constexpr (IsComparison(kOp)) {
    return Bools(d, [&](size_t i) RESTRIDE_INLINED {
      return Compute<kOp>(d, lanes(a, i), lanes(b, i));
    });
  } else if constexpr (std::is_same_v<T, numeric::BF16> &&
                       kOp != BinaryOp::kDivFloor) {
    const hn::ScalableTag<uint32_t> pairs;
    return ApplyToBF16Pairs<kOp>(pairs, a(pairs, 0), b(pairs, 0));
  } else if constexpr (numeric::kIsNarrowFloat<T>) {
    return Packed(out, [&](size_t i) RESTRIDE_INLINED {
      return NarrowLanes<T>(d, Compute<kOp>(d, lanes(a, i), lanes(b, i)));
    });
  } else {
    return Compute<kOp>(d, a(d, 0), b(d, 0));
  }
}

template <BinaryOp kOp, typename T, class A, class B>
HWY_NOINLINE bool ApplyToRows(const std::byte* a, const std::byte* b,
                              std::byte* out, const Rows& rows) {
  bool ok = true;
  MapRows<sizeof(T), sizeof(Result<kOp, T>)>(
      [&](auto x, auto y) RESTRIDE_INLINED { return Apply<kOp, T>(x, y, ok); },
      out, rows, Source<A>{a, rows.from_pitch[0]},
      Source<B>{b, rows.from_pitch[1]});
  return ok;
}

template <BinaryFn kRows>
bool Swapped(const std::byte* a, const std::byte* b, std::byte* out,
             const Rows& rows) {
  Rows swapped = rows;
  std::swap(swapped.from_pitch[0], swapped.from_pitch[1]);
  std::swap(swapped.repeats[0], swapped.repeats[1]);
  return kRows(b, a, out, swapped);
}

template <BinaryOp kOp, typename T>
bool VectorRows(const std::byte* a, const std::byte* b, std::byte* out,
                const Rows& rows) {
  using Still = StillRow<numeric::Unsigned<sizeof(T)>>;
  constexpr BinaryFn kSecondStill = ApplyToRows<kOp, T, DenseRow, Still>;
  if (rows.repeats[1]) return kSecondStill(a, b, out, rows);
  if (!rows.repeats[0])
    return ApplyToRows<kOp, T, DenseRow, DenseRow>(a, b, out, rows);
  if constexpr (kOp == BinaryOp::kAdd || kOp == BinaryOp::kMul ||
                kOp == BinaryOp::kMinimum || kOp == BinaryOp::kMaximum ||
                kOp == BinaryOp::kEqual || kOp == BinaryOp::kNotEqual) {
    return Swapped<kSecondStill>(a, b, out, rows);
  } else {
    return ApplyToRows<kOp, T, Still, DenseRow>(a, b, out, rows);
  }
}

template <BinaryOp kOp, typename T>
bool DivideRows(const std::byte* a, const std::byte* b, std::byte* out,
                const Rows& rows) {
  // A shorter row does not repay finding the factor.
  constexpr size_t kLeastLength = 64;
  if (!rows.repeats[1] || rows.length < kLeastLength)
    return VectorRows<kOp, T>(a, b, out, rows);
  bool ok = true;
  for (int64_t row = 0; row < rows.count; ++row) {
    std::byte* const to = out + row * rows.to_pitch;
    T divisor;
    std::memcpy(&divisor, b + row * rows.from_pitch[1], sizeof(T));
    if (divisor == 0) {
      std::memset(to, 0, rows.length * sizeof(T));
      ok = false;
    } else {
      DivideRowBy<kOp>(divisor, a + row * rows.from_pitch[0], to, rows.length,
                       rows.stores);
    }
  }
  return ok;
}

// Ops that give the same bits share one function.
template <BinaryOp kOp, typename T>
constexpr BinaryFn Choose() {
  constexpr bool kIgnoresSign =
      kOp == BinaryOp::kAdd || kOp == BinaryOp::kSub || kOp == BinaryOp::kMul ||
      kOp == BinaryOp::kEqual || kOp == BinaryOp::kNotEqual;
  if constexpr (!numeric::kTakes<kOp, T>) {
    return nullptr;
  } else if constexpr (kOp == BinaryOp::kGreater) {
    return Swapped<VectorRows<BinaryOp::kLess, T>>;
  } else if constexpr (kOp == BinaryOp::kGreaterEqual) {
    return Swapped<VectorRows<BinaryOp::kLessEqual, T>>;
  } else if constexpr (std::is_integral_v<T> && kIgnoresSign) {
    return VectorRows<kOp, numeric::Unsigned<sizeof(T)>>;
  } else if constexpr (std::is_unsigned_v<T> && kOp == BinaryOp::kDivFloor) {
    return Choose<BinaryOp::kDivTrunc, T>();
  } else if constexpr (kDividesIntegers<kOp, T>) {
    return DivideRows<kOp, T>;
  } else {
    return VectorRows<kOp, T>;
  }
}

struct Functions {
  BinaryFn of[kNumBinaryOps][kNumDTypes] = {};
};

constexpr Functions AllFunctions() {
  Functions functions;
  for (int op = 0; op < kNumBinaryOps; ++op) {
    for (int dtype = 0; dtype < kNumDTypes; ++dtype) {
      numeric::VisitOp(static_cast<BinaryOp>(op), [&](auto constant) {
        numeric::VisitArithmetic(static_cast<DType>(dtype), [&](auto element) {
          functions.of[op][dtype] =
              Choose<decltype(constant)::value, decltype(element)>();
        });
      });
    }
  }
  return functions;
}

BinaryFn FindForTarget(BinaryOp op, DType dtype) {
  static constexpr Functions kFunctions = AllFunctions();
  return kFunctions.of[static_cast<int>(op)][static_cast<int>(dtype)];
}

}  // namespace
}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::cpu {

HWY_EXPORT(FindForTarget);

BinaryFn FindBinary(BinaryOp op, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(FindForTarget)(op, dtype);
}

}  // namespace restride::cpu
#endif  // HWY_ONCE
