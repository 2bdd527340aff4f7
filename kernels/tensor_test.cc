// Ownership and limits. The differential suite tests tensors on each back end.

#include "restride/kernels/tensor.h"

#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

#include "absl/strings/match.h"
#include "gtest/gtest.h"
#include "restride/cpu/reference/backend.h"
#include "restride/kernels/allocating.h"
#include "restride/shape/infer_join.h"
#include "restride/shape/test_helpers.h"

namespace restride::test {
namespace {

TEST(Tensor, ViewsKeepTheCallersAllocationAlive) {
  const ReferenceBackend on;
  std::weak_ptr<void> memory;
  size_t asked = 0;
  const Allocator allocator = [&](size_t bytes) {
    std::shared_ptr<void> block(std::malloc(asked = bytes), std::free);
    memory = block;
    return block;
  };
  Tensor column = Fill({on, allocator}, 1.5, DType::kF64, {3, 2})->Select(1, 1);
  EXPECT_EQ(asked, 48);
  ASSERT_FALSE(memory.expired());
  EXPECT_EQ(*reinterpret_cast<const double*>(column.data()), 1.5);
  EXPECT_EQ(column.version(), 1);
  column = Tensor();
  EXPECT_TRUE(memory.expired());
}

TEST(Tensor, AdoptsMemory) {
  auto values = std::make_shared<std::vector<int16_t>>(3);
  const Tensor tensor = Tensor::Adopt(ViewOf(*values), values);
  EXPECT_EQ(values.use_count(), 2);
  EXPECT_EQ(tensor.version(), 0);
  EXPECT_EQ(Fill(ReferenceBackend(), int16_t{4}, tensor.Slice(0, {1})),
            absl::OkStatus());
  EXPECT_EQ(*values, (std::vector<int16_t>{0, 4, 4}));
  EXPECT_EQ(tensor.version(), 1);
}

TEST(Tensor, AFailedAllocationIsAStatus) {
  const ReferenceBackend on;
  const Allocator full = [](size_t) {
    return absl::ResourceExhaustedError("full");
  };
  const Allocator null = [](size_t) { return std::shared_ptr<void>(); };
  EXPECT_TRUE(absl::IsResourceExhausted(
      Fill({on, full}, {}, DType::kU8, {1}).status()));
  EXPECT_FALSE(Tensor::Allocate({on, null}, DType::kU8, {1}).ok());
  EXPECT_TRUE(Tensor::Allocate({on, full}, DType::kU8, {0}).ok());
  EXPECT_FALSE(Tensor::Allocate(on, DType::kF64, {kMax}).ok());
  EXPECT_FALSE(Tensor::Allocate(on, DType::kU8, {k2To32, k2To32}).ok());
}

TEST(Tensor, AnInputsOwnErrorComesFirst) {
  const ReferenceBackend on;
  const Tensor x = *Tensor::Allocate(on, DType::kU8, {2, 2});
  EXPECT_EQ(Concat(on, {x, x.Flip(5)}, 1).status().message(),
            "Concat: input 1: Flip: axis 5 is out of range for rank 2");
}

TEST(Tensor, TooManyOperandsAreRefusedBeforeAllocating) {
  const ReferenceBackend on;
  const Tensor wide = Tensor::Allocate(on, DType::kU8, {})->BroadcastTo({kMax});
  EXPECT_TRUE(absl::StrContains(Unstack(on, wide, 0).status().message(),
                                "past the limit"));
}

TEST(Scalar, ConvertsOnlyWhenAsked) {
  const auto bits = [](const Scalar& scalar) {
    uint64_t word = 0;
    std::memcpy(&word, scalar.bits().bytes, sizeof(word));
    return word;
  };
  EXPECT_EQ(bits(Scalar::Converted(1.5, DType::kBF16)), 0x3FC0);
  EXPECT_EQ(bits(Scalar::Converted(-300, DType::kI8)), 0x80);
  EXPECT_EQ(bits(Scalar::Converted(1, DType::kC64)),
            bits(std::complex<float>(1, 0)));
  EXPECT_TRUE(
      Scalar::Converted(1, DType::kF16).CheckIs("Fill", DType::kF16).ok());
  EXPECT_TRUE(Scalar(true).CheckIs("Fill", DType::kBool).ok());
  EXPECT_TRUE(Scalar().CheckIs("Fill", DType::kC128).ok());
  EXPECT_FALSE(Scalar(1).CheckIs("Fill", DType::kU32).ok());
}

}  // namespace
}  // namespace restride::test
