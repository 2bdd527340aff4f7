// The suite's cases for Cast, and for joins and CopyMany that convert.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/strings/str_cat.h"
#include "restride/kernels/copy.h"
#include "restride/kernels/join.h"
#include "restride/testing/contents.h"
#include "restride/testing/differential.h"
#include "restride/testing/joins.h"

namespace restride::test {
namespace {

using Views = Case::Views;

Overflow DrawOverflow(Random& random) {
  return random.Pick({Overflow::kIeee, Overflow::kSaturate});
}

// From operand 0 to operand 1.
void CallCast(Case& c, Overflow overflow) {
  c.name = overflow == Overflow::kIeee ? "Cast" : "Saturating Cast";
  if (c.Contents(0).dtype() != c.Contents(1).dtype()) c.computed = {1};
  c.run = [=](const Backend& on, Views v) {
    return Cast(on, v[0], v[1], overflow);
  };
}

void DrawCast(Case& c, bool dense_output) {
  Random& random = c.random();
  const DType from = DrawRealDType(random);
  const DType to = DrawRealDType(random);
  const Shape shape =
      DrawShape(random, (c.Elements(from) + c.Elements(to)) / 2);
  DrawContents(c, c.Add(from, shape, Access::kRead));
  c.Add(to, dense_output ? *Layout::RowMajor(shape)
                         : DrawLayout(random, shape, Access::kWrite));
  CallCast(c, DrawOverflow(random));
}

TEST_P(DifferentialTest, CastToDense) {
  CheckRandomCases([](Case& c) { DrawCast(c, /*dense_output=*/true); });
}

TEST_P(DifferentialTest, CastToStrided) {
  CheckRandomCases([](Case& c) { DrawCast(c, /*dense_output=*/false); });
}

TEST_P(DifferentialTest, CastInPlace) {
  CheckRandomCases([](Case& c) {
    Random& random = c.random();
    const DType from = DrawRealDType(random);
    DType to = DrawRealDType(random);
    while (SizeOf(to) != SizeOf(from)) to = DrawRealDType(random);
    DrawContents(
        c, c.Add(from, DrawShape(random, c.Elements(from)), Access::kWrite));
    c.AddViewOf(0, c.layout(0), to);
    CallCast(c, Overflow::kIeee);
    if (random.Percent(80)) return;
    c.name = "Converting CopyMany";
    c.run = [](const Backend& on, Views v) {
      return CopyMany(on, {v[0]}, {v[1]}, Converting{});
    };
  });
}

// Every value of an 8- or 16-bit source.
TEST_P(DifferentialTest, CastEveryPairOfDTypes) {
  for (const DType from : AllDTypes()) {
    if (IsComplex(from)) continue;
    const Bytes sources = CastSources(from);
    for (const DType to : AllDTypes()) {
      if (IsComplex(to)) continue;
      Case c(/*seed=*/static_cast<int>(to), /*bytes=*/0);
      const int source = AddElements(c, from, sources);
      c.Add(to, *Layout::RowMajor(c.layout(source).shape()));
      CallCast(c, Overflow::kIeee);
      Check(c);
      if (to != DType::kF8E4M3FN && to != DType::kF8E5M2) continue;
      CallCast(c, Overflow::kSaturate);
      Check(c);
    }
  }
}

// Aligned rows and a transpose, which a back end may have a kernel for at each
// pair of widths.
TEST_P(DifferentialTest, CastAtEveryPairOfWidths) {
  const Shape shape = {75, 80};
  for (const Dims& strides : {Dims{96, 1}, Dims{1, 75}}) {
    for (const DType from :
         {DType::kU8, DType::kBF16, DType::kF32, DType::kI64}) {
      for (const DType to :
           {DType::kI8, DType::kF16, DType::kI32, DType::kF64}) {
        Case c(/*seed=*/SizeOf(from), /*bytes=*/0);
        DrawContents(c, c.AddAligned(from, *Layout::Strided(shape, strides)));
        c.AddAligned(to, *Layout::RowMajor(shape));
        CallCast(c, Overflow::kIeee);
        Check(c);
      }
    }
  }
}

TEST_P(DifferentialTest, CastImageToPlanes) {
  Layout planes = *Layout::RowMajor({2, 61, 93, 3});
  ASSERT_TRUE(planes.Flip(3).ok() && planes.Permute({0, 3, 1, 2}).ok());
  Case c(/*seed=*/1, /*bytes=*/0);
  c.Add(DType::kU8, planes);
  c.Add(DType::kF32, *Layout::RowMajor(planes.shape()));
  CallCast(c, Overflow::kIeee);
  Check(c);
}

// Adds a source for each shape, in runs of one dtype, which may be `output`.
void AddSources(Case& c, DType output, absl::Span<const Shape> shapes) {
  Random& random = c.random();
  while (!shapes.empty()) {
    const size_t run = random.Percent(60) ? shapes.size()
                                          : random.LogUniform(1, shapes.size());
    const DType dtype = random.Percent(15) ? output : DrawRealDType(random);
    AddPieces(c, dtype, shapes.first(run), Access::kRead);
    shapes.remove_prefix(run);
  }
}

TEST_P(DifferentialTest, ConvertingJoin) {
  CheckRandomCases([](Case& c) {
    Random& random = c.random();
    const DType dtype = DrawRealDType(random);
    const bool stacked = random.Percent(35);
    const JoinShapes join = DrawJoinShapes(random, c.Elements(dtype), stacked);
    c.Add(dtype, random.Percent(60)
                     ? *Layout::RowMajor(join.whole)
                     : DrawLayout(random, join.whole, Access::kWrite));
    AddSources(c, dtype, join.pieces);
    c.name = absl::StrCat("Converting ", stacked ? "Stack" : "Concat",
                          " on axis ", join.axis);
    c.computed = {0};
    c.run = [stacked, axis = join.axis, overflow = DrawOverflow(random)](
                const Backend& on, Views v) {
      return stacked
                 ? Stack(on, v.subspan(1), axis, v[0], Converting{overflow})
                 : Concat(on, v.subspan(1), axis, v[0], Converting{overflow});
    };
  });
}

TEST_P(DifferentialTest, ConvertingCopyMany) {
  CheckRandomCases([](Case& c) {
    Random& random = c.random();
    const DType dtype = DrawRealDType(random);
    const int64_t count = DrawOperandCount(random);
    std::vector<Shape> shapes(count);
    for (Shape& shape : shapes) {
      shape = DrawShape(random,
                        random.Uniform(1, 2 * c.Elements(dtype) / count + 1));
    }
    AddPieces(c, dtype, shapes, Access::kWrite);
    AddSources(c, dtype, shapes);
    c.name = "Converting CopyMany";
    for (int output = 0; output < count; ++output) c.computed.push_back(output);
    c.run = [count, overflow = DrawOverflow(random)](const Backend& on,
                                                     Views v) {
      return CopyMany(on, v.last(count), v.first(count), Converting{overflow});
    };
  });
}

}  // namespace
}  // namespace restride::test
