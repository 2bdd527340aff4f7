#include "restride/kernels/view.h"

#include <array>
#include <cstring>
#include <numeric>
#include <vector>

#include "absl/strings/match.h"
#include "gtest/gtest.h"
#include "restride/shape/test_helpers.h"

namespace restride::test {
namespace {

class ViewTest : public ::testing::Test {
 protected:
  ViewTest() { std::iota(values_.begin(), values_.end(), 0); }

  // The first `count` of 0, 1, 2, ... as i32, with no more storage than that.
  View Iota(size_t count) {
    return ViewOf(absl::MakeSpan(values_.data(), count));
  }

  // The elements of an i32 view.
  static std::string Read(const ConstView& view) {
    if (!view.ok()) return kRefused;
    std::vector<int32_t> read;
    for (const int64_t position : Positions(view.layout())) {
      std::memcpy(&read.emplace_back(), view.storage() + 4 * position, 4);
    }
    return Text(read);
  }

 private:
  std::array<int32_t, 24> values_ = {};
};

TEST_F(ViewTest, AsStridedChecksBothEnds) {
  const View six = Iota(6);
  EXPECT_EQ(Read(six.AsStrided({2}, {5})), "0 5");
  EXPECT_EQ(Read(six.AsStrided({2, 2}, {-4, -1}, ElementOffset(5))), "5 4 1 0");
  EXPECT_EQ(six.AsStrided({3}, {3}).status().message(),
            "AsStrided: shape [3], strides [3], offset 0 reaches position 6, "
            "but the storage has 6 elements");
  EXPECT_EQ(Read(six.AsStrided({2}, {-1})), kRefused);
  EXPECT_EQ(Read(six.AsStrided({2, 3}, {1})), kRefused);
  EXPECT_EQ(Read(six.AsStrided({1}, {1}, ElementOffset(-1))), kRefused);
  EXPECT_EQ(Read(six.AsStrided({}, {}, ElementOffset(6))), kRefused);
  EXPECT_EQ(Read(six.AsStrided({-2}, {1})), kRefused);
  EXPECT_EQ(Read(six.AsStrided({kUnknown}, {1})), kRefused);
  EXPECT_EQ(Read(six.AsStrided(Dims(64, 1), Dims(64, 1))), "0");
  EXPECT_EQ(Read(six.AsStrided(Dims(65, 1), Dims(65, 1))), kRefused);
}

TEST_F(ViewTest, ChecksDoNotOverflow) {
  const View five = Iota(5);
  EXPECT_FALSE(five.AsStrided({5}, {int64_t{1} << 62}).ok());
  EXPECT_FALSE(five.AsStrided({k2To32, k2To32}, {0, 0}).ok());
  EXPECT_FALSE(five.AsStrided({2, 2}, {kMin, kMin}).ok());
  EXPECT_FALSE(five.AsStrided({2, 2}, {kMax, -kMax}).ok());
  EXPECT_FALSE(five.AsStrided({}, {}, ElementOffset(kMax)).ok());
  // These have few enough elements, but 2^63 bytes.
  EXPECT_FALSE(five.AsStrided({int64_t{1} << 61}, {0}).ok());
  EXPECT_FALSE(five.Select(0, 0).BroadcastTo({int64_t{1} << 61}).ok());
  // Strides that are never followed.
  EXPECT_EQ(Read(five.AsStrided({1, 2}, {kMin, 1}).Flip(0).Diagonal(1)), "1");
  EXPECT_EQ(Read(five.AsStrided({0, kMax}, {kMin, kMax})
                     .Slice(1, {5, kMax, 1 << 30})
                     .Select(1, 9)),
            "");
  EXPECT_EQ(Read(five.Reshape({1, 5}).Diagonal(kMin)), "");
  EXPECT_EQ(Read(five.Reshape({1, 5}).Diagonal(kMax)), "");
  EXPECT_EQ(Read(five.Slice(0, {{}, {}, 2}).Windows(0, 2, kMax)), "0 2");
}

TEST_F(ViewTest, EmptyStorageTakesOnlyEmptyShapes) {
  const ConstView nothing(nullptr, 0, DType::kI32, Layout::RowMajor({0}));
  EXPECT_TRUE(nothing.AsStrided({3, 0}, {7, 7}).ok());
  EXPECT_FALSE(nothing.AsStrided({}, {}).ok());
  EXPECT_FALSE(nothing.AsStrided({1}, {0}).ok());
}

TEST_F(ViewTest, BadStorageIsRefused) {
  const auto scalar = Layout::RowMajor({});
  const std::byte* memory = Iota(1).data();
  EXPECT_TRUE(ConstView(memory, 4, DType::kI32, scalar).ok());
  EXPECT_FALSE(ConstView(memory, 3, DType::kI32, scalar).ok());
  EXPECT_FALSE(ConstView(memory, -4, DType::kI32, scalar).ok());
  EXPECT_FALSE(ConstView(nullptr, 4, DType::kI32, scalar).ok());
  EXPECT_FALSE(ConstView(memory, 4, static_cast<DType>(99), scalar).ok());
}

TEST_F(ViewTest, TheOffsetHasAUnit) {
  const View tail = Iota(10).Slice(0, {4});
  EXPECT_EQ(Read(tail.AsStrided({2}, {1})), "4 5");
  EXPECT_EQ(Read(tail.AsStrided({2}, {1}, ElementOffset(8))), "8 9");
  EXPECT_EQ(Read(tail.AsStrided({2}, {1}, ByteOffset(8))), "2 3");
  EXPECT_EQ(Read(tail.AsStrided({2}, {1}, ByteOffset(2))), kRefused);
}

TEST_F(ViewTest, ContiguityIgnoresExtentsOfOne) {
  EXPECT_TRUE(Iota(4).AsStrided({1, 4}, {999, 1}).is_contiguous());
  EXPECT_FALSE(Iota(4).Flip(0).is_contiguous());
  EXPECT_FALSE(Iota(4).Reshape({2, 2}).Permute({1, 0}).is_contiguous());
}

TEST_F(ViewTest, ReshapeSaysWhenACopyIsNeeded) {
  const View columns = Iota(12).Reshape({3, 4}).Slice(1, {0, 2});
  EXPECT_TRUE(absl::StrContains(columns.Reshape({6}).status().message(),
                                "a copy is needed"));
  EXPECT_EQ(Read(Iota(12).Reshape({3, 4}).Slice(1, {0, 4, 2}).Reshape({2, 3})),
            "0 2 4 6 8 10");
}

TEST_F(ViewTest, AChainKeepsItsFirstError) {
  const View failed = Iota(4).Select(0, 4);
  EXPECT_TRUE(absl::IsOutOfRange(failed.status()));
  EXPECT_EQ(failed.Flip(9).Reshape({7}).AsStrided({0}, {1}).status(),
            failed.status());
  EXPECT_EQ(failed.data(), nullptr);
  EXPECT_EQ(failed.num_elements(), 0);
}

TEST_F(ViewTest, Reinterpret) {
  const View rows =
      Iota(24).Reshape({4, 6}).Slice(0, {{}, {}, -3}).Slice(1, {1, 5});
  for (const DType dtype :
       {DType::kU8, DType::kBF16, DType::kF32, DType::kF64}) {
    const View other = rows.Reinterpret(dtype);
    EXPECT_EQ(other.shape(), Shape({2, 16 / SizeOf(dtype)}));
    EXPECT_EQ(other.data(), rows.data());
    EXPECT_EQ(other.span_begin(), rows.span_begin());
    EXPECT_EQ(other.span_end(), rows.span_end());
    EXPECT_EQ(other.storage() + other.storage_bytes(),
              rows.storage() + rows.storage_bytes());
    EXPECT_EQ(Read(other.Reinterpret(DType::kI32)), "19 20 21 22 1 2 3 4");
  }
  EXPECT_TRUE(rows.Flip(1).Reinterpret(DType::kF32).ok());
  EXPECT_FALSE(rows.Flip(1).Reinterpret(DType::kU8).ok());
  EXPECT_FALSE(
      rows.Reinterpret(DType::kC128).ok());  // Rows are 72 bytes apart.
  EXPECT_FALSE(Iota(3).Reinterpret(DType::kF64).ok());
  EXPECT_FALSE(Iota(1).Squeeze(0).Reinterpret(DType::kU8).ok());
  EXPECT_EQ(Iota(0).Reshape({0, 4}).Reinterpret(DType::kF64).shape(),
            Shape({0, 2}));
}

}  // namespace
}  // namespace restride::test
