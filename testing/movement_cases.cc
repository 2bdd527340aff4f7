// The suite's random cases for copy, concat, stack, split and unstack.

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "restride/kernels/copy.h"
#include "restride/kernels/join.h"
#include "restride/testing/differential.h"
#include "restride/testing/joins.h"

namespace restride::test {
namespace {

using Views = Case::Views;

// The last two operands are the input and the output.
void CallCopy(Case& c) {
  c.name = "Copy";
  c.run = [](const Backend& on, Views v) {
    return Copy(on, v[v.size() - 2], v.back());
  };
}

// Operand 0 is the whole, and the last `count` are the pieces.
void CallJoin(Case& c, bool stacked, int axis, size_t count) {
  c.name = absl::StrCat(stacked ? "Stack" : "Concat", " on axis ", axis);
  c.run = [=](const Backend& on, Views v) {
    return stacked ? Stack(on, v.last(count), axis, v[0])
                   : Concat(on, v.last(count), axis, v[0]);
  };
}
void CallSplit(Case& c, bool stacked, int axis, size_t count) {
  c.name = absl::StrCat(stacked ? "Unstack" : "Split", " on axis ", axis);
  c.run = [=](const Backend& on, Views v) {
    return (stacked ? Unstack : Split)(on, v[0], axis, v.last(count));
  };
}

// Adds the pieces as the parts of one array, in another order than the whole's.
void AddPartsOfOneArray(Case& c, DType dtype, const JoinShapes& join,
                        bool stacked, Access access) {
  const int array = c.Add(dtype, join.whole, access);
  const int axis = *join.whole.Axis("test", join.axis);
  int64_t end = join.whole[axis];
  for (const Shape& piece : join.pieces) {
    Layout part = c.layout(array);
    const int64_t start = end - (stacked ? 1 : piece[axis]);
    ASSERT_TRUE(
        (stacked ? part.Select(axis, start) : part.Slice(axis, {start, end}))
            .ok());
    c.AddViewOf(array, part);
    end = start;
  }
}

void DrawJoinOrSplit(Case& c, bool splits, bool stacked) {
  Random& random = c.random();
  const DType dtype = DrawDType(random);
  const JoinShapes join = DrawJoinShapes(random, c.Elements(dtype), stacked);
  if (random.Percent(50)) {
    c.Add(dtype, *Layout::RowMajor(join.whole));
  } else {
    c.Add(dtype, join.whole, splits ? Access::kRead : Access::kWrite);
  }
  const Access access = splits ? Access::kWrite : Access::kRead;
  if (random.Percent(10)) {
    AddPartsOfOneArray(c, dtype, join, stacked, access);
  } else {
    AddPieces(c, dtype, join.pieces, access);
  }
  (splits ? CallSplit : CallJoin)(c, stacked, join.axis, join.pieces.size());
}

TEST_P(DifferentialTest, CopyToDense) {
  CheckRandomCases([](Case& c) {
    const DType dtype = DrawDType(c.random());
    const Shape shape = DrawShape(c.random(), c.Elements(dtype));
    c.Add(dtype, shape, Access::kRead);
    c.Add(dtype, *Layout::RowMajor(shape));
    CallCopy(c);
  });
}

TEST_P(DifferentialTest, CopyToStrided) {
  CheckRandomCases([](Case& c) {
    const DType dtype = DrawDType(c.random());
    const Shape shape = DrawShape(c.random(), c.Elements(dtype));
    // At times the op has leading axes to broadcast.
    const int dropped =
        c.random().Percent(10) ? c.random().Below(shape.rank() + 1) : 0;
    c.Add(dtype, Shape(shape.dims().subspan(dropped)), Access::kRead);
    c.Add(dtype, shape, Access::kWrite);
    CallCopy(c);
  });
}

TEST_P(DifferentialTest, CopyDensePermutation) {
  CheckRandomCases([](Case& c) {
    const DType dtype = DrawDType(c.random());
    Shape shape;
    while (shape.rank() < 2) shape = DrawShape(c.random(), c.Elements(dtype));
    Dims axes;
    for (int axis = 0; axis < shape.rank(); ++axis) axes.push_back(axis);
    while (std::is_sorted(axes.begin(), axes.end())) c.random().Shuffle(axes);
    Layout permuted = *Layout::RowMajor(shape);
    ASSERT_TRUE(permuted.Permute(axes).ok());
    c.Add(dtype, permuted);
    c.Add(dtype, *Layout::RowMajor(permuted.shape()));
    CallCopy(c);
  });
}

// Rows of bytes that straddle chunks, with gaps between them in the source. It
// may run backwards along them, or repeat one byte.
TEST_P(DifferentialTest, CopyOfShortRowsOfBytes) {
  CheckRandomCases([](Case& c) {
    Random& random = c.random();
    const int64_t length = random.LogUniform(13, 150);
    const Shape shape = {random.Uniform(2, 40), random.Uniform(2, 9), length};
    const int64_t pitch = length + random.Uniform(1, 40);
    Layout from = *Layout::Strided(
        shape, {pitch, shape[0] * pitch, random.Pick({1, 1, 0})});
    if (random.Percent(35)) {
      ASSERT_TRUE(from.Slice(2, {{}, {}, -1}).ok());
    }
    c.Add(DType::kU8, from);
    c.Add(DType::kU8, *Layout::RowMajor(shape));
    CallCopy(c);
  });
}

TEST_P(DifferentialTest, ConcatOfShortRowsOfBytes) {
  CheckRandomCases([](Case& c) {
    Random& random = c.random();
    const int64_t rows = random.Uniform(2, 200);
    const std::vector<int64_t> widths = {random.LogUniform(13, 150),
                                         random.Uniform(13, 40),
                                         random.Uniform(1, 40)};
    c.Add(DType::kU8,
          *Layout::RowMajor({rows, widths[0] + widths[1] + widths[2]}));
    for (const int64_t width : widths) {
      c.Add(DType::kU8, *Layout::Strided({rows, width},
                                         {width + random.Pick({0, 0, 37}), 1}));
    }
    CallJoin(c, /*stacked=*/false, /*axis=*/1, widths.size());
  });
}

// Some pieces are one value, one row or one column, repeated.
TEST_P(DifferentialTest, ConcatOfNarrowBroadcastPieces) {
  CheckRandomCases([](Case& c) {
    Random& random = c.random();
    const DType dtype = DrawDType(random);
    const int64_t rows = random.LogUniform(2, 6000);
    std::vector<int64_t> widths(random.Uniform(2, 5));
    int64_t total = 0;
    for (int64_t& width : widths) total += width = random.LogUniform(1, 20);
    c.Add(dtype, *Layout::RowMajor({rows, total}));
    for (const int64_t width : widths) {
      Layout piece = *Layout::Strided(
          {rows, width}, {width * random.Pick({0, 1}), random.Pick({0, 1})});
      if (random.Percent(30)) {
        ASSERT_TRUE(piece.Slice(random.Below(2), {{}, {}, -1}).ok());
      }
      c.Add(dtype, piece);
    }
    CallJoin(c, /*stacked=*/false, /*axis=*/1, widths.size());
  });
}

// The source lies in the destination's gaps, or is the destination.
TEST_P(DifferentialTest, CopyWithinOneArray) {
  CheckRandomCases([](Case& c) {
    Random& random = c.random();
    const DType dtype = DrawDType(random);
    Shape shape = DrawShape(random, c.Elements(dtype) / 2 + 1, kMaxRank - 1);
    const int axis = random.Below(shape.rank() + 1);
    shape.Insert(axis, random.Uniform(2, 3));
    const int array = c.Add(dtype, shape, Access::kWrite);
    for (const int index : {random.Percent(10) ? 0 : 1, 0}) {
      Layout part = c.layout(array);
      ASSERT_TRUE(part.Select(axis, index).ok());
      c.AddViewOf(array, part);
    }
    CallCopy(c);
  });
}

TEST_P(DifferentialTest, CopyMany) {
  CheckRandomCases([](Case& c) {
    Random& random = c.random();
    // Runs of pairs, each run of one dtype and at times of one shape.
    std::vector<size_t> runs(random.Pick({1, 1, 2, 5}));
    for (size_t& count : runs) {
      const DType dtype = DrawDType(random);
      count = DrawOperandCount(random) / runs.size() + 1;
      const int64_t each = c.Elements(dtype) / (count * runs.size()) + 1;
      std::vector<Shape> shapes(count, DrawShape(random, each));
      if (random.Percent(70)) {
        for (Shape& shape : shapes)
          shape = DrawShape(random, random.Uniform(1, 2 * each));
      }
      AddPieces(c, dtype, shapes, Access::kRead);
      AddPieces(c, dtype, shapes, Access::kWrite);
    }
    c.name = "CopyMany";
    c.run = [runs](const Backend& on, Views v) {
      std::vector<ConstView> inputs;
      std::vector<View> outputs;
      for (const size_t count : runs) {
        inputs.insert(inputs.end(), v.begin(), v.begin() + count);
        outputs.insert(outputs.end(), v.begin() + count, v.begin() + 2 * count);
        v.remove_prefix(2 * count);
      }
      return CopyMany(on, inputs, outputs);
    };
  });
}

TEST_P(DifferentialTest, Concat) {
  CheckRandomCases(
      [](Case& c) { DrawJoinOrSplit(c, /*splits=*/false, /*stacked=*/false); });
}

TEST_P(DifferentialTest, Stack) {
  CheckRandomCases(
      [](Case& c) { DrawJoinOrSplit(c, /*splits=*/false, /*stacked=*/true); });
}

TEST_P(DifferentialTest, Split) {
  CheckRandomCases(
      [](Case& c) { DrawJoinOrSplit(c, /*splits=*/true, /*stacked=*/false); });
}

TEST_P(DifferentialTest, Unstack) {
  CheckRandomCases(
      [](Case& c) { DrawJoinOrSplit(c, /*splits=*/true, /*stacked=*/true); });
}

// So many need the largest kernel arguments of a GPU, which few draws reach.
TEST_P(DifferentialTest, HundredsOfNarrowPiecesOfEachWidth) {
  constexpr int64_t kPieces = 400;
  constexpr int64_t kRows = 40;
  for (const DType dtype :
       {DType::kU8, DType::kF16, DType::kF32, DType::kF64}) {
    Case c(/*seed=*/SizeOf(dtype), /*bytes=*/0);
    // Without Add's odd offsets, which would have it all move as bytes.
    c.AddAligned(dtype, *Layout::RowMajor({kRows, 2 * kPieces}));
    for (int64_t i = 0; i < kPieces; ++i) {
      c.AddAligned(dtype, *Layout::RowMajor({kRows, 1 + i % 2 * 2}));
    }
    for (const auto call : {CallJoin, CallSplit}) {
      call(c, /*stacked=*/false, /*axis=*/1, kPieces);
      Check(c);
    }
  }
}

}  // namespace
}  // namespace restride::test
