#include "restride/kernels/plan/plan.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "restride/kernels/plan/join.h"
#include "restride/kernels/plan/nest.h"
#include "restride/kernels/view.h"

namespace restride::plan {
namespace {

class PlanTest : public ::testing::Test {
 protected:
  // A view of f32 in buffer `buffer`.
  View At(int buffer, absl::Span<const int64_t> shape,
          absl::Span<const int64_t> strides, int64_t offset = 0) {
    View view(buffers_[buffer], sizeof(buffers_[buffer]), DType::kF32,
              Layout::Strided(shape, strides, offset));
    EXPECT_TRUE(view.status().ok()) << view.status();
    return view;
  }
  const std::byte* Element(int buffer, int index) const {
    return reinterpret_cast<const std::byte*>(&buffers_[buffer][index]);
  }

 private:
  float buffers_[3][256] = {};
};

TEST_F(PlanTest, DropsAxesOfOneWhateverTheirStrides) {
  EXPECT_EQ(ToString(PlanCopy(At(0, {1, 5, 1}, {INT64_MIN, 2, INT64_MAX}),
                              At(1, {1, 5, 1}, {7, 1, 9}))),
            "5 (4 <- 8)");
  EXPECT_EQ(ToString(PlanCopy(At(0, {1}, {3}), At(1, {1}, {1}))),
            "one element");
}

TEST_F(PlanTest, FlipsAndSortsByTheDestination) {
  const Nest<1> nest =
      PlanCopy(At(0, {2, 3}, {3, 1}), At(1, {2, 3}, {1, -2}, 4));
  EXPECT_EQ(ToString(nest), "3 (8 <- -4) x 2 (4 <- 12)");
  EXPECT_EQ(nest.to, Element(1, 0));
  EXPECT_EQ(nest.from[0], Element(0, 2));
}

TEST_F(PlanTest, MergesOnlyWhatContinuesInEveryOperand) {
  const View out = At(2, {2, 3, 4}, {12, 4, 1});
  const View dense = At(0, {2, 3, 4}, {12, 4, 1});
  EXPECT_EQ(ToString(PlanBinary(dense, At(1, {4}, {1}), out)),
            "6 (16 <- 16, 0) x 4 (4 <- 4, 4)");
  EXPECT_EQ(ToString(PlanBinary(dense, At(1, {2, 1, 1}, {1, 1, 1}), out)),
            "2 (48 <- 48, 4) x 12 (4 <- 4, 0)");
  EXPECT_EQ(ToString(PlanCopy(At(0, {2, 3, 4}, {-12, -4, -1}, 23), out)),
            "24 (4 <- -4)");
}

TEST_F(PlanTest, FoldsARunThatBothSidesShare) {
  Nest<1> rows = PlanCopy(At(0, {3, 5}, {8, 1}), At(1, {3, 5}, {5, 1}));
  EXPECT_EQ(FoldRun(rows, 4), 20);
  EXPECT_EQ(ToString(rows), "3 (20 <- 32)");
  Nest<1> steps = PlanCopy(At(0, {5}, {2}), At(1, {5}, {1}));
  EXPECT_EQ(FoldRun(steps, 4), 4);
  EXPECT_EQ(steps.rank, 1);
}

TEST_F(PlanTest, KeepsIndexPositionsInTheirOrder) {
  const IndexPlan plan =
      PlanScatter(At(0, {2, 3, 4}, {4, -8, 1}, 16), At(1, {2, 3}, {3, 1}),
                  /*axis=*/0, At(2, {9, 4}, {1, 9}));
  EXPECT_EQ(ToString(plan.positions), "2 (16 <- 12) x 3 (-32 <- 4)");
  EXPECT_EQ(ToString(plan.slice), "4 (36 <- 4)");
  EXPECT_EQ(plan.extent, 9);
  EXPECT_EQ(plan.stride, 4);
}

TEST_F(PlanTest, JoinMergesTheInnerAxesIntoTheJoinedOne) {
  const JoinPlan plan = PlanJoin(
      {At(0, {2, 3, 1, 4}, {12, 4, 99, 1}), At(0, {2, 3, 0, 4}, {1, 1, 1, 1}),
       At(1, {2, 3, 2, 4}, {24, 8, 4, 1})},
      {/*axis=*/2, /*stacked=*/false}, At(2, {2, 3, 3, 4}, {36, 12, 4, 1}));
  ASSERT_EQ(plan.loops.size(), 2);
  EXPECT_EQ(plan.axis, 0);
  ASSERT_EQ(plan.pieces.size(), 2);
  EXPECT_EQ(plan.pieces[1].start, 4);
  EXPECT_FALSE(plan.Alike(0, 1));
  EXPECT_EQ(ToString(plan.PieceNest(0)), "6 (48 <- 16) x 4 (4 <- 4)");
  EXPECT_EQ(ToString(plan.PieceNest(1)), "6 (48 <- 32) x 8 (4 <- 4)");
}

TEST_F(PlanTest, OnePieceCanPreventAMerge) {
  const JoinPlan plan =
      PlanJoin({At(0, {3, 4}, {4, 1}), At(1, {3, 4}, {1, 3})},
               {/*axis=*/0, /*stacked=*/true}, At(2, {2, 3, 4}, {12, 4, 1}));
  EXPECT_EQ(plan.loops.size(), 2);
  EXPECT_EQ(ToString(plan.PieceNest(0)), "12 (4 <- 4)");
  EXPECT_EQ(ToString(plan.PieceNest(1)), "3 (16 <- 4) x 4 (4 <- 12)");
}

TEST_F(PlanTest, SplitOfAReversedWholeListsThePiecesInReverse) {
  const JoinPlan plan =
      PlanSplit(At(0, {5}, {-1}, 4), {/*axis=*/0, /*stacked=*/false},
                {At(1, {2}, {1}), At(2, {3}, {1})});
  EXPECT_EQ(plan.whole, Element(0, 0));
  EXPECT_EQ(plan.pieces[0].data, Element(2, 2));
  const Nest<1> nest = plan.PieceNest(1);
  EXPECT_EQ(ToString(nest), "2 (4 <- -4)");
  EXPECT_EQ(nest.to, Element(1, 0));
  EXPECT_EQ(nest.from[0], Element(0, 4));
}

TEST_F(PlanTest, PiecesSaidToBeAlikeGetTheSamePlan) {
  const std::vector<View> pieces = {At(1, {2, 3}, {1, -4}, 50),
                                    At(2, {2, 3}, {1, -4}, 8),
                                    At(1, {2, 3}, {1, -4}, 20)};
  for (const bool stacked : {false, true}) {
    for (const int64_t sign : {1, -1}) {
      const View whole = stacked ? At(0, {3, 2, 3}, {6 * sign, 3, sign}, 99)
                                 : At(0, {6, 3}, {3 * sign, sign}, 99);
      const JoinPlan each = PlanSplit(whole, {0, stacked}, pieces);
      const JoinPlan once =
          PlanSplit(whole, {0, stacked, /*alike=*/true}, pieces);
      EXPECT_EQ(once.strides, each.strides);
      ASSERT_EQ(once.pieces.size(), pieces.size());
      for (size_t p = 0; p < pieces.size(); ++p) {
        EXPECT_EQ(once.pieces[p].data, each.pieces[p].data);
        EXPECT_EQ(once.pieces[p].start, each.pieces[p].start);
        EXPECT_EQ(once.pieces[p].extent, each.pieces[p].extent);
      }
    }
  }
}

}  // namespace
}  // namespace restride::plan
