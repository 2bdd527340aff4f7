// Holds the dense row kernels, on every SIMD target that this machine runs, and
// the scalar forms that they mirror, to the reference.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "hwy/targets.h"
#include "restride/cpu/arithmetic.h"
#include "restride/cpu/convert.h"
#include "restride/cpu/reference/elements.h"
#include "restride/kernels/numeric/arithmetic.h"
#include "restride/kernels/numeric/convert.h"
#include "restride/kernels/numeric/element_types.h"
#include "restride/testing/elements.h"

namespace restride::cpu {
namespace {

using test::Bytes;

// Either side of a vector of each width, and of the block of a two-step cast.
constexpr size_t kShortCounts[] = {0,  1,  2,  3,  5,  7,  8,   15, 16,
                                   17, 31, 33, 63, 64, 65, 127, 257};

template <typename Function>
struct Variant {
  std::string name;
  Function function;
};

// `scalar`, then what `find` returns on each target.
template <typename Function, typename Find>
std::vector<Variant<Function>> Variants(Function scalar, Find find) {
  std::vector<Variant<Function>> variants;
  if (scalar != nullptr) variants.push_back({"scalar", scalar});
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    variants.push_back({hwy::TargetName(target), find()});
  }
  hwy::SetSupportedTargetsForTest(0);
  return variants;
}

template <typename T>
T At(const std::byte* row, size_t index) {
  T element;
  std::memcpy(&element, row + index * sizeof(T), sizeof(T));
  return element;
}

template <typename From, typename To, Overflow kOverflow>
void ScalarConvert(const std::byte* from, std::byte* to, const Rows& rows) {
  for (size_t i = 0; i < rows.length; ++i) {
    const To result = numeric::Convert<To>(At<From>(from, i), kOverflow);
    std::memcpy(to + i * sizeof(To), &result, sizeof(To));
  }
}

ConvertFn FindScalarConvert(DType from, DType to, Overflow overflow) {
  ConvertFn found = nullptr;
  numeric::VisitReal(from, [&](auto source) {
    numeric::VisitReal(to, [&](auto target) {
      using From = decltype(source);
      using To = decltype(target);
      found = ScalarConvert<From, To, Overflow::kIeee>;
      if constexpr (numeric::kIsNarrowFloat<To>) {
        if (overflow == Overflow::kIeee) return;
        found = ScalarConvert<From, To, Overflow::kSaturate>;
      }
    });
  });
  return found;
}

template <BinaryOp kOp, typename T>
bool ScalarBinary(const std::byte* a, const std::byte* b, std::byte* out,
                  const Rows& rows) {
  bool ok = true;
  for (size_t i = 0; i < rows.length; ++i) {
    if constexpr (numeric::kDividesIntegers<kOp, T>) ok &= At<T>(b, i) != 0;
    const auto result = numeric::Apply<kOp>(At<T>(a, i), At<T>(b, i));
    std::memcpy(out + i * sizeof(result), &result, sizeof(result));
  }
  return ok;
}

BinaryFn FindScalarBinary(BinaryOp op, DType dtype) {
  BinaryFn found = nullptr;
  numeric::VisitOp(op, [&](auto constant) {
    numeric::VisitArithmetic(dtype, [&](auto element) {
      constexpr BinaryOp kOp = decltype(constant)::value;
      if constexpr (numeric::kTakes<kOp, decltype(element)>) {
        found = ScalarBinary<kOp, decltype(element)>;
      }
    });
  });
  return found;
}

// A copy of the first elements of a row, at an odd address. The byte after it
// is a sentinel in an output, and in an input is past the allocation, where
// ASan sees a read.
class ShortRow {
 public:
  ShortRow(const Bytes& row, size_t size, bool output)
      : size_(size), bytes_(1 + size + (output ? 1 : 0), kSentinel) {
    for (size_t i = 0; i < size; ++i) bytes_[1 + i] = row[i];
  }

  std::byte* data() { return bytes_.data() + 1; }

  std::string Difference(DType dtype, const Bytes& expected) {
    if (bytes_.front() != kSentinel || bytes_.back() != kSentinel) {
      return "wrote outside the row";
    }
    return test::FirstDifference(dtype, {data(), size_},
                                 {expected.data(), size_});
  }

