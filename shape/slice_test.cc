#include "restride/shape/slice.h"

#include <optional>
#include <string>

#include "gtest/gtest.h"
#include "restride/shape/layout.h"
#include "restride/shape/test_helpers.h"

namespace restride::test {
namespace {

constexpr std::nullopt_t kNone = std::nullopt;

// The values that `range` takes from 0, 1, 2, 3, 4.
std::string OfFive(const Range& range, SliceMode mode = SliceMode::kNumPy) {
  Layout layout = *Layout::RowMajor({5});
  if (!layout.Slice(0, range, mode).ok()) return kRefused;
  EXPECT_EQ(Text(InferSlice({5}, 0, range, mode)), Text(layout.shape()));
  return Text(Positions(layout));
}

TEST(Slice, NegativeAndDistantBounds) {
  EXPECT_EQ(OfFive({-2, 5}), "3 4");
  EXPECT_EQ(OfFive({0, -1}), "0 1 2 3");
  EXPECT_EQ(OfFive({-3, -1}), "2 3");
  EXPECT_EQ(OfFive({1, 100}), "1 2 3 4");
  EXPECT_EQ(OfFive({kMin, kMax}), "0 1 2 3 4");
  EXPECT_EQ(OfFive({kMax, kMin, -2}), "4 2 0");
}

TEST(Slice, Empty) {
  for (const Range& range :
       {Range{2, 2}, Range{3, 1}, Range{7, 9}, Range{1, 3, -1},
        Range{4, -1, -1}, Range{-1, kMax, -1}, Range{-10, kMin, -1}}) {
    EXPECT_EQ(OfFive(range), "") << *range.start << ":" << *range.stop;
  }
}

TEST(Slice, OmittedBoundsFollowTheStep) {
  EXPECT_EQ(OfFive({}), "0 1 2 3 4");
  EXPECT_EQ(OfFive({kNone, kNone, -1}), "4 3 2 1 0");
  EXPECT_EQ(OfFive({kNone, 1, -2}), "4 2");
}

TEST(Slice, ExtremeSteps) {
  EXPECT_EQ(OfFive({1, kMax, kMax}), "1");
  EXPECT_EQ(OfFive({4, kMin, kMin}), "4");
  EXPECT_EQ(Text(InferSlice({kMax}, 0, {kMin, kMax, 2})),
            Text(Shape{kMax / 2 + 1}));
  EXPECT_EQ(Text(InferSlice({kMax}, 0, {kMax, kMin, -1})), Text(Shape{kMax}));
}

TEST(Slice, NamedModes) {
  EXPECT_EQ(OfFive({-10, kMin, -1}, SliceMode::kOnnx), "0");
  EXPECT_EQ(OfFive({4, -1, -1}, SliceMode::kOnnx), "");
  EXPECT_EQ(OfFive({4, -1, -1}, SliceMode::kPaddle), "4 3 2 1 0");
  EXPECT_EQ(OfFive({4, -2, -1}, SliceMode::kPaddle), "4");
  EXPECT_EQ(OfFive({0, -1, 1}, SliceMode::kPaddle), "0 1 2 3");
  EXPECT_EQ(Text(InferSlice({0}, 0, {-10, kMin, -1}, SliceMode::kOnnx)), "[0]");
}

TEST(Slice, SeveralAxes) {
  Layout layout = *Layout::RowMajor({3, 4});
  ASSERT_TRUE(layout.Slice({{3, 1}, {0, 3}, {-1, 0}, {-2, 1}}).ok());
  EXPECT_EQ(Text(Positions(layout)), "7 5 11 9");
  EXPECT_EQ(Text(InferSlice({3, 4, 5}, {{1, 1}, {2, 9}})), "[1, 3, 5]");
  EXPECT_EQ(Text(InferSlice({-1, 4, -1}, {{1, 1}, {2, 9}})), "[?, 3, ?]");
  EXPECT_EQ(Text(InferSlice({}, {{}, {}})), "[]");
}

TEST(Slice, Refusals) {
  for (const int64_t extent : {5, 0, -1}) {
    EXPECT_EQ(Text(InferSlice({extent}, 0, {0, 1, 0})), kRefused);
    EXPECT_EQ(Text(InferSlice({extent}, {{0}, {1}, {0}, {0}})), kRefused);
  }
  const Shape shape = {3, 4};
  EXPECT_EQ(InferSlice(shape, {{0, 0}, {1, 1}, {1, -1}}).status().message(),
            "Slice: axes [1, -1] name axis 1 twice");
  EXPECT_EQ(Text(InferSlice(shape, {{0, 0}, {1}})), kRefused);
  EXPECT_EQ(Text(InferSlice(shape, {{0, 0}, {1, 1}, {0}})), kRefused);
  EXPECT_EQ(Text(InferSlice(shape, {{0, 0}, {1, 1}, {0, 1}, {1}})), kRefused);
  EXPECT_EQ(Text(InferSlice(shape, {{0, 0, 0}, {1, 1, 1}})), kRefused);
  EXPECT_TRUE(absl::IsOutOfRange(InferSlice(shape, 2, {}).status()));
  EXPECT_TRUE(absl::IsOutOfRange(InferSlice(shape, k2To32, {}).status()));

  // The first entry is good, and must not be applied.
  Layout layout = *Layout::RowMajor(shape);
  EXPECT_FALSE(layout.Slice({{1, 0}, {2, 1}, {0, 1}, {1, 0}}).ok());
  EXPECT_EQ(layout, *Layout::RowMajor(shape));
}

TEST(Slice, HighRanks) {
  for (const int rank : {7, 28, 64}) {
    Shape shape = Dims(rank, 1);
    shape[0] = 2;
    shape[rank - 1] = 3;
    Layout layout = *Layout::RowMajor(shape);
    ASSERT_TRUE(layout.Slice({{1, 1}, {kMax, kMax}, {-1, -rank}}).ok());
    EXPECT_EQ(Text(Positions(layout)), "4 5");
  }
}

}  // namespace
}  // namespace restride::test
