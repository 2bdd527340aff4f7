#include "restride/shape/shape.h"

#include <array>
#include <sstream>
#include <vector>

#include "absl/hash/hash.h"
#include "gtest/gtest.h"
#include "restride/shape/dtype.h"
#include "restride/shape/odometer.h"
#include "restride/shape/test_helpers.h"

namespace restride::test {
namespace {

TEST(DType, NamesAndSizes) {
  std::string all;
  for (const DType dtype : AllDTypes()) {
    EXPECT_EQ(ParseDType(DTypeName(dtype)), dtype);
    absl::StrAppend(&all, dtype, ":", SizeOf(dtype), " ");
  }
  EXPECT_EQ(all,
            "bool:1 i8:1 u8:1 i16:2 u16:2 i32:4 u32:4 i64:8 u64:8 f16:2 bf16:2 "
            "f32:4 f64:8 c64:8 c128:16 f8e4m3fn:1 f8e5m2:1 ");
  EXPECT_EQ(ParseDType("float"), std::nullopt);
}

TEST(Shape, IsMadeFromListsOfIntOrInt64) {
  const Shape expected = {2, kUnknown, 3};
  const std::vector<int> narrow = {2, -1, 3};
  const std::array<int64_t, 3> wide = {2, -1, 3};
  EXPECT_EQ(Shape(narrow), expected);
  EXPECT_EQ(Shape(wide), expected);
  EXPECT_EQ(Shape(absl::MakeConstSpan(narrow)), expected);
  EXPECT_EQ(Shape(absl::MakeConstSpan(wide)), expected);
  EXPECT_EQ(expected.rank(), 3);
  EXPECT_EQ(Shape().rank(), 0);
  EXPECT_TRUE(expected.HasUnknown());
  EXPECT_FALSE(Shape({0, 1}).HasUnknown());
}

TEST(Shape, EqualityIsNotCompatibility) {
  const Shape partial = {2, -1};
  EXPECT_NE(partial, Shape({2, 3}));
  EXPECT_NE(Shape({2}), Shape({2, 1}));
  EXPECT_TRUE(partial.IsCompatibleWith({2, 3}));
  EXPECT_TRUE(partial.IsCompatibleWith({-1, 0}));
  EXPECT_FALSE(partial.IsCompatibleWith({3, 3}));
  EXPECT_FALSE(partial.IsCompatibleWith({2}));
}

TEST(Shape, HashesAndPrints) {
  const Shape shape = {2, -1, 3};
  EXPECT_EQ(absl::HashOf(shape), absl::HashOf(Shape(std::vector{2, -1, 3})));
  EXPECT_NE(absl::HashOf(shape), absl::HashOf(Shape({2, 3, -1})));
  std::ostringstream stream;
  stream << shape << Shape();
  EXPECT_EQ(stream.str(), "[2, ?, 3][]");
  EXPECT_EQ(absl::StrCat(shape), "[2, ?, 3]");
}

TEST(Shape, ProductIsChecked) {
  EXPECT_EQ(Text(Shape().NumElements()), "1");
  EXPECT_EQ(Text(Shape({65536, 65536}).NumElements()), "4294967296");
  EXPECT_EQ(Text(Shape({-1, -1}).NumElements()), "-1");
  EXPECT_EQ(Text(Shape({-1, 0}).NumElements()), "0");
  EXPECT_EQ(Text(Shape({k2To32, k2To32, 0}).NumElements()), "0");
  EXPECT_EQ(Text(Shape({k2To32, k2To32}).NumElements()), kRefused);
  EXPECT_EQ(Text(Shape({k2To32, k2To32 / 2}).NumElements()), kRefused);
  EXPECT_EQ(Text(Shape({-2, -2}).NumElements()), kRefused);
  EXPECT_EQ(Text(Shape(Dims(64, 1)).NumElements()), "1");
  EXPECT_EQ(Text(Shape(Dims(65, 1)).NumElements()), kRefused);
}

TEST(Shape, SubshapeAndFlatten) {
  const Shape shape = {2, 3, 4, 5};
  EXPECT_EQ(Text(shape.Subshape(1, 3)), "[3, 4]");
  EXPECT_EQ(Text(shape.Subshape(-2, 4)), "[4, 5]");
  EXPECT_EQ(Text(shape.Subshape(4, 4)), "[]");
  EXPECT_EQ(Text(shape.Subshape(3, 1)), kRefused);
  EXPECT_EQ(Text(shape.Subshape(0, 5)), kRefused);
  EXPECT_EQ(Text(shape.Flatten()), "[120]");
  EXPECT_EQ(Text(shape.Flatten({0})), "[1, 120]");
  EXPECT_EQ(Text(shape.Flatten({-1})), "[24, 5]");
  EXPECT_EQ(Text(shape.Flatten({1, 3})), "[2, 12, 5]");
  EXPECT_EQ(Text(shape.Flatten({3, 1})), kRefused);
  EXPECT_EQ(Text(shape.Flatten({kMin})), kRefused);
  EXPECT_EQ(Text(Shape().Flatten()), "[1]");
  EXPECT_EQ(Text(Shape({-1, 3, -1, 0}).Flatten({2})), "[?, 0]");
  EXPECT_EQ(Text(Shape({k2To32, k2To32, 0}).Flatten({2})), kRefused);
}

TEST(Shape, StridesAndSuffixProducts) {
  EXPECT_EQ(Text(Shape({2, 3, 4}).RowMajorStrides()), "[12, 4, 1]");
  EXPECT_EQ(Text(Shape({2, 3, 4}).SuffixProducts()), "[24, 12, 4]");
  EXPECT_EQ(Text(Shape({2, 0, 4}).RowMajorStrides()), "[4, 4, 1]");
  EXPECT_EQ(Text(Shape({2, 0, 4}).SuffixProducts()), "[0, 0, 4]");
  EXPECT_EQ(Text(Shape({2, -1, 4}).RowMajorStrides()), "[?, 4, 1]");
  EXPECT_EQ(Text(Shape({2, -1, 4}).SuffixProducts()), "[?, ?, 4]");
  EXPECT_EQ(Text(Shape().RowMajorStrides()), "[]");
  EXPECT_EQ(Text(Shape().SuffixProducts()), "[]");
  EXPECT_EQ(Text(Shape({2, k2To32, k2To32}).RowMajorStrides()), kRefused);
  EXPECT_EQ(Text(Shape({k2To32, k2To32}).SuffixProducts()), kRefused);
}

TEST(Shape, Reshape) {
  const Shape shape = {2, 3};
  for (const Dims& target :
       {Dims{7}, Dims{4, -1}, Dims{-1, -1}, Dims{-2, 3}, Dims{-2, -3},
        Dims{0, -1}, Dims{}, Dims{k2To32, k2To32, -1}}) {
    EXPECT_EQ(Text(shape.Reshape(target)), kRefused) << Text(target);
  }
  EXPECT_EQ(Text(shape.Reshape({-1, 2})), "[3, 2]");
  EXPECT_EQ(Text(Shape({1, 1}).Reshape({})), "[]");
  EXPECT_EQ(Text(Shape({0, 3}).Reshape({3, -1})), "[3, 0]");
  EXPECT_EQ(Text(Shape({0, 3}).Reshape({0, -1})), kRefused);
  EXPECT_EQ(Text(Shape({65536, 65536}).Reshape({-1})), "[4294967296]");
  EXPECT_EQ(Text(Shape({-1, -1, 4}).Reshape({-1, 4})), "[?, 4]");
  EXPECT_EQ(Text(Shape({-1, 4}).Reshape({2, 6})), "[2, 6]");
  EXPECT_EQ(Text(Shape({-1, 4}).Reshape({2, 3})), kRefused);
  EXPECT_EQ(shape.Reshape({7}).status().message(),
            "Reshape: cannot reshape [2, 3] to [7]: the element counts differ");
}

TEST(Shape, ReshapeWhereZeroCopies) {
  constexpr ReshapeMode kMode = ReshapeMode::kZeroCopies;
  EXPECT_EQ(Text(Shape({2, 3}).Reshape({0, -1}, kMode)), "[2, 3]");
  EXPECT_EQ(Text(Shape({2, 3}).Reshape({6, 1, 0}, kMode)), kRefused);
  EXPECT_EQ(Text(Shape({2, 3}).Reshape({0, 4}, kMode)), kRefused);
  EXPECT_EQ(Text(Shape({0, 3}).Reshape({0, 4}, kMode)), "[0, 4]");
  EXPECT_EQ(Text(Shape({-1, 3, 4}).Reshape({0, -1}, kMode)), "[?, 12]");
}

TEST(Shape, Transpose) {
  EXPECT_EQ(Text(Shape().Transpose({})), "[]");
  EXPECT_EQ(Text(Shape({2, 3}).Transpose({-1, 0})), "[3, 2]");
  EXPECT_EQ(Text(Shape({2, -1, 4}).Transpose({1, 2, 0})), "[?, 4, 2]");
  EXPECT_EQ(Text(Shape({2, 3}).Transpose({-1, 1})), kRefused);
  EXPECT_EQ(Text(Shape({2, 3}).Transpose({0})), kRefused);
  EXPECT_EQ(Text(Shape({2, 3}).Transpose({0, 2})), kRefused);
}

TEST(Odometer, VisitsIndicesInRowMajorOrder) {
  const auto visited = [](const Shape& shape) {
    std::string text;
    for (Odometer at(shape); !at.done(); at.Next())
      absl::StrAppend(&text, Listed{at.index()});
    return text;
  };
  EXPECT_EQ(visited({2, 1, 2}), "[0, 0, 0][0, 0, 1][1, 0, 0][1, 0, 1]");
  EXPECT_EQ(visited({}), "[]");
  EXPECT_EQ(visited({2, 0}), "");
  EXPECT_EQ(visited({2, -1}), "");
}

TEST(Odometer, BroadcastOffsetIgnoresStretchedAxes) {
  EXPECT_EQ(BroadcastOffset({7, 1, 2, 3}, {2, 1, 4}), 7);
  EXPECT_EQ(BroadcastOffset({7, 1, 2, 3}, {2, 1, 4}, {-10, 999, 2}), -4);
  EXPECT_EQ(BroadcastOffset({7, 1}, {}), 0);
}

}  // namespace
}  // namespace restride::test
