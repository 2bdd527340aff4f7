// The suite's cases with answers written out, so that they hold the reference
// too. Each is one that some library has got wrong.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <vector>

#include "absl/strings/str_cat.h"
#include "restride/kernels/arithmetic.h"
#include "restride/kernels/copy.h"
#include "restride/kernels/indexing.h"
#include "restride/testing/contents.h"
#include "restride/testing/differential.h"

namespace restride::test {
namespace {

using Views = Case::Views;

constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr int32_t kMin32 = std::numeric_limits<int32_t>::min();
constexpr int32_t kMax32 = std::numeric_limits<int32_t>::max();
constexpr int64_t kMin64 = std::numeric_limits<int64_t>::min();
constexpr int64_t kMax64 = std::numeric_limits<int64_t>::max();

struct Literal {
  DType dtype;
  Bytes bytes;
};

// Values of a C++ type, or the bits of another dtype.
template <typename T>
Literal Of(std::initializer_list<T> values, DType dtype = DTypeOf<T>()) {
  const auto* first = reinterpret_cast<const std::byte*>(values.begin());
  return {dtype, Bytes(first, first + values.size() * sizeof(T))};
}

// Makes `expected` the right contents of the last operand.
void Expect(Case& c, const Literal& expected) {
  c.computed = {c.num_operands() - 1};
  c.oracle = [bytes = expected.bytes](Views v) {
    std::memcpy(v.back().data(), bytes.data(), bytes.size());
  };
}

// The inputs and an output. All are repeated, so that each value comes up both
// in the body of a vector loop and in its tail.
Case Elementwise(std::vector<Literal> operands) {
  Case c(/*seed=*/operands.back().bytes.size(), /*bytes=*/0);
  for (Literal& operand : operands) {
    const Bytes once = operand.bytes;
    for (int i = 0; i < 66; ++i) {
      operand.bytes.insert(operand.bytes.end(), once.begin(), once.end());
    }
    AddElements(c, operand.dtype,
                &operand == &operands.back()
                    ? Bytes(operand.bytes.size(), std::byte{0x5A})
                    : operand.bytes);
  }
  Expect(c, operands.back());
  return c;
}

Case BinaryGives(BinaryOp op, const Literal& a, const Literal& b,
                 const Literal& expected,
                 absl::StatusCode code = absl::StatusCode::kOk) {
  Case c = Elementwise({a, b, expected});
  c.name = OpName(op);
  c.code = code;
  c.run = [op](const Backend& on, Views v) {
    return Binary(on, op, v[0], v[1], v[2]);
  };
  return c;
}

Case CastGives(const Literal& from, const Literal& expected,
               Overflow overflow = Overflow::kIeee) {
  Case c = Elementwise({from, expected});
  c.name = "Cast";
  c.run = [overflow](const Backend& on, Views v) {
    return Cast(on, v[0], v[1], overflow);
  };
  return c;
}

TEST_P(DifferentialTest, MinimumAndMaximumOfNaNsAndZeros) {
  const Literal a = Of<float>({kNaN, 1, 0.0, -0.0, -kInfinity});
  const Literal b = Of<float>({1, kNaN, -0.0, 0.0, 2});
  Check(BinaryGives(BinaryOp::kMinimum, a, b,
                    Of<float>({kNaN, kNaN, -0.0, -0.0, -kInfinity})));
  Check(BinaryGives(BinaryOp::kMaximum, a, b,
                    Of<float>({kNaN, kNaN, 0.0, 0.0, 2})));
  Check(BinaryGives(BinaryOp::kNotEqual, a, b,
                    Of<bool>({true, true, false, false, true})));
  Check(BinaryGives(BinaryOp::kLessEqual, a, b,
                    Of<bool>({false, false, true, true, true})));
}

TEST_P(DifferentialTest, IntegerDivisionWrapsAndReportsZero) {
  const Literal a = Of<int32_t>({kMin32, 7, -7, 7, -7});
  const Literal b = Of<int32_t>({-1, 2, 2, -2, -2});
  Check(BinaryGives(BinaryOp::kDivTrunc, a, b,
                    Of<int32_t>({kMin32, 3, -3, -3, 3})));
  Check(BinaryGives(BinaryOp::kDivFloor, a, b,
                    Of<int32_t>({kMin32, 3, -4, -4, 3})));
  Check(BinaryGives(BinaryOp::kDivFloor, Of<int64_t>({kMin64, 5, kMax64}),
                    Of<int64_t>({-1, 0, kMin64}), Of<int64_t>({kMin64, 0, -1}),
                    absl::StatusCode::kInvalidArgument));
  // The error is reported once, and the back end carries on.
  Check(BinaryGives(BinaryOp::kMul, Of<uint16_t>({65535}),
                    Of<uint16_t>({65535}), Of<uint16_t>({1})));
}

TEST_P(DifferentialTest, FloatDivisionIsNumPys) {
  const Literal a = Of<double>({1, -1, 0.0, 5, -5, kInfinity, 1});
  const Literal b = Of<double>({0.1, 3, -3, kInfinity, kInfinity, 2, -0.0});
  Check(BinaryGives(BinaryOp::kDivFloor, a, b,
                    Of<double>({9, -1, -0.0, 0, -1, kNaN, -kInfinity})));
  Check(BinaryGives(
      BinaryOp::kDivTrunc, a, b,
      Of<double>({10, -0.0, -0.0, 0, -0.0, kInfinity, -kInfinity})));
}

TEST_P(DifferentialTest, SubnormalsAreNotFlushed) {
  Check(BinaryGives(BinaryOp::kAdd, Of<float>({0x1p-149F}),
                    Of<float>({0x1p-148F}), Of<float>({0x3p-149F})));
  Check(CastGives(Of<float>({0x1p-133F}), Of<uint16_t>({1}, DType::kBF16)));
  Check(CastGives(Of<uint16_t>({1}, DType::kF16), Of<double>({0x1p-24})));
}

TEST_P(DifferentialTest, CastOfBoolsAndNaNs) {
  Check(
      CastGives(Of<uint8_t>({0, 2, 255}, DType::kBool), Of<float>({0, 1, 1})));
  Check(CastGives(Of<float>({kNaN, -0.0, 0.5}), Of<bool>({true, false, true})));
  Check(CastGives(Of<uint32_t>({0x7F800001}, DType::kF32),
                  Of<uint16_t>({0x7FC0}, DType::kBF16)));
}

TEST_P(DifferentialTest, CastRoundsOnce) {
  // 1.0009765625; and a true tie, which goes to the even 1.
  Check(CastGives(Of<double>({1 + 0x1p-11 + 0x1p-30, 1 + 0x1p-11}),
                  Of<uint16_t>({0x3C01, 0x3C00}, DType::kF16)));
  // Just over a tie, by less than an f64 or an f32 can hold.
  Check(CastGives(Of<int64_t>({(int64_t{0x101} << 54) + 1}),
                  Of<uint16_t>({0x5E81}, DType::kBF16)));
  Check(CastGives(Of<uint64_t>({(uint64_t{0x1000001} << 39) + 1}),
                  Of<float>({0x1.000002p63F})));
}

TEST_P(DifferentialTest, CastToFp8OverflowsOrSaturates) {
  const Literal from = Of<float>({500, -1e6, 464, kInfinity, kNaN});
  constexpr DType kE4M3 = DType::kF8E4M3FN;
  constexpr DType kE5M2 = DType::kF8E5M2;
  Check(CastGives(from, Of<uint8_t>({0x7F, 0x7F, 0x7E, 0x7F, 0x7F}, kE4M3)));
  Check(CastGives(from, Of<uint8_t>({0x60, 0xFC, 0x5F, 0x7C, 0x7F}, kE5M2)));
  Check(CastGives(from, Of<uint8_t>({0x7E, 0xFE, 0x7E, 0x7E, 0x7F}, kE4M3),
                  Overflow::kSaturate));
  Check(CastGives(from, Of<uint8_t>({0x60, 0xFB, 0x5F, 0x7B, 0x7F}, kE5M2),
                  Overflow::kSaturate));
}

TEST_P(DifferentialTest, CastToIntegerSaturatesFloatsAndWrapsIntegers) {
  const Literal from = Of<float>({kNaN, kInfinity, -kInfinity, -1.9, 300});
  Check(CastGives(from, Of<int32_t>({0, kMax32, kMin32, -1, 300})));
  Check(CastGives(from, Of<int64_t>({0, kMax64, kMin64, -1, 300})));
  Check(CastGives(from, Of<uint8_t>({0, 255, 0, 0, 255})));
  Check(CastGives(Of<int32_t>({-1, 300}), Of<uint8_t>({255, 44})));
}

// From the table [10, 20, 30], into an output of ones.
Case GatherGives(const Literal& indices, IndexPolicy policy,
                 const Literal& expected,
                 absl::StatusCode code = absl::StatusCode::kOk) {
  Case c(/*seed=*/1, /*bytes=*/0);
  AddElements(c, DType::kU8, Of<uint8_t>({10, 20, 30}).bytes);
  AddElements(c, indices.dtype, indices.bytes);
  AddElements(c, DType::kU8, Bytes(expected.bytes.size(), std::byte{1}));
  Expect(c, expected);
  c.name =
      absl::StrCat("Gather, BadIndex ", static_cast<int>(policy.bad_index));
  c.code = code;
  c.run = [policy](const Backend& on, Views v) {
    return Gather(on, v[0], v[1], 0, v[2], {policy, /*fill=*/uint8_t{99}});
  };
  return c;
}

TEST_P(DifferentialTest, GatherFollowsItsIndexPolicy) {
  constexpr auto kBad = absl::StatusCode::kOutOfRange;
  Check(GatherGives(Of<int32_t>({-1, -3}), {}, Of<uint8_t>({30, 10})));
  Check(GatherGives(Of<int32_t>({1, 3}), {}, Of<uint8_t>({20, 1}), kBad));
  Check(GatherGives(Of<int64_t>({-4, 1}), {}, Of<uint8_t>({1, 20}), kBad));
  const Literal mixed = Of<int64_t>({-1, 3, -4, kMin64, 1});
  Check(GatherGives(mixed, {BadIndex::kClamp},
                    Of<uint8_t>({30, 30, 10, 10, 20})));
  Check(GatherGives(mixed, {BadIndex::kSkip}, Of<uint8_t>({30, 1, 1, 1, 20})));
  Check(GatherGives(mixed, {BadIndex::kFill, /*wrap_negative=*/false},
                    Of<uint8_t>({99, 99, 99, 99, 20})));
}

// Into a table of zeros.
Case ScatterGives(bool add, const Literal& values, const Literal& indices,
                  const Literal& expected) {
  Case c(/*seed=*/1, /*bytes=*/0);
  AddElements(c, values.dtype, values.bytes);
  AddElements(c, indices.dtype, indices.bytes);
  AddElements(c, values.dtype, Bytes(expected.bytes.size()));
  Expect(c, expected);
  c.name = add ? "ScatterAdd" : "Scatter";
  c.run = [add](const Backend& on, Views v) {
    return WithScratch(on, v[1].num_elements(), 0, [&](const View& scratch) {
      return (add ? ScatterAdd : Scatter)(on, v[0], v[1], 0, v[2],
                                          {{}, /*distinct=*/false, scratch});
    });
  };
  return c;
}

TEST_P(DifferentialTest, RepeatedIndicesGoInOrder) {
  // Index -3 repeats index 0. Added to 2^24, a 1 is lost; two together are not.
  const Literal values = Of<float>({0x1p24, 1, 1, 1, 1, 0x1p24});
  const Literal indices = Of<int32_t>({0, 2, -3, 2, 0, 2});
  Check(
      ScatterGives(/*add=*/false, values, indices, Of<float>({1, 0, 0x1p24})));
  Check(ScatterGives(/*add=*/true, values, indices,
                     Of<float>({0x1p24, 0, 0x1p24 + 2})));
  // 256 + 1 + 1 in bf16 is 256: no wider sum is kept.
  Check(ScatterGives(
      /*add=*/true, Of<uint16_t>({0x4380, 0x3F80, 0x3F80}, DType::kBF16),
      Of<int64_t>({0, 0, 0}), Of<uint16_t>({0x4380}, DType::kBF16)));
}

}  // namespace
}  // namespace restride::test