 private:
  static constexpr std::byte kSentinel{0xA5};
  size_t size_;
  Bytes bytes_;
};

// The difference from the whole lines of `expected`, of those that
// `write(to, count)` streams.
template <typename Write>
std::string StreamedDifference(DType dtype, const Bytes& expected,
                               Write write) {
  constexpr size_t kLine = 64;
  const size_t size = expected.size() / kLine * kLine;
  Bytes room(size + kLine);
  std::byte* const to =
      &room[-reinterpret_cast<uintptr_t>(room.data()) % kLine];
  write(to, size / SizeOf(dtype));
  return test::FirstDifference(dtype, {to, size}, {expected.data(), size});
}

void CheckConvert(ConvertFn convert, DType from, const Bytes& source, DType to,
                  const Bytes& expected) {
  const size_t total = source.size() / SizeOf(from);
  const Bytes blank(expected.size(), std::byte{0x5A});
  Bytes actual = blank;
  convert(source.data(), actual.data(), {total});
  ASSERT_EQ(test::FirstDifference(to, actual, expected), "");
  ASSERT_EQ(StreamedDifference(to, expected,
                               [&](std::byte* out, size_t count) {
                                 convert(source.data(), out,
                                         {count, Stores::kStreamed});
                               }),
            "");
  for (const size_t count : kShortCounts) {
    if (count > total) continue;
    const bool in_place = SizeOf(from) == SizeOf(to) && count % 2 == 1;
    ShortRow in(source, count * SizeOf(from), /*output=*/false);
    ShortRow out(in_place ? source : blank, count * SizeOf(to), true);
    convert(in_place ? out.data() : in.data(), out.data(), {count});
    ASSERT_EQ(out.Difference(to, expected), "") << "count " << count;
  }
}

void CheckCast(DType from, const Bytes& source, DType to, Overflow overflow) {
  const size_t count = source.size() / SizeOf(from);
  Bytes expected(count * SizeOf(to));
  for (size_t i = 0; i < count; ++i) {
    reference::ConvertElement(from, &source[i * SizeOf(from)], to, overflow,
                              &expected[i * SizeOf(to)]);
  }
  for (const auto& [name, convert] :
       Variants(FindScalarConvert(from, to, overflow),
                [&] { return FindConvert(from, to, overflow); })) {
    SCOPED_TRACE(absl::StrCat(name, ": ", from, " to ", to, ", overflow ",
                              static_cast<int>(overflow)));
    CheckConvert(convert, from, source, to, expected);
  }
}

TEST(ValueRows, EveryCastMatchesTheReference) {
  for (const DType from : AllDTypes()) {
    const Bytes source = IsComplex(from) ? Bytes() : test::CastSources(from);
    for (const DType to : AllDTypes()) {
      if (IsComplex(from) || IsComplex(to) || KeepsBits(from, to)) {
        EXPECT_EQ(FindConvert(from, to, Overflow::kIeee), nullptr);
        continue;
      }
      CheckCast(from, source, to, Overflow::kIeee);
      // f16 is there to show that only fp8 saturates.
      if (to == DType::kF8E4M3FN || to == DType::kF8E5M2 || to == DType::kF16) {
        CheckCast(from, source, to, Overflow::kSaturate);
      }
    }
  }
}

template <typename T>
Bytes BytesOf(const std::vector<T>& values) {
  const auto* const bytes = reinterpret_cast<const std::byte*>(values.data());
  return Bytes(bytes, bytes + values.size() * sizeof(T));
}

// Each value often enough to fill a vector, and then each once.
template <typename T>
Bytes AloneAndMixed(const std::vector<T>& values) {
  std::vector<T> all;
  for (const T value : values) all.insert(all.end(), 64 / sizeof(T), value);
  all.insert(all.end(), values.begin(), values.end());
  return BytesOf(all);
}

// Integers of every length that lie on, and next to, the ties of each float.
template <typename T>
std::vector<T> NearTies(std::initializer_list<int> digits_of_floats) {
  std::vector<T> values;
  for (const int digits : digits_of_floats) {
    for (int top = digits; top < std::numeric_limits<T>::digits; ++top) {
      for (const T halves : {1, 3}) {
        const T tie = (T{1} << top) + (halves << (top - digits));
        values.insert(values.end(), {tie - 1, tie, tie + 1});
        values.insert(values.end(), {-tie - 1, -tie, -tie + 1});
      }
    }
  }
  return values;
}

TEST(ValueRows, WideNumbersNextToATieAreRoundedOnce) {
  const Bytes words = AloneAndMixed(NearTies<uint32_t>({3, 4, 8, 11}));
  const Bytes longs = AloneAndMixed(NearTies<uint64_t>({3, 4, 8, 11, 24}));
  // Subnormal results have fewer digits.
  std::vector<double> doubles;
  for (const int exponent : {-150, -137, -134, -133, -130, -126, -25, -24, -17,
                             -14, -10, -9, -6, 0, 8, 15, 127}) {
    for (int digits = 0; digits <= 11; ++digits) {
      for (const int halves : {0, 1, 3}) {
        const double tie =
            std::ldexp(1 + std::ldexp(halves, -digits), exponent);
        doubles.insert(doubles.end(), {std::nextafter(tie, 0), tie,
                                       -std::nextafter(tie, 2 * tie)});
      }
    }
  }
  for (const DType to : {DType::kF32, DType::kF16, DType::kBF16,
                         DType::kF8E4M3FN, DType::kF8E5M2}) {
    CheckCast(DType::kI32, words, to, Overflow::kIeee);
    CheckCast(DType::kU32, words, to, Overflow::kIeee);
    CheckCast(DType::kI64, longs, to, Overflow::kIeee);
    CheckCast(DType::kU64, longs, to, Overflow::kIeee);
    CheckCast(DType::kF64, AloneAndMixed(doubles), to, Overflow::kIeee);
  }
}

// `first_error` is the position of the first zero divisor, or the count.
void CheckBinary(BinaryFn apply, DType dtype, const test::Operands& operands,
                 DType result, const Bytes& expected, size_t first_error) {
  const size_t total = operands.a.size() / SizeOf(dtype);
  const Bytes blank(expected.size(), std::byte{0x5A});
  Bytes actual = blank;
  ASSERT_EQ(apply(operands.a.data(), operands.b.data(), actual.data(), {total}),
            first_error == total);
  ASSERT_EQ(test::FirstDifference(result, actual, expected), "");
  ASSERT_EQ(StreamedDifference(result, expected,
                               [&](std::byte* out, size_t count) {
                                 apply(operands.a.data(), operands.b.data(),
                                       out, {count, Stores::kStreamed});
                               }),
            "");
  for (const size_t count : kShortCounts) {
    const bool over_a = dtype == result && count % 3 == 1;
    const bool over_b = dtype == result && count % 3 == 2;
    ShortRow a(operands.a, count * SizeOf(dtype), /*output=*/false);
    ShortRow b(operands.b, count * SizeOf(dtype), /*output=*/false);
    ShortRow out(over_a ? operands.a : (over_b ? operands.b : blank),
                 count * SizeOf(result), /*output=*/true);
    ASSERT_EQ(apply(over_a ? out.data() : a.data(),
                    over_b ? out.data() : b.data(), out.data(), {count}),
              count <= first_error);
    ASSERT_EQ(out.Difference(result, expected), "") << "count " << count;
  }
}

void CheckOp(BinaryOp op, DType dtype, const test::Operands& operands) {
  const DType result = IsComparison(op) ? DType::kBool : dtype;
  const size_t count = operands.a.size() / SizeOf(dtype);
  Bytes expected(count * SizeOf(result));
  size_t first_error = count;
  for (size_t i = count; i-- > 0;) {
    const size_t at = i * SizeOf(dtype);
    if (!reference::ApplyToElements(op, dtype, &operands.a[at], &operands.b[at],
                                    &expected[i * SizeOf(result)])) {
      first_error = i;
    }
  }
  for (const auto& [name, apply] : Variants(FindScalarBinary(op, dtype), [&] {
         return FindBinary(op, dtype);
       })) {
    SCOPED_TRACE(
        absl::StrCat(name, ": op ", static_cast<int>(op), " on ", dtype));
    CheckBinary(apply, dtype, operands, result, expected, first_error);
  }
}

TEST(ValueRows, EveryOpMatchesTheReference) {
  int taken = 0;
  for (const DType dtype : AllDTypes()) {
    test::Operands operands;
    for (int index = 0; index < kNumBinaryOps; ++index) {
      const auto op = static_cast<BinaryOp>(index);
      if (FindBinary(op, dtype) == nullptr) continue;
      if (operands.a.empty()) operands = test::OperandPairs(dtype);
      CheckOp(op, dtype, operands);
      ++taken;
    }
  }
  // Twelve dtypes, less true division of the eight integers.
  EXPECT_EQ(taken, 12 * kNumBinaryOps - 8);
}

// Three rows with gaps between them, whose sources are taken from the last.
Rows SpacedRows(size_t length, size_t to_width, size_t from_width) {
  const auto pitch = static_cast<int64_t>(length * from_width);
  return {length,
          Stores::kCached,
          3,
          static_cast<int64_t>(length * to_width) + 5,
          {-pitch - 3, pitch + 1}};
}

Bytes Noise(size_t size) {
  Bytes bytes(size);
  for (size_t i = 0; i < size; ++i)
    bytes[i] = static_cast<std::byte>(1 + (i * 37 + i / 7) % 120);
  return bytes;
}

TEST(ValueRows, ACastOfRowsIsThatOfEach) {
  const Bytes source = Noise(8000);
  for (const auto& [from, to] : {std::pair(DType::kF32, DType::kBF16),
                                 std::pair(DType::kU8, DType::kF64),
                                 std::pair(DType::kF64, DType::kU8)}) {
    for (const auto& [name, convert] :
         Variants(ConvertFn(), [&, f = from, t = to] {
           return FindConvert(f, t, Overflow::kIeee);
         })) {
      for (const size_t length : kShortCounts) {
        const Rows rows = SpacedRows(length, SizeOf(to), SizeOf(from));
        Bytes expected(3 * rows.to_pitch);
        Bytes actual = expected;
        for (int64_t row = 0; row < 3; ++row) {
          convert(&source[5000 + row * rows.from_pitch[0]],
                  &expected[row * rows.to_pitch], {length});
        }
        convert(&source[5000], actual.data(), rows);
        ASSERT_EQ(actual, expected)
            << name << ", " << SizeOf(from) << ", " << length;
      }
    }
  }
}

void CheckRows(BinaryFn apply, size_t width, size_t to_width, size_t length) {
  const Bytes source = Noise(8000);
  for (const int repeated : {-1, 0, 1}) {
    Rows rows = SpacedRows(length, to_width, width);
    if (repeated >= 0) rows.repeats[repeated] = true;
    const std::byte* const first[] = {&source[5000], source.data()};
    Bytes expected(3 * rows.to_pitch);
    Bytes actual = expected;
    for (int64_t row = 0; row < 3; ++row) {
      Bytes dense[2];
      for (int s = 0; s < 2; ++s) {
        for (size_t i = 0; i < length * width; ++i) {
          dense[s].push_back(
              (first[s] +
               row * rows.from_pitch[s])[s == repeated ? i % width : i]);
        }
      }
      apply(dense[0].data(), dense[1].data(), &expected[row * rows.to_pitch],
            {length});
    }
    ASSERT_TRUE(apply(first[0], first[1], actual.data(), rows));
    ASSERT_EQ(actual, expected) << "repeating source " << repeated;
  }
}

TEST(ValueRows, AnOpOnRowsIsThatOnEachWithItsElementsRepeated) {
  for (const DType dtype : AllDTypes()) {
    for (const BinaryOp op :
         {BinaryOp::kSub, BinaryOp::kDivFloor, BinaryOp::kGreater}) {
      if (FindBinary(op, dtype) == nullptr) continue;
      for (const auto& [name, apply] :
           Variants(BinaryFn(), [&] { return FindBinary(op, dtype); })) {
        for (const size_t length : {1, 3, 64, 65, 257}) {
          SCOPED_TRACE(absl::StrCat(name, ": op ", static_cast<int>(op), " on ",
                                    length, " of ", dtype));
          CheckRows(apply, SizeOf(dtype), IsComparison(op) ? 1 : SizeOf(dtype),
                    length);
        }
      }
    }
  }
}

// Whole vectors of quotients that are whole, or are rounded to be.
template <typename T>
void CheckWholeQuotients(DType dtype) {
  std::vector<T> a;
  std::vector<T> b;
  for (const double size : {0.1, 1.0, 3.0, 1e-40, 1e30, HUGE_VAL}) {
    for (const T divisor : {static_cast<T>(size), static_cast<T>(-size)}) {
      for (int times = -40; times < 40; ++times) {
        const T multiple = std::isinf(divisor) ? times : times * divisor;
        a.insert(a.end(), {multiple, -multiple, std::nextafter(multiple, T{0}),
                           std::nextafter(multiple, T{-1})});
        b.insert(b.end(), 4, divisor);
      }
    }
  }
  CheckOp(BinaryOp::kDivFloor, dtype, {BytesOf(a), BytesOf(b)});
}

TEST(ValueRows, FloorsOfFloatsNextToAWholeQuotientAreExact) {
  CheckWholeQuotients<float>(DType::kF32);
  CheckWholeQuotients<double>(DType::kF64);
}

// Whole vectors of one magnitude, on either side of what a double can hold.
TEST(ValueRows, WideQuotientsNextToAWholeNumberAreExact) {
  std::vector<int64_t> a;
  std::vector<int64_t> b;
  for (int bits = 4; bits < 63; ++bits) {
    for (int low = 0; low < bits - 1; ++low) {
      const int64_t divisor = (int64_t{1} << low) + low;
      const int64_t multiple = ((int64_t{1} << bits) - 2) / divisor * divisor;
      for (const int64_t sign : {1, -1}) {
        for (const int64_t off : {-1, 0, 1, 2}) {
          a.push_back(sign * (multiple + off));
          b.push_back(divisor);
        }
      }
    }
  }
  const auto divide = [&](BinaryFn function) {
    std::vector<int64_t> out(a.size());
    EXPECT_TRUE(function(reinterpret_cast<const std::byte*>(a.data()),
                         reinterpret_cast<const std::byte*>(b.data()),
                         reinterpret_cast<std::byte*>(out.data()), {a.size()}));
    return out;
  };
  for (const BinaryOp op : {BinaryOp::kDivTrunc, BinaryOp::kDivFloor}) {
    const std::vector<int64_t> expected =
        divide(FindScalarBinary(op, DType::kI64));
    for (const auto& [name, function] : Variants<BinaryFn>(
             nullptr, [&] { return FindBinary(op, DType::kI64); }))
      EXPECT_TRUE(divide(function) == expected) << name;
  }
}

// Every byte by every byte, and the extremes of wider types by each other.
TEST(ValueRows, DividingByOneIntegerIsAsByARowOfIt) {
  for (const DType dtype : AllDTypes()) {
    if (FindBinary(BinaryOp::kDiv, dtype) != nullptr ||
        FindBinary(BinaryOp::kDivFloor, dtype) == nullptr)
      continue;
    const size_t width = SizeOf(dtype);
    std::vector<uint64_t> values(256);
    std::iota(values.begin(), values.end(), -uint64_t{128});
    for (size_t bit = 8; bit < 8 * width; ++bit) {
      const uint64_t power = uint64_t{1} << bit;
      values.insert(values.end(), {power - 1, power, power + 1, -power - 1,
                                   -power, power / 7 * 5, -(power / 3 * 2)});
    }
    const size_t length = values.size();
    Bytes row(length * width);
    for (size_t i = 0; i < length; ++i)
      std::memcpy(&row[i * width], &values[i], width);

    for (const BinaryOp op : {BinaryOp::kDivTrunc, BinaryOp::kDivFloor}) {
      Bytes expected(length * row.size());
      for (size_t i = 0; i < length * length; ++i) {
        reference::ApplyToElements(op, dtype, &row[i % length * width],
                                   &row[i / length * width],
                                   &expected[i * width]);
      }
      const Rows rows = {length,
                         Stores::kCached,
                         static_cast<int64_t>(length),
                         static_cast<int64_t>(row.size()),
                         {0, static_cast<int64_t>(width)},
                         {false, true}};
      for (const auto& [name, apply] :
           Variants(BinaryFn(), [&] { return FindBinary(op, dtype); })) {
        Bytes actual(expected.size(), std::byte{0x5A});
        EXPECT_FALSE(apply(row.data(), row.data(), actual.data(), rows));
        EXPECT_EQ(test::FirstDifference(dtype, actual, expected), "") << name;
      }
    }
  }
}

}  // namespace
}  // namespace restride::cpu
