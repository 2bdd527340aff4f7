// The suite's cases for the binary ops.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "restride/cpu/reference/elements.h"
#include "restride/kernels/arithmetic.h"
#include "restride/testing/contents.h"
#include "restride/testing/differential.h"

namespace restride::test {
namespace {

using Views = Case::Views;

struct Call {
  BinaryOp op;
  DType dtype;
};

Call DrawCall(Random& random) {
  while (true) {
    const Call call = {static_cast<BinaryOp>(random.Below(kNumBinaryOps)),
                       DrawDType(random)};
    if (Takes(call.op, call.dtype)) return call;
  }
}

// Calls the op on three operands. Unless `keep_zeros`, it first takes the zeros
// out of an integer divisor.
void CallBinary(Case& c, BinaryOp op, int a, int b, int out, bool keep_zeros) {
  const View divisor = c.Contents(b);
  const DType dtype = divisor.dtype();
  if ((op == BinaryOp::kDivTrunc || op == BinaryOp::kDivFloor) &&
      IsInteger(dtype) && c.layout(out).num_elements() != 0) {
    ForEachElement(divisor, [&](std::byte* element) {
      if (reference::ReadElement(dtype, element) != 0) return;
      if (keep_zeros) {
        c.code = absl::StatusCode::kInvalidArgument;
      } else {
        *element = std::byte{3};
      }
    });
  }
  c.name = absl::StrCat(OpName(op), " of ", a, " and ", b, " into ", out);
  c.computed = {out};
  c.run = [=](const Backend& on, Views v) {
    return Binary(on, op, v[a], v[b], v[out]);
  };
}

// A shape that broadcasts to `shape`, which it often is.
Shape DrawStretchable(Random& random, const Shape& shape, int percent) {
  if (!random.Percent(percent)) return shape;
  const int dropped = random.Percent(50) ? random.Below(shape.rank() + 1) : 0;
  Shape result = shape.dims().subspan(dropped);
  for (int axis = 0; axis < result.rank(); ++axis) {
    if (random.Percent(35)) result[axis] = 1;
  }
  return result;
}

int AddOperand(Case& c, DType dtype, const Shape& shape, Access access,
               int dense_percent) {
  const int operand = c.random().Percent(dense_percent)
                          ? c.Add(dtype, *Layout::RowMajor(shape))
                          : c.Add(dtype, shape, access);
  DrawContents(c, operand);
  return operand;
}

void DrawBinary(Case& c, int dense_percent, int broadcast_percent) {
  Random& random = c.random();
  const auto [op, dtype] = DrawCall(random);
  const Shape shape = DrawShape(random, c.Elements(dtype));
  for (const int percent : {broadcast_percent / 3, broadcast_percent}) {
    AddOperand(c, dtype, DrawStretchable(random, shape, percent), Access::kRead,
               dense_percent);
  }
  AddOperand(c, ResultDType(op, dtype), shape, Access::kWrite, dense_percent);
  const int first = random.Below(2);
  CallBinary(c, op, first, 1 - first, 2, /*keep_zeros=*/random.Percent(30));
}

TEST_P(DifferentialTest, BinaryBroadcast) {
  CheckRandomCases([](Case& c) {
    DrawBinary(c, /*dense_percent=*/100, /*broadcast_percent=*/90);
  });
}

TEST_P(DifferentialTest, BinaryStrided) {
  CheckRandomCases([](Case& c) {
    DrawBinary(c, /*dense_percent=*/30, /*broadcast_percent=*/30);
  });
}

TEST_P(DifferentialTest, BinaryInPlace) {
  CheckRandomCases([](Case& c) {
    Random& random = c.random();
    Call call = DrawCall(random);
    while (IsComparison(call.op)) call = DrawCall(random);
    const Shape shape = DrawShape(random, c.Elements(call.dtype));
    const int out = AddOperand(c, call.dtype, shape, Access::kWrite, 40);
    const int other =
        random.Percent(15)
            ? out
            : AddOperand(c, call.dtype, DrawStretchable(random, shape, 50),
                         Access::kRead, 40);
    const bool out_first = random.Percent(70);
    CallBinary(c, call.op, out_first ? out : other, out_first ? other : out,
               out,
               /*keep_zeros=*/random.Percent(30));
  });
}

TEST_P(DifferentialTest, BinaryEveryOpOnEveryDType) {
  for (const DType dtype : AllDTypes()) {
    if (!Takes(BinaryOp::kAdd, dtype)) continue;
    const Operands pairs = OperandPairs(dtype);
    for (int index = 0; index < kNumBinaryOps; ++index) {
      const auto op = static_cast<BinaryOp>(index);
      if (!Takes(op, dtype)) continue;
      Case c(/*seed=*/index, /*bytes=*/0);
      const int a = AddElements(c, dtype, pairs.a);
      const int b = AddElements(c, dtype, pairs.b);
      const int out =
          c.Add(ResultDType(op, dtype), *Layout::RowMajor(c.layout(a).shape()));
      CallBinary(c, op, a, b, out, /*keep_zeros=*/true);
      Check(c);
    }
  }
}

// The second input is a row, a column or transposed, and the first is dense.
TEST_P(DifferentialTest, BinaryAtEveryWidth) {
  const Shape shape = {75, 80};
  for (const Dims& strides : {Dims{0, 1}, Dims{1, 0}, Dims{1, 75}}) {
    for (const DType dtype :
         {DType::kI8, DType::kF16, DType::kU32, DType::kF64}) {
      for (const BinaryOp op : {BinaryOp::kDivFloor, BinaryOp::kLess}) {
        Case c(/*seed=*/SizeOf(dtype), /*bytes=*/0);
        DrawContents(c, c.AddAligned(dtype, *Layout::RowMajor(shape)));
        DrawContents(c, c.AddAligned(dtype, *Layout::Strided(shape, strides)));
        c.AddAligned(ResultDType(op, dtype), *Layout::RowMajor(shape));
        CallBinary(c, op, 0, 1, 2, /*keep_zeros=*/false);
        Check(c);
      }
    }
  }
}

// Rows too many for a grid's y or z.
TEST_P(DifferentialTest, BinaryOnManyRows) {
  const int64_t columns = RunsHugeCases() ? 64 : 2;
  Case c(/*seed=*/1, /*bytes=*/0);
  const int a = c.Add(DType::kI16, *Layout::RowMajor({262144, columns}));
  const int b = c.Add(DType::kI16, *Layout::RowMajor({columns}));
  CallBinary(c, BinaryOp::kAdd, a, b, a, /*keep_zeros=*/true);
  Check(c);
}

}  // namespace
}  // namespace restride::test
