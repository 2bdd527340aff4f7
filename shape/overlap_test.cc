#include "restride/shape/overlap.h"

#include <algorithm>
#include <deque>
#include <vector>

#include "gtest/gtest.h"
#include "restride/shape/test_helpers.h"
#include "restride/testing/layouts.h"

namespace restride::test {
namespace {

// Layouts placed in one buffer.
class Scene {
 public:
  void Add(const Layout& layout, bool written, int width = 4,
           uint64_t base = 0) {
    const Layout& kept = layouts_.emplace_back(layout);
    regions_.push_back({base + kept.span_begin() * width,
                        base + kept.span_end() * width, &kept,
                        static_cast<uint32_t>(regions_.size()),
                        static_cast<uint8_t>(width), written});
  }

  Conflict Find() const {
    std::vector<Region> copy = regions_;
    return FindConflict(absl::MakeSpan(copy));
  }

  // Lists the bytes of both.
  bool Collide(size_t written, size_t other) const {
    if (written == other || !regions_[written].written) return false;
    const std::vector<uint64_t> a = SortedBytes(regions_[written]);
    const std::vector<uint64_t> b = SortedBytes(regions_[other]);
    return std::any_of(b.begin(), b.end(), [&](uint64_t byte) {
      return std::binary_search(a.begin(), a.end(), byte);
    });
  }

  // Returns whether they overlap.
  bool ExpectAgreesWithBruteForce() const {
    const Conflict conflict = Find();
    if (conflict.overlap != Overlap::kNo) {
      EXPECT_EQ(conflict.overlap, Overlap::kYes);
      EXPECT_TRUE(Collide(conflict.written, conflict.other));
      return true;
    }
    for (size_t i = 0; i < regions_.size(); ++i) {
      for (size_t j = 0; j < regions_.size(); ++j) EXPECT_FALSE(Collide(i, j));
    }
    return false;
  }

 private:
  static std::vector<uint64_t> SortedBytes(const Region& region) {
    std::vector<uint64_t> bytes;
    for (const int64_t position : Positions(*region.layout)) {
      for (int i = 0; i < region.element_bytes; ++i) {
        bytes.push_back(region.begin +
                        (position - region.layout->span_begin()) *
                            region.element_bytes +
                        i);
      }
    }
    std::sort(bytes.begin(), bytes.end());
    return bytes;
  }

