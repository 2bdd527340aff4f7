// Inference by example. //kernels:kernels_test holds it to execution at random.

#include <vector>

#include "gtest/gtest.h"
#include "restride/shape/broadcast.h"
#include "restride/shape/infer_join.h"
#include "restride/shape/infer_ops.h"
#include "restride/shape/infer_view.h"
#include "restride/shape/layout.h"
#include "restride/shape/test_helpers.h"

namespace restride::test {
namespace {

TEST(Broadcast, NumPyRule) {
  EXPECT_EQ(Text(InferBroadcast({5, 1, 3}, {4, 1})), "[5, 4, 3]");
  EXPECT_EQ(Text(InferBroadcast({}, {2})), "[2]");
  EXPECT_EQ(Text(InferBroadcast({-1, 3}, {4, 3})), "[4, 3]");
  EXPECT_EQ(Text(InferBroadcast({-1, 1, -1, 0}, {1, -1, -1, -1})),
            "[?, ?, ?, 0]");
  EXPECT_EQ(Text(InferBroadcast({0, 19}, {0, 1})), "[0, 19]");
  EXPECT_EQ(Text(InferBroadcast({3}, {0})), kRefused);
  EXPECT_EQ(InferBroadcast({2, 3}, {2}, "Add").status().message(),
            "Add: shapes [2, 3] and [2] do not broadcast together");
}

std::string AtAxis(const Shape& a, const Shape& b, int64_t axis) {
  const absl::StatusOr<AxisBroadcast> r = InferAxisBroadcast(a, b, axis);
  if (!r.ok()) return kRefused;
  return absl::StrCat(
      r->result, " ", r->aligned, " ",
      r->general ? "general" : Text(Dims{r->pre, r->n, r->post}));
}

TEST(Broadcast, PaddleRule) {
  EXPECT_EQ(AtAxis({2, 3, 4, 5}, {3, 4}, 1),
            "[2, 3, 4, 5] [1, 3, 4, 1] [2, 12, 5]");
  EXPECT_EQ(AtAxis({2, 3, 4, 5}, {4, 5}, -1),
            "[2, 3, 4, 5] [1, 1, 4, 5] [6, 20, 1]");
  EXPECT_EQ(AtAxis({2, 3, 4}, {3, 1}, -1), "[2, 3, 4] [1, 3, 1] [2, 3, 4]");
  EXPECT_EQ(AtAxis({2, 3}, {3, 1}, 1), "[2, 3] [1, 3] [2, 3, 1]");
  EXPECT_EQ(AtAxis({2, 3}, {}, -1), "[2, 3] [1, 1] [6, 1, 1]");
  EXPECT_EQ(AtAxis({2, 3, 4}, {1, 4}, 1), "[2, 3, 4] [1, 1, 4] general");
  EXPECT_EQ(AtAxis({2, 1, 4}, {3}, 1), "[2, 3, 4] [1, 3, 1] general");
  EXPECT_EQ(AtAxis({-1, 3, 4}, {3}, 1), "[?, 3, 4] [1, 3, 1] [?, 3, 4]");
  EXPECT_EQ(AtAxis({2, -1}, {-1, -1}, 1), "[2, ?] [1, ?] general");
  EXPECT_EQ(AtAxis({2, 3, 4}, {1, 5}, 1), kRefused);
  EXPECT_EQ(AtAxis({2, 3}, {3, 2}, 1), kRefused);
  EXPECT_EQ(AtAxis({3}, {2, 3}, -1), kRefused);
  EXPECT_EQ(AtAxis({2, 3}, {3}, -2), kRefused);
  EXPECT_EQ(AtAxis({2, 3}, {3}, kMax), kRefused);
}

TEST(Inference, Concat) {
  EXPECT_EQ(Text(InferConcat({{2, 3}, {2, 0}, {2, 4}}, -1)), "[2, 7]");
  EXPECT_EQ(Text(InferConcat({{-1, -1, -1, -1}, {1, 32, 64, 64}}, 1)),
            "[1, ?, 64, 64]");
  EXPECT_EQ(Text(InferConcat({{1, 32}, {-1, -1}, {1, 2}}, 1)), "[1, ?]");
  EXPECT_EQ(Text(InferConcat({}, 0)), kRefused);
  EXPECT_EQ(Text(InferConcat({Shape()}, 0)), kRefused);
  EXPECT_EQ(Text(InferConcat({{2, 3}, {0, 5}}, 0)), kRefused);
  EXPECT_EQ(Text(InferConcat({{2, 3}, {0}}, 0)), kRefused);
  EXPECT_EQ(Text(InferConcat({{2, 3}, {-2, 3}}, 0)), kRefused);
  EXPECT_EQ(Text(InferConcat({{kMax}, {1}}, 0)), kRefused);
  EXPECT_EQ(InferConcat({{1, -1}, {1, 3}, {1, 4}}, 0).status().message(),
            "Concat: input 2 has shape [1, 4], but earlier inputs have [1, 3]; "
            "they may differ only on axis 0");
}

TEST(Inference, Stack) {
  EXPECT_EQ(Text(InferStack({Shape(), Shape()}, 0)), "[2]");
  EXPECT_EQ(Text(InferStack({{0, 3}, {0, 3}}, 1)), "[0, 2, 3]");
  EXPECT_EQ(Text(InferStack({{-1, 3}, {5, -1}}, -1)), "[5, 3, 2]");
  EXPECT_EQ(Text(InferStack({{2, 3}, {3, 2}}, 0)), kRefused);
  EXPECT_EQ(Text(InferStack({{0, 3}, {2, 3}}, 0)), kRefused);
  EXPECT_EQ(Text(InferStack({{2, 3}}, 3)), kRefused);
  EXPECT_EQ(Text(InferStack({{2, 3}}, -4)), kRefused);
  EXPECT_EQ(Text(InferStack({Dims(64, 1)}, 0)), kRefused);
}

TEST(Inference, SplitAndUnstack) {
  EXPECT_EQ(Text(InferSplit({2, 7}, {3, 0, 4}, 1)), "[2, 3] [2, 0] [2, 4]");
  EXPECT_EQ(Text(InferSplit({-1, 7}, {3, -1}, -1)), "[?, 3] [?, 4]");
  EXPECT_EQ(Text(InferSplit({-1}, {3, -1}, 0)), "[3] [?]");
  EXPECT_EQ(Text(InferSplit({7}, {-1, 3, -1}, 0)), "[?] [3] [?]");
  for (const Dims& sizes :
       {Dims{}, Dims{3, 3}, Dims{8, -1}, Dims{9, -2}, Dims{kMax, kMax, 9}}) {
    EXPECT_EQ(Text(InferSplit({7}, sizes, 0)), kRefused) << Text(sizes);
  }
  EXPECT_EQ(Text(InferUnstack({2, -1, 3}, -1)), "[2, ?]");
  EXPECT_EQ(Text(InferUnstack({}, 0)), kRefused);
}

TEST(Inference, EqualSizes) {
  EXPECT_EQ(Text(EqualSizes(6, 3)), "2 2 2");
  EXPECT_EQ(Text(EqualSizes(-1, 2)), "-1 -1");
  EXPECT_EQ(Text(EqualSizes(7, 3)), kRefused);
  EXPECT_EQ(Text(EqualSizes(7, 3, Uneven::kLargerFirst)), "3 2 2");
  EXPECT_EQ(Text(EqualSizes(7, 3, Uneven::kSmallerLast)), "3 3 1");
  EXPECT_EQ(Text(EqualSizes(5, 4, Uneven::kSmallerLast)), "2 2 1 0");
  EXPECT_EQ(Text(EqualSizes(7, 0)), kRefused);
  EXPECT_EQ(Text(EqualSizes(0, kMaxOperands + 1)), kRefused);
}

TEST(Inference, GatherPadRollAndTile) {
  EXPECT_EQ(Text(InferGather({2, 9, 4}, {5, -1}, 1)), "[2, 5, ?, 4]");
  EXPECT_EQ(Text(InferGather({2, -1}, {}, -1)), "[2]");
  EXPECT_EQ(Text(InferGather({}, {1}, 0)), kRefused);
  EXPECT_EQ(Text(InferGather({2, 2}, Dims(64, 1), 0)), kRefused);

  EXPECT_EQ(Text(InferPad({0, -1}, {{1, 2}, {3, 4}}, PadMode::kConstant)),
            "[3, ?]");
  EXPECT_EQ(Text(InferPad({0, 2}, {{0, 0}, {3, 4}}, PadMode::kEdge)), "[0, 9]");
  EXPECT_EQ(Text(InferPad({0}, {{1, 0}}, PadMode::kEdge)), kRefused);
  EXPECT_EQ(Text(InferPad({2}, {{-1, 0}}, PadMode::kConstant)), kRefused);
  EXPECT_EQ(Text(InferPad({2}, {{1, kMax}}, PadMode::kConstant)), kRefused);
  EXPECT_EQ(Text(InferPad({2}, {}, PadMode::kConstant)), kRefused);

  EXPECT_EQ(Text(InferRoll({2, -1}, {1, 5}, {1, -1})), "[2, ?]");
  EXPECT_EQ(Text(InferRoll({2}, {1}, {})), kRefused);
  EXPECT_EQ(Text(InferRoll({2}, {1}, {1})), kRefused);

  EXPECT_EQ(Text(InferTile({2, 3}, {2})), "[2, 6]");
  EXPECT_EQ(Text(InferTile({-1, -1, 3}, {4, 2, 0, -1})), "[4, ?, 0, ?]");
  EXPECT_EQ(Text(InferTile({2}, {-2})), kRefused);
  EXPECT_EQ(Text(InferTile({k2To32}, {k2To32})), kRefused);
}

TEST(Inference, Views) {
  EXPECT_EQ(Text(InferSelect({-1, 3}, 0, 99)), "[3]");
  EXPECT_EQ(Text(InferSqueeze({-1, 3}, 0)), "[3]");
  EXPECT_EQ(Text(InferUnsqueeze(Dims(64, 1), 0)), kRefused);
  EXPECT_EQ(Text(InferBroadcastTo({3, 1}, {2, -1, -1})), "[2, 3, ?]");
  EXPECT_EQ(Text(InferDiagonal({4, -1, 3}, 1, 0, 2)), "[?, 2]");
  EXPECT_EQ(Text(InferWindows({-1, 3}, 0, 4, 2)), "[?, 3, 4]");
  EXPECT_EQ(Text(InferReinterpret({-1, 8}, DType::kU8, DType::kF32)), "[?, 2]");
  EXPECT_EQ(Text(InferReinterpret({kMax}, DType::kF32, DType::kU8)), kRefused);
}

TEST(Inference, AsStrided) {
  EXPECT_EQ(Text(InferAsStrided(6, {3}, {2}, 1)), "[3]");
  EXPECT_EQ(Text(InferAsStrided(6, {3}, {3}, 0)), kRefused);
  EXPECT_EQ(Text(InferAsStrided(kUnknown, {3}, {3}, 0)), "[3]");
  EXPECT_EQ(Text(InferAsStrided(kUnknown, {2}, {-1}, 0)), kRefused);
  EXPECT_EQ(Text(InferAsStrided(6, {-1, 9}, {9, 1}, 0)), "[?, 9]");
  EXPECT_EQ(Text(InferAsStrided(6, {-1, 9}, {1}, 0)), kRefused);
}

}  // namespace
}  // namespace restride::test
