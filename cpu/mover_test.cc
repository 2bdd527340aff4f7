#include "restride/cpu/mover.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <random>
#include <vector>

#include "absl/types/span.h"
#include "gtest/gtest.h"
#include "hwy/highway.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/mover_cache.h"
#include "restride/cpu/shuffle_kernel.h"

namespace restride::cpu {
namespace {

using Kernel = Mover::Kernel;

// The bytes of a copy. The source ends where its allocation does, at both ends.
struct Copy {
  Copy(int64_t width, const Loops& loops) {
    int64_t to_bytes = width;
    int64_t above = width;
    for (const Loop& loop : loops) {
      to_bytes += loop.to * (loop.extent - 1);
      (loop.from[0] < 0 ? below : above) +=
          std::abs(loop.from[0]) * (loop.extent - 1);
    }
    source.resize(below + above);
    for (size_t i = 0; i < source.size(); ++i)
      source[i] = static_cast<std::byte>(i * 7 + i / 251);
    expected = before = std::vector(to_bytes, std::byte{0xA5});
    LoopCursor cursor(loops);
    do {
      std::memcpy(&expected[cursor.at().to], &source[below + cursor.at().from],
                  width);
    } while (cursor.Next());
  }

  std::vector<std::byte> source;
  int64_t below = 0;  // Its bytes before the first element.
  std::vector<std::byte> before;
  std::vector<std::byte> expected;
};

// Checks, on each SIMD target, which kernel moves `loops`, if one is given, and
// what it writes.
void ExpectMoved(std::optional<Kernel> kernel, int64_t width,
                 const Loops& loops, Gaps gaps = Gaps::kOurs) {
  const auto [source, below, before, expected] = Copy(width, loops);
  std::vector<Stage> spare(2);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    const Mover mover(loops, width, gaps, /*uses=*/1000, absl::MakeSpan(spare));
    EXPECT_EQ(mover.kernel(), kernel.value_or(mover.kernel()))
        << hwy::TargetName(target);
    std::vector<std::byte> actual = before;
    mover.Run(actual.data(), &source[below]);
    EXPECT_TRUE(actual == expected) << hwy::TargetName(target);
    if (mover.CanStream()) {
      std::byte* const to = spare[0].bytes;
      std::copy(before.begin(), before.end(), to);
      Fetches none;
      mover.Stream(to, &source[below], none);
      EXPECT_TRUE(std::equal(expected.begin(), expected.end(), to))
          << hwy::TargetName(target);
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST(MoverTest, RunsOfEveryLength) {
  for (int64_t run = 1; run < 2300; run += run < 200 ? 1 : 150) {
    SCOPED_TRACE(run);
    ExpectMoved(Kernel::kRuns, run, {{3, run + 70, {-run - 90}}});
  }
}

TEST(MoverTest, TransposesEachWidthAtEachTileSize) {
  for (const int64_t width : {1, 2, 4}) {
    for (const int64_t side_bytes : {16, 32, 60, 64, 200}) {
      SCOPED_TRACE(::testing::Message() << width << " " << side_bytes);
      const int64_t side = side_bytes / width;
      const int64_t pitch = side * width + 100;
      ExpectMoved(Kernel::kTranspose, width,
                  {{side, width, {pitch}}, {side, pitch, {width}}});
    }
  }
}

// Whichever kernel a mover would choose.
void ExpectTransposed(int64_t width, int64_t rows, int64_t columns) {
  SCOPED_TRACE(::testing::Message() << width << " " << rows << " " << columns);
  const Loops loops = {{rows, width, {columns * width + 5}},
                       {columns, rows * width + 3, {-width}},
                       {2, 80000, {-81000}}};
  const auto [source, below, before, expected] = Copy(width, loops);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    std::vector<std::byte> actual = before;
    Fetches none;
    if (const std::optional<Transpose> plan = Transpose::Plan(loops, width))
      plan->Run(actual.data(), &source[below], none);
    EXPECT_TRUE(actual == expected) << hwy::TargetName(target);
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST(MoverTest, TransposesMatricesWithANarrowSide) {
  for (const int64_t width : {1, 2, 4}) {
    for (const int64_t narrow : {2, 3, 4, 7, 8, 15}) {
      if (narrow * width < 4 || narrow * width >= 16) continue;
      for (const int64_t other : {4, 9, 16, 37, 130, 512, 777}) {
        ExpectTransposed(width, narrow, other);
        ExpectTransposed(width, other, narrow);
      }
    }
  }
  ExpectMoved(Kernel::kTranspose, 1, {{8, 1, {601}}, {96, 603, {1}}},
              Gaps::kForeign);
  ExpectMoved(Kernel::kTranspose, 1, {{96, 1, {601}}, {8, 603, {1}}},
              Gaps::kForeign);
}

// No band may end between two parts, which lie at no one pitch.
TEST(MoverTest, TransposesANarrowMatrixOfManyParts) {
  constexpr int64_t kParts = 200;
  const auto [source, below, before, expected] =
      Copy(1, {{2, 1, {8}}, {kParts, 2, {-20}}, {8, 2 * kParts, {1}}});
  Parts parts;
  for (int64_t i = 0; i < kParts; ++i) parts.starts.push_back(-20 * i);
  std::vector<std::byte> actual = before;
  Fetches none;
  std::optional<Transpose> plan = Transpose::Plan(
      {{2, 1, {8}}, {kParts, 2, {kApart}}, {8, 2 * kParts, {1}}}, 1);
  if (plan && plan->Place(parts))
    plan->Run(actual.data(), &source[below], none);
  EXPECT_TRUE(actual == expected);
}

TEST(MoverTest, TransposesSidesThatSpanAxesOrRunBackwards) {
  ExpectMoved(Kernel::kTranspose, 2,
              {{5, 2, {2000}},
               {9, 10, {10000}},
               {7, 90, {-2}},
               {6, 630, {14}},
               {2, 3780, {84}}});
}

TEST(MoverTest, ClosesGapsAndTransposesInTwoSteps) {
  ExpectMoved(Kernel::kTwoSteps, 1, {{64, 1, {1000}}, {96, 64, {2}}});
  ExpectMoved(Kernel::kTwoSteps, 1, {{64, 2, {1000}}, {96, 128, {1}}});
}

TEST(MoverTest, SplatsABroadcastElement) {
  for (const int64_t width : {1, 2, 4, 8, 16}) {
    for (const int64_t row : {16 / width + 1, 32 / width, int64_t{100}}) {
      ExpectMoved(Kernel::kSplat, width,
                  {{row, width, {0}}, {5, row * width + 3, {width}}});
      ExpectMoved(Kernel::kSplat, width,
                  {{row, width, {0}}, {9, row * width, {-width}}});
    }
  }
}

TEST(MoverTest, MovesShortRunsOfRowsThatShareASetOfTheCache) {
  for (const int64_t width : {3, 12, 24, 40}) {
    ExpectMoved(
        width < Mover::kLongRun ? std::nullopt : std::optional(Kernel::kRuns),
        width, {{20, width, {-4096}}, {33, 20 * width, {width}}},
        Gaps::kForeign);
  }
}

TEST(MoverTest, ShufflesShortInnerLoops) {
  ExpectMoved(Kernel::kShuffle, 1,
              {{3, 1, {500}}, {333, 3, {1}}});  // Interleave.
  ExpectMoved(Kernel::kShuffle, 1,
              {{333, 1, {3}}, {3, 333, {1}}});  // Its inverse.
  ExpectMoved(Kernel::kShuffle, 1, {{3, 1, {-1}}, {333, 3, {3}}});  // BGR.
  ExpectMoved(Kernel::kShuffle, 2, {{777, 2, {-2}}});               // Reversal.
  ExpectMoved(Kernel::kShuffle, 1, {{777, 1, {7}}});  // A long step.
  ExpectMoved(Kernel::kShuffle, 1, {{777, 3, {1}}});  // Gaps that are kept.
  ExpectMoved(Kernel::kShuffle, 1,
              {{2, 1, {0}}, {400, 2, {1}}});  // Repetition.
}

TEST(MoverTest, ANarrowShuffleStreamsWholeLines) {
  if ((hwy::SupportedTargets() & HWY_TARGETS & HWY_AVX2) == 0) GTEST_SKIP();
  for (const Loops& loops : {
           Loops{{1024, 1, {-1}}},
           Loops{{2, 1, {700}}, {640, 2, {1}}},
           Loops{{3, 1, {700}}, {640, 3, {1}}},
           Loops{{640, 1, {3}}, {3, 704, {1}}},
       }) {
    ExpectMoved(std::nullopt, 1, loops, Gaps::kForeign);
    Loops ragged = loops;
    --ragged[loops[0].extent > 3 ? 0 : 1].extent;
    ExpectMoved(std::nullopt, 1, ragged, Gaps::kForeign);
    hwy::SetSupportedTargetsForTest(HWY_AVX2);
    EXPECT_TRUE(Mover(loops, 1, Gaps::kForeign, 1000).CanStream());
    EXPECT_FALSE(Mover(ragged, 1, Gaps::kForeign, 1000).CanStream());
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST(MoverTest, AWideShuffleTakesManyWindowsAndSharesThem) {
  if (!BestShuffleKernel().shares) GTEST_SKIP();
  struct Layout {
    int64_t width;
    Loops loops;
  };
  for (const Layout& layout : {
           Layout{1, {{13, 1, {500}}, {333, 13, {1}}}},    // Neighbours share.
           Layout{1, {{333, 1, {-13}}, {13, 333, {-1}}}},  // Siblings do.
           Layout{7, {{40, 7, {300}}, {23, 280, {7}}}},
           Layout{3, {{90, 3, {300}}, {23, 270, {3}}}},  // In two passes.
       }) {
    EXPECT_EQ(Mover(layout.loops, layout.width, Gaps::kForeign, 1000).kernel(),
              Kernel::kShuffle);
    ExpectMoved(std::nullopt, layout.width, layout.loops, Gaps::kForeign);
  }
}

// Short loops in any order, with gaps, reversals and repeats.
TEST(MoverTest, MovesRandomBlocks) {
  std::mt19937 random(1);
  const auto upto = [&](int64_t most) -> int64_t {
    return 1 + random() % most;
  };
  for (int round = 0; round < 600; ++round) {
    SCOPED_TRACE(round);
    const int64_t width = upto(3) == 1 ? upto(20) : int64_t{1} << (upto(3) - 1);
    Loops loops;
    int64_t stride = width;
    for (int64_t room = 6000 / width; room > 1; room /= loops.back().extent) {
      const int64_t extent = std::min(room, 1 + upto(upto(3) == 1 ? 90 : 9));
      if (upto(8) == 1) stride += upto(2 * width);
      const int64_t kind = upto(12);
      loops.push_back({extent,
                       0,
                       {kind == 1  ? 0
                        : kind < 4 ? -stride
                                   : stride}});
      stride *= extent;
    }
    std::shuffle(loops.begin(), loops.end(), random);
    stride = width;
    for (Loop& loop : loops) {
      if (upto(10) == 1) stride += upto(2 * width);
      loop.to = stride;
      stride *= loop.extent;
    }
    ExpectMoved(std::nullopt, width, loops,
                round % 2 == 0 ? Gaps::kOurs : Gaps::kForeign);
  }
}

TEST(MoverCacheTest, ALayoutThatComesBackGetsABetterPlanAndKeepsIt) {
  const Loops reversal = {{200, 1, {-1}}};
  const auto find = [&] { return FindMover(reversal, 1, Gaps::kForeign, 1); };
  EXPECT_EQ(find()->kernel(), Kernel::kRuns);
  for (int64_t i = 0; i < Mover::kManyUses; ++i) find();
  const SharedMover mover = find();
  EXPECT_EQ(mover->kernel(), Kernel::kShuffle);
  EXPECT_EQ(find(), mover);
  EXPECT_NE(FindMover(reversal, 1, Gaps::kOurs, 1), mover);
}

TEST(MoverCacheTest, KeepsFewMoversAndLittleOfTheirTables) {
  for (const int64_t length : {100, 80000}) {
    std::vector<std::weak_ptr<const Mover>> movers;
    movers.reserve(100);
    for (int64_t i = 0; i < 100; ++i) {
      movers.push_back(
          FindMover({{length + i, 1, {-1}}}, 1, Gaps::kForeign, 1000));
    }
    size_t kept = 0;
    size_t bytes = 0;
    for (const auto& mover : movers) {
      if (mover.expired()) continue;
      ++kept;
      bytes += mover.lock()->TableBytes();
    }
    EXPECT_LE(kept, 32);
    EXPECT_LE(bytes, 96 << 10);
  }
}

}  // namespace
}  // namespace restride::cpu
