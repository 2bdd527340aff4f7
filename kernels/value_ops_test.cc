// What the arithmetic, cast and indexing ops refuse, and how they say so. The
// differential suite has what they compute.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "gtest/gtest.h"
#include "restride/cpu/reference/backend.h"
#include "restride/kernels/arithmetic.h"
#include "restride/kernels/copy.h"
#include "restride/kernels/indexing.h"
#include "restride/kernels/join.h"

namespace restride {
namespace {

class BackendThatSorts : public ReferenceBackend {
 public:
  absl::StatusOr<size_t> ScatterScratchBytes(int64_t indices) const override {
    return 8 * indices;
  }
};

class ValueOpsTest : public ::testing::Test {
 protected:
  // Each call gives new memory, of which every 4 bytes are the i32 1.
  View New(DType dtype, const Shape& shape, Device device = {}) {
    const int64_t bytes = *shape.NumElements() * SizeOf(dtype);
    int32_t* first = &memory_.at(used_);
    used_ += bytes / 4 + 1;
    return {first, bytes, dtype, Layout::RowMajor(shape), device};
  }
  View Floats(const Shape& shape) { return New(DType::kF32, shape); }
  View Ints(const Shape& shape) { return New(DType::kI32, shape); }

  void ExpectRefused(const absl::Status& status, std::string_view message) {
    EXPECT_TRUE(!status.ok() && absl::StartsWith(status.message(), message))
        << status << "\nshould start: " << message;
    EXPECT_EQ(memory_, std::vector<int32_t>(memory_.size(), 1));
  }

  const BackendThatSorts on_;