  std::deque<Layout> layouts_;
  std::vector<Region> regions_;
};

Layout AnyStrides(Random& random, int max_rank, int64_t max_stride) {
  Dims extents(random.Below(max_rank + 1));
  Dims strides;
  for (int64_t& extent : extents) {
    extent = random.Uniform(1, 4);
    strides.push_back(random.Uniform(-max_stride, max_stride));
  }
  return *Layout::Covering(extents, strides);
}

Layout Sliced(Layout layout, const std::vector<Range>& ranges) {
  int axis = 0;
  for (const Range& range : ranges)
    EXPECT_TRUE(layout.Slice(axis++, range).ok());
  return layout;
}

TEST(Overlap, SelfAgreesWithBruteForce) {
  Random random(1);
  int overlapping = 0;
  for (int i = 0; i < 5000; ++i) {
    const Layout layout = AnyStrides(random, 5, 30);
    std::vector<int64_t> positions = Positions(layout);
    std::sort(positions.begin(), positions.end());
    const bool repeats = std::adjacent_find(positions.begin(),
                                            positions.end()) != positions.end();
    ASSERT_EQ(SelfOverlap(layout), repeats ? Overlap::kYes : Overlap::kNo)
        << Text(layout);
    overlapping += repeats;
  }
  EXPECT_NEAR(overlapping, 2500, 2000);
}

// Widths differ and bases are odd, so elements can overlap in part.
TEST(Overlap, AnyLayoutsAgreeWithBruteForce) {
  Random random(2);
  int overlapping = 0;
  for (int i = 0; i < 5000 && !HasFailure(); ++i) {
    Scene scene;
    for (int count = random.Pick({2, 2, 3, 5}); count > 0; --count) {
      scene.Add(AnyStrides(random, 3, 24), random.Percent(70),
                random.Pick({1, 1, 2, 4}), random.Below(60));
    }
    overlapping += scene.ExpectAgreesWithBruteForce();
  }
  EXPECT_NEAR(overlapping, 2500, 2000);
}

// These are the scenes that get folded.
TEST(Overlap, SlicesOfOneArrayAgreeWithBruteForce) {
  Random random(3);
  int overlapping = 0;
  for (int i = 0; i < 3000 && !HasFailure(); ++i) {
    const Shape shape = {random.Uniform(1, 5), random.Uniform(2, 8),
                         random.Uniform(2, 9)};
    const Layout array = DrawLayout(random, shape, Access::kWrite);
    Scene scene;
    for (int64_t count = random.Uniform(2, 6); count > 0; --count) {
      std::vector<Range> ranges;
      for (const int64_t extent : shape) {
        const int64_t start = random.Below(extent);
        ranges.push_back(
            {start, random.Uniform(start + 1, extent), random.Uniform(1, 3)});
      }
      scene.Add(Sliced(array, ranges), random.Percent(80), /*width=*/2);
    }
    overlapping += scene.ExpectAgreesWithBruteForce();
  }
  EXPECT_NEAR(overlapping, 1500, 1200);
}

TEST(Overlap, DecidesPartsOfAHugeArray) {
  const Layout array = *Layout::RowMajor({1000003, 100003, 12});
  const auto between = [&](const std::vector<Range>& a,
                           const std::vector<Range>& b) {
    Scene scene;
    scene.Add(Sliced(array, a), /*written=*/true);
    scene.Add(Sliced(array, b), /*written=*/false);
    return scene.Find().overlap;
  };
  EXPECT_EQ(between({{}, {0, 500}}, {{}, {500}}), Overlap::kNo);
  EXPECT_EQ(between({{}, {0, 501}}, {{}, {500}}), Overlap::kYes);
  EXPECT_EQ(between({{}, {0, {}, 2}}, {{}, {1, {}, 2}}), Overlap::kNo);
  EXPECT_EQ(between({{}, {2, {}, 2}}, {{}, {0, -2, 2}}), Overlap::kYes);
  EXPECT_EQ(between({{0, {}, 4}}, {{1, {}, 6}}), Overlap::kNo);
  EXPECT_EQ(between({{}, {0, {}, 4}}, {{}, {1, {}, 6}}), Overlap::kNo);
  EXPECT_EQ(between({{0, {}, 2}, {0, 9}}, {{0, {}, 3}, {9}}), Overlap::kNo);
  EXPECT_EQ(between({{}, {0, {}, 7}, {0, 5}}, {{}, {{}, {}, -5}, {5}}),
            Overlap::kNo);
}

// A search of every pair would run out of work, and answer kUndecided.
TEST(Overlap, SeparatesThousandsOfBlocksOfOneArray) {
  const Layout array = *Layout::RowMajor({6, 300, 600});
  for (const int64_t rows : {300, 10}) {
    Scene scene;
    for (int64_t row = 0; row < 300; row += rows) {
      for (int64_t column = 599; column >= 0; --column) {
        for (const int64_t phase : {0, 1}) {
          scene.Add(
              Sliced(array,
                     {{}, {row + phase, row + rows, 2}, {column, column + 1}}),
              column % 3 > 0);
        }
      }
    }
    EXPECT_EQ(scene.Find().overlap, Overlap::kNo);
    scene.Add(Sliced(array, {{5}, {177, 178}, {400, 401}}), /*written=*/false);
    EXPECT_TRUE(scene.ExpectAgreesWithBruteForce());
  }
}

// Each takes every other element, and interleaves with both its neighbours.
TEST(Overlap, SeparatesThousandsOfStaggeredSteps) {
  const Layout array = *Layout::RowMajor({50000});
  Scene scene;
  for (int64_t start = 0; start + 18 <= 50000; start += 9)
    scene.Add(Sliced(array, {{start, start + 18, 2}}), /*written=*/true);
  EXPECT_EQ(scene.Find().overlap, Overlap::kNo);
  scene.Add(Sliced(array, {{30001, 30006, 2}}), /*written=*/false);
  EXPECT_EQ(scene.Find().overlap, Overlap::kYes);
}

// Subset sum in disguise. The steps are even and distinct in every sum, but do
// not nest.
TEST(Overlap, GivesUpOnAHardQuestion) {
  Dims strides;
  for (int axis = 0; axis < 40; ++axis)
    strides.push_back((int64_t{1} << 50) + (int64_t{2} << axis));
  EXPECT_EQ(SelfOverlap(*Layout::Covering(Dims(40, 2), strides)),
            Overlap::kUndecided);
}

}  // namespace
}  // namespace restride::test
