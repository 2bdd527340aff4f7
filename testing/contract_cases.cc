// The suite's cases for what holds of movement on every back end: views,
// examples worked by hand, refusals that write nothing, and tensors.

#include <cstring>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "restride/cpu/reference/address.h"
#include "restride/kernels/allocating.h"
#include "restride/kernels/transfer.h"
#include "restride/shape/odometer.h"
#include "restride/testing/differential.h"
#include "restride/testing/view_steps.h"

namespace restride::test {
namespace {

using Views = Case::Views;

// An i32 tensor on the device that counts up from `first`.
Tensor Iota(const Backend& on, const Shape& shape, int32_t first = 0) {
  std::vector<int32_t> values(*shape.NumElements());
  std::iota(values.begin(), values.end(), first);
  const absl::StatusOr<Tensor> tensor =
      Upload(on, ViewOf(values).Reshape(shape.dims()));
  EXPECT_EQ(tensor.status(), absl::OkStatus());
  return tensor.value_or(Tensor());
}

// The shape and the i32 elements, or the error.
std::string Show(const Backend& on, const absl::StatusOr<Tensor>& tensor) {
  const absl::StatusOr<Tensor> host =
      tensor.ok() ? Download(on, *tensor) : tensor;
  if (!host.ok()) return std::string(host.status().message());
  const auto* values = reinterpret_cast<const int32_t*>(host->data());
  return absl::StrCat(
      host->shape(), " ",
      absl::StrJoin(values, values + host->num_elements(), " "));
}

TEST_P(DifferentialTest, ChainsOfViews) {
  CheckRandomCases([](Case& c) {
    Random& random = c.random();
    const DType dtype = DrawDType(random);
    const Shape base =
        DrawShape(random, random.LogUniform(1, 600), /*max_rank=*/5);
    IndexMap map = IndexMap::Dense(base);
    std::vector<ViewStep> chain;
    for (int i = 0; i < 5; ++i) {
      const ViewStep step = DrawViewStep(random, map);
      if (!step.result || step.needs_copy) continue;
      map = *step.result;
      chain.push_back(step);
      absl::StrAppend(&c.name, step.name, "; ");
    }
    c.Add(dtype, *Layout::RowMajor(base));
    c.Add(dtype, map.shape, Access::kWrite);
    c.run = [=](const Backend& on, Views v) {
      View view = v[0];
      for (const ViewStep& step : chain) view = step.apply(view);
      return Copy(on, view, v[1]);
    };
    c.oracle = [=](Views v) {
      Odometer at(map.shape);
      for (const int64_t position : map.positions) {
        std::memcpy(reference::Address(v[1], at.index()),
                    v[0].data() + position * SizeOf(dtype), SizeOf(dtype));
        at.Next();
      }
    };
  });
}

TEST_P(DifferentialTest, JoinsWorkedByHand) {
  const Backend& on = backend();
  const Tensor square = Iota(on, {2, 2});
  EXPECT_EQ(Show(on, Concat(on, {Iota(on, {0}), Iota(on, {2}, 1)}, 0)),
            "[2] 1 2");
  EXPECT_EQ(Show(on, Concat(on, {square, square.Permute({1, 0})}, -1)),
            "[2, 4] 0 1 0 2 2 3 1 3");
  EXPECT_EQ(Show(on, Stack(on, {Iota(on, {}, 7), Iota(on, {}, 8)}, 0)),
            "[2] 7 8");
  EXPECT_EQ(Show(on, Stack(on, {square, square.Flip(0)}, 2)),
            "[2, 2, 2] 0 2 1 3 2 0 3 1");
  EXPECT_EQ(Show(on, Stack(on, {Iota(on, {0, 3}), Iota(on, {0, 3})}, 1)),
            "[0, 2, 3] ");

  const auto parts = Split(on, Iota(on, {2, 3}), {1, -1}, 1);
  ASSERT_EQ(parts.status(), absl::OkStatus());
  EXPECT_EQ(Show(on, parts->at(0)), "[2, 1] 0 3");
  EXPECT_EQ(Show(on, parts->at(1)), "[2, 2] 1 2 4 5");
  const auto columns = Unstack(on, square, -1);
  ASSERT_EQ(columns.status(), absl::OkStatus());
  EXPECT_EQ(Show(on, columns->at(1)), "[2] 1 3");
  const auto none = Unstack(on, Iota(on, {0, 3}), 0);
  EXPECT_TRUE(none.ok() && none->empty()) << none.status();
}

TEST_P(DifferentialTest, ArrangementsWorkedByHand) {
  const Backend& on = backend();
  const Tensor x = Iota(on, {3}, 1);
  EXPECT_EQ(Show(on, Fill(on, 5, DType::kI32, {2})), "[2] 5 5");
  EXPECT_EQ(Show(on, Pad(on, x, {{1, 2}})), "[6] 0 1 2 3 0 0");
  EXPECT_EQ(Show(on, Pad(on, x, {{1, 0}}, Scalar(9))), "[4] 9 1 2 3");
  EXPECT_EQ(Show(on, Pad(on, x, {{2, 1}}, PadMode::kEdge)), "[6] 1 1 1 2 3 3");
  EXPECT_EQ(Show(on, Pad(on, x, {{5, 2}}, PadMode::kReflect)),
            "[10] 2 1 2 3 2 1 2 3 2 1");
  EXPECT_EQ(Show(on, Pad(on, x, {{4, 1}}, PadMode::kWrap)),
            "[8] 3 1 2 3 1 2 3 1");
  EXPECT_EQ(Show(on, Roll(on, x, {1}, {0})), "[3] 3 1 2");
  EXPECT_EQ(Show(on, Tile(on, x.Slice(0, {1}), {2, 2})),
            "[2, 4] 2 3 2 3 2 3 2 3");
}

TEST_P(DifferentialTest, MovesWithinOneTensor) {
  const Backend& on = backend();
  const Tensor x = Iota(on, {2, 4});
  EXPECT_EQ(Copy(on, x.Slice(1, {1, {}, 2}), x.Slice(1, {0, {}, 2})),
            absl::OkStatus());
  EXPECT_EQ(Show(on, x), "[2, 4] 1 1 3 3 5 5 7 7");
  // The first pair is in place, as a parameter already in its flat buffer is.
  EXPECT_EQ(CopyMany(on, {x.Select(1, 0), x.Select(1, 1)},
                     {x.Select(1, 0), x.Select(1, 3).Flip(0)}),
            absl::OkStatus());
  EXPECT_EQ(Show(on, x), "[2, 4] 1 1 3 5 5 5 7 1");
}

// A target that is too slow for the huge cases takes fewer.
TEST_P(DifferentialTest, HundredThousandOperands) {
  const int64_t count = GetParam().huge ? 100000 : 5000;
  Case c(/*seed=*/1, /*bytes=*/0);
  c.Add(DType::kU8, *Layout::RowMajor({2, count}));
  c.Add(DType::kU8, *Layout::RowMajor({count, 2}));
  c.Add(DType::kU8, *Layout::RowMajor({2, count}));
  c.run = [count](const Backend& on, Views v) {
    std::vector<ConstView> inputs;
    std::vector<View> outputs;
    for (int64_t i = 0; i < count; ++i) {
      inputs.push_back(v[0].Select(1, i));
      outputs.push_back(v[2].Select(1, count - 1 - i));
    }
    absl::Status status = Stack(on, inputs, 0, v[1]);
    status.Update(Unstack(on, v[1], 0, outputs));
    return status;
  };
  c.oracle = [count](Views v) {
    for (int64_t i = 0; i < 2 * count; ++i) {
      const int64_t row = i / count;
      const int64_t column = i % count;
      v[1].data()[column * 2 + row] = v[0].data()[i];
      v[2].data()[row * count + count - 1 - column] = v[0].data()[i];
    }
  };
  Check(c);
}

TEST_P(DifferentialTest, RefusalsWriteNothing) {
  const Backend& on = backend();
  const Tensor a = Iota(on, {2, 3}, 100);
  const Tensor out = Iota(on, {4, 3});
  const Tensor top = out.Slice(0, {0, 2});
  const Tensor bottom = out.Slice(0, {2});
  const Tensor floats = a.Reinterpret(DType::kF32);
  const Tensor stacked = out.Reshape({2, 2, 3});
  const Tensor flat = out.Reshape({-1});
  const Device elsewhere = {on.device().kind == DeviceKind::kCpu
                                ? DeviceKind::kCuda
                                : DeviceKind::kCpu};
  const View foreign(a.storage(), a.storage_bytes(), a.dtype(), a.layout(),
                     elsewhere);
  const uint64_t version = out.version();
  const auto refused = [](const absl::Status& status, const char* message) {
    EXPECT_TRUE(absl::StrContains(status.message(), message))
        << status << "\ndoes not say: " << message;
  };

  refused(Copy(on, floats, top),
          "Copy: the input is f32, but the output is i32");
  refused(Copy(on, a, out),
          "[2, 3], which does not broadcast to the output's [4, 3]");
  refused(Copy(on, foreign, top), "Copy: the input is on ");
  refused(Copy(on, top, foreign), "Copy: the output is on ");
  refused(Copy(on, a.Flip(2).Flip(0), top), "Copy: the input: Flip: axis 2");
  refused(Copy(on, a, top.AsStrided({2, 3}, {0, 1})), "overlaps itself");
  refused(Copy(on, a, top.AsStrided({2, 3}, {2, 1})), "overlaps itself");
  refused(Copy(on, top.Flip(0), top), "overlaps the input");
  refused(Copy(on, top.Select(0, 0), top), "overlaps the input");
  refused(Copy(on, flat.Slice(0, {0, -2, 2}), flat.Slice(0, {2, {}, 2})),
          "overlaps the input");

  refused(CopyMany(on, {a, a}, {top}), "2 inputs but 1 outputs");
  refused(CopyMany(on, {a, floats}, {top, bottom}), "input 1 is f32");
  refused(CopyMany(on, {a, a}, {top, out}), "output 1 has shape [4, 3]");
  refused(CopyMany(on, {a, a}, {top, out.Slice(0, {1, 3})}), "overlaps output");
  refused(CopyMany(on, {a, top}, {top, bottom}), "overlaps input 1");

  refused(Concat(on, {}, 0, out), "Concat: there are no inputs");
  refused(Concat(on, {a, a.Permute({1, 0})}, 0, out),
          "Concat: input 1 has shape [3, 2], but input 0 has [2, 3]; they may "
          "differ only on axis 0");
  refused(Concat(on, {a, Iota(on, {0, 5})}, 0, top),
          "input 1 has shape [0, 5]");
  refused(Concat(on, {a, floats}, 0, out), "input 1 is f32");
  refused(Concat(on, {a, foreign}, 0, out), "input 1 is on ");
  refused(Concat(on, {a, a}, 2, out), "axis 2 is out of range for rank 2");
  refused(Concat(on, {a, a}, 1, out), "the output has shape [4, 3]");
  refused(Concat(on, {a, bottom}, 0, out), "overlaps input 1");
  refused(Stack(on, {}, 0, stacked), "Stack: there are no inputs");
  refused(Stack(on, {a, a.Permute({1, 0})}, 0, stacked), "must be equal");
  refused(Stack(on, {a.Slice(0, {0, 0}), a}, 0, stacked), "must be equal");
  refused(Stack(on, {a, a}, 3, stacked), "axis 3");
  refused(Stack(on, {a, a}, -4, stacked), "axis -4");

  refused(Split(on, a, 0, {}), "Split: there are no outputs");
  refused(Split(on, a, 0, {top, bottom}), "the input has shape [2, 3]");
  refused(Split(on, a, 0, {flat}), "output 0 of shape [12] has the wrong rank");
  refused(Split(on, out, 0, {a, bottom}), "overlaps input 0");
  refused(Unstack(on, a, 0, {out.Select(0, 1)}), "the input has shape [2, 3]");
  refused(Unstack(on, a, 0, {out.Select(0, 1), out.Select(0, 1)}),
          "overlaps output");

  refused(Fill(on, 1.0F, out), "Fill: the value is f32, but the output is i32");
  refused(Fill(on, 1, out.Select(0, 0).BroadcastTo({2, 3})), "overlaps itself");
  refused(Pad(on, a, {{1, 1}, {0, 0}}, Scalar(1.0), out),
          "Pad: the value is f64");
  refused(Pad(on, a, {{1, 0}, {0, 0}}, {}, out), "Pad: the output has shape");
  refused(Pad(on, top, {{0, 2}, {0, 0}}, {}, out), "overlaps the input");
  refused(Roll(on, out, {1}, {0}, out), "overlaps the input");
  refused(Roll(on, a, {1}, {2}, top), "Roll: axis 2");
  refused(Tile(on, a, {-1, 1}, out), "Tile: ");
  refused(Fill(on, 1, DType::kI32, {2, kUnknown}).status(), "unknown extent");

  EXPECT_EQ(Show(on, out), "[4, 3] 0 1 2 3 4 5 6 7 8 9 10 11");
  EXPECT_EQ(Show(on, a), "[2, 3] 100 101 102 103 104 105");
  EXPECT_EQ(out.version(), version);
}

TEST_P(DifferentialTest, EachWriteAdvancesTheSharedVersion) {
  const Backend& on = backend();
  const Tensor a = Iota(on, {2});
  const Tensor whole = Iota(on, {3, 2});
  const View row = whole.Select(0, 1);
  const uint64_t read_only = a.version();
  uint64_t last = whole.version();
  const auto advanced = [&](const absl::Status& status) {
    const uint64_t before = std::exchange(last, whole.Flip(0).version());
    return status.ok() && before < last;
  };
  EXPECT_TRUE(advanced(Copy(on, a, row)));
  EXPECT_TRUE(advanced(CopyMany(on, {a}, {row})));
  EXPECT_TRUE(advanced(Concat(on, {a}, 0, row)));
  EXPECT_TRUE(advanced(Stack(on, {a, a, a}, 0, whole)));
  EXPECT_TRUE(advanced(Split(on, a, 0, {row})));
  EXPECT_TRUE(advanced(Unstack(on, a.Unsqueeze(0), 0, {row})));
  EXPECT_TRUE(advanced(Fill(on, {}, row)));
  EXPECT_TRUE(advanced(Pad(on, a, {{0, 0}}, {}, row)));
  EXPECT_TRUE(advanced(Roll(on, a, {1}, {0}, row)));
  EXPECT_TRUE(advanced(Tile(on, a, {3, 1}, whole)));
  EXPECT_TRUE(advanced(Cast(on, a, row)));
  EXPECT_TRUE(advanced(Add(on, a, a, row)));
  EXPECT_TRUE(advanced(Gather(on, a, a, 0, row)));
  ScatterOptions distinct;
  distinct.distinct = true;
  EXPECT_TRUE(advanced(Scatter(on, a, a, 0, row, distinct)));
  EXPECT_EQ(on.Synchronize(), absl::OkStatus());
  EXPECT_EQ(a.version(), read_only);
}

TEST_P(DifferentialTest, ValueOpsAllocateTheirResults) {
  const Backend& on = backend();
  const Tensor x = Iota(on, {2}, 1);
  EXPECT_EQ(Show(on, Binary(on, BinaryOp::kMul, x, x.Unsqueeze(1))),
            "[2, 2] 1 2 2 4");
  EXPECT_EQ(Show(on, Gather(on, Iota(on, {2, 3}), x, 1)), "[2, 2] 1 2 4 5");
  const absl::StatusOr<Tensor> wide = Cast(on, x, DType::kI64);
  ASSERT_EQ(wide.status(), absl::OkStatus());
  EXPECT_EQ(Show(on, wide->Reinterpret(DType::kI32)), "[4] 1 0 2 0");
}

TEST_P(DifferentialTest, TransfersTakeStrides) {
  const Backend& on = backend();
  std::vector<int32_t> host = {0, 1, 2, 3, 4, 5};
  const View matrix = ViewOf(host).Reshape({2, 3});
  EXPECT_EQ(Show(on, Upload(on, matrix.Slice(1, {2, 0, -1}))),
            "[2, 2] 2 1 5 4");
  const Tensor x = Iota(on, {3, 3}, 10);
  EXPECT_EQ(Upload(on, matrix.Select(0, 1), x.Diagonal()), absl::OkStatus());
  EXPECT_EQ(Download(on, x.Slice(1, {1}).Permute({1, 0}), matrix),
            absl::OkStatus());
  EXPECT_EQ(host, (std::vector<int32_t>{11, 4, 17, 12, 15, 5}));
  EXPECT_FALSE(Download(on, x.Slice(0, {1}), matrix.Flip(0)).ok());
  EXPECT_FALSE(Upload(on, matrix, x).ok());
}

}  // namespace
}  // namespace restride::test