 private:
  std::vector<int32_t> memory_ = std::vector<int32_t>(1024, 1);
  size_t used_ = 0;
};

TEST_F(ValueOpsTest, ArithmeticRefusesDTypes) {
  ExpectRefused(Add(on_, Floats({2}), Ints({2}), Floats({2})),
                "Add: input 1 is i32, but input 0 is f32");
  ExpectRefused(Mul(on_, Ints({2}), Ints({2}), Floats({2})),
                "Mul: the output is f32, but the result is i32");
  ExpectRefused(Less(on_, Ints({2}), Ints({2}), Ints({2})),
                "Less: the output is i32, but the result is bool");
  ExpectRefused(Div(on_, Ints({2}), Ints({2}), Ints({2})),
                "Div: the inputs are i32, which it does not take; DivTrunc");
  for (const DType dtype : {DType::kBool, DType::kC64, DType::kF8E5M2}) {
    const View x = New(dtype, {2});
    ExpectRefused(Maximum(on_, x, x, x), "Maximum: the inputs are");
  }
  const View x = Ints({2});
  ExpectRefused(Binary(on_, static_cast<BinaryOp>(kNumBinaryOps), x, x, x),
                "Binary:");
}

TEST_F(ValueOpsTest, ArithmeticRefusesShapesAndDevices) {
  ExpectRefused(Sub(on_, Ints({3}), Ints({0}), Ints({0})),
                "Sub: shapes [3] and [0] do not broadcast together");
  ExpectRefused(
      Sub(on_, Ints({2, 1}), Ints({3}), Ints({3})),
      "Sub: the output has shape [3], but inputs of shapes [2, 1] and "
      "[3] give [2, 3]");
  ExpectRefused(Add(on_, Ints({2}),
                    New(DType::kI32, {2}, {DeviceKind::kCuda, 0}), Ints({2})),
                "Add: input 1 is on cuda:0");
}

TEST_F(ValueOpsTest, ArithmeticRefusesOverlapUnlessIdentical) {
  const View a = Ints({3, 3});
  const View x = Ints({8});
  ExpectRefused(Add(on_, a, a.Permute({1, 0}), a), "Add: the output");
  ExpectRefused(Add(on_, a.Select(0, 0), a, a), "Add: the output");
  ExpectRefused(Add(on_, x, x, Ints({1}).BroadcastTo({8})), "Add: the output");
  // The bools start where the operands do, but are narrower.
  ExpectRefused(Equal(on_, x, x, x.Reinterpret(DType::kBool).Slice(0, {0, 8})),
                "Equal: the output");
  const View even = x.Slice(0, {0, 8, 2});
  EXPECT_EQ(Add(on_, even, x.Slice(0, {1, 8, 2}), even), absl::OkStatus());
}

TEST_F(ValueOpsTest, PlaceAtAxisBroadcastsAsPaddle) {
  const std::vector<int32_t> bias = {10, 20, 30};
  std::vector<int32_t> sums(12, 1);
  const View x = ViewOf(sums).Reshape({2, 3, 2});
  ASSERT_EQ(Add(on_, x, PlaceAtAxis(ViewOf(bias), x.shape(), 1), x),
            absl::OkStatus());
  EXPECT_EQ(sums, (std::vector<int32_t>{11, 11, 21, 21, 31, 31, 11, 11, 21, 21,
                                        31, 31}));
  EXPECT_EQ(PlaceAtAxis(Ints({3, 1}), {2, 3}, 1).shape(), (Shape{1, 3}));

  const View a = Ints({2, 3, 4});
  ExpectRefused(Add(on_, a, PlaceAtAxis(Ints({1, 5}), a.shape(), 1), a),
                "Add: input 1: PlaceAtAxis: shape [1, 5] does not broadcast at "
                "axis 1 of shape [2, 3, 4]");
}

TEST_F(ValueOpsTest, NothingConvertsUnasked) {
  ExpectRefused(Copy(on_, Ints({2}), Floats({2})), "Copy: the input is i32");
  ExpectRefused(Concat(on_, {Floats({1}), Ints({1})}, 0, Floats({2})),
                "Concat: input 1 is i32, but the output is f32");
  ExpectRefused(CopyMany(on_, {Ints({2})}, {Floats({2})}),
                "CopyMany: input 0 is i32");
}

TEST_F(ValueOpsTest, CastRefusesComplexAndOverlap) {
  ExpectRefused(Cast(on_, New(DType::kC64, {2}), Floats({2})),
                "Cast: the input is c64 and the output is f32, but only real");
  ExpectRefused(
      Stack(on_, {Floats({2})}, 0, New(DType::kC64, {1, 2}), Converting{}),
      "Stack: input 0 is f32 and the output is c64");
  const View x = Ints({4});
  ExpectRefused(Cast(on_, x, x.Reinterpret(DType::kF16).Slice(0, {0, 4})),
                "Cast: the output");
}

TEST_F(ValueOpsTest, GatherRefuses) {
  const View table = Ints({3, 2});
  const View indices = Ints({4});
  const View out = Ints({4, 2});
  ExpectRefused(Gather(on_, table, Floats({4}), 0, out),
                "Gather: the index tensor is f32, but must be i32 or i64");
  ExpectRefused(Gather(on_, table, indices, 2, out),
                "Gather: axis 2 is out of range for rank 2");
  ExpectRefused(Gather(on_, table, indices, 1, out),
                "Gather: the output has shape [4, 2], but");
  ExpectRefused(Gather(on_, table, indices, 0, Floats({4, 2})),
                "Gather: the table is i32, but the output is f32");
  ExpectRefused(Gather(on_, table, out.Select(1, 0), 0, out),
                "Gather: the output");
  ExpectRefused(Gather(on_, table, Ints({3}), 0, table), "Gather: the output");
  ExpectRefused(Gather(on_, table, indices, 0, out, {{BadIndex::kFill}, 1.0F}),
                "Gather: ");
  ExpectRefused(
      Gather(on_, Ints({0, 2}), indices, 0, out, {{BadIndex::kClamp}}),
      "Gather: cannot clamp indices to axis 0");
}

TEST_F(ValueOpsTest, ScatterRefuses) {
  const View table = Ints({3, 2});
  const View indices = Ints({4});
  const View values = Ints({4, 2});
  const ScatterOptions distinct = {{}, /*distinct=*/true};
  ExpectRefused(Scatter(on_, Ints({3, 2}), indices, 0, table, distinct),
                "Scatter: the value tensor has shape [3, 2], which does not "
                "broadcast to [4, 2]");
  ExpectRefused(Scatter(on_, table.Select(0, 0), indices, 0, table, distinct),
                "Scatter: the table");
  ExpectRefused(Scatter(on_, Ints({2}), table.Select(1, 0), 0, table, distinct),
                "Scatter: the table");
  ExpectRefused(
      Scatter(on_, values, indices, 0, table, {{BadIndex::kFill}, true}),
      "Scatter: only Gather can fill");
  ExpectRefused(ScatterAdd(on_, New(DType::kBool, {4}), indices, 0,
                           New(DType::kBool, {3}), distinct),
                "ScatterAdd: the table is bool, which it does not take");
  ExpectRefused(ScatterScratchBytes(on_, -1).status(), "ScatterScratchBytes: ");
}

TEST_F(ValueOpsTest, ScatterNeedsScratchIfIndicesMayRepeat) {
  const View table = Ints({8, 2});
  const View indices = Ints({4});
  const View values = Ints({4, 2});
  const auto with = [&](const View& scratch) {
    return ScatterAdd(on_, values, indices, 0, table, {{}, false, scratch});
  };
  constexpr std::string_view kTooLittle =
      "ScatterAdd: 4 indices that may repeat need 32 contiguous bytes";
  ExpectRefused(with(View()), kTooLittle);
  ExpectRefused(with(New(DType::kU8, {31})), kTooLittle);
  ExpectRefused(with(Ints({8}).Flip(0)), kTooLittle);
  ExpectRefused(with(New(DType::kU8, {32}, {DeviceKind::kHip, 0})),
                "ScatterAdd: the scratch is on hip:0");
  ExpectRefused(with(table), "ScatterAdd: the scratch");
  ExpectRefused(with(values), "ScatterAdd: the scratch");

  EXPECT_EQ(with(Ints({8})), absl::OkStatus());
  EXPECT_EQ(ScatterScratchBytes(on_, 1).value_or(1), 0);
  EXPECT_EQ(Scatter(on_, Ints({2}), Ints({}), 0, table), absl::OkStatus());
}

}  // namespace
}  // namespace restride
