// The suite's cases for Gather, Scatter and ScatterAdd.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "restride/cpu/reference/elements.h"
#include "restride/kernels/arithmetic.h"
#include "restride/kernels/indexing.h"
#include "restride/shape/infer_ops.h"
#include "restride/testing/contents.h"
#include "restride/testing/differential.h"

namespace restride::test {
namespace {

using Views = Case::Views;

// The operands of every case here.
constexpr int kTable = 0;
constexpr int kIndices = 1;
constexpr int kSlices = 2;  // A gather's output, or a scatter's values.

struct Indexed {
  Shape table;
  Shape indices;
  Shape slices;
  int axis;  // Negative at times.
  int64_t extent;
};

Indexed DrawShapes(Random& random, int64_t elements, bool distinct) {
  const int64_t count = random.LogUniform(1, elements);
  const Shape slice = DrawShape(random, elements / count, kMaxRank - 3);
  Indexed shapes;
  shapes.indices =
      random.Percent(60) ? Shape{count} : DrawShape(random, count, 3);
  const int64_t drawn = *shapes.indices.NumElements();
  shapes.extent = distinct ? random.Uniform(drawn, 2 * drawn + 2)
                           : random.LogUniform(1, 2 * drawn + 2);
  if (!distinct && random.Percent(2)) shapes.extent = 0;
  const int axis =
      random.Pick({0, 0, slice.rank(), random.Below(slice.rank() + 1)});
  shapes.table = slice;
  shapes.table.Insert(axis, shapes.extent);
  shapes.axis = random.Percent(25) ? axis - shapes.table.rank() : axis;
  shapes.slices = *InferGather(shapes.table, shapes.indices, axis);
  return shapes;
}

// Clamping could make distinct indices repeat, and needs somewhere to clamp to.
IndexPolicy DrawPolicy(Random& random, const Indexed& shapes, bool distinct,
                       BadIndex fill_or_skip) {
  IndexPolicy policy = {
      random.Pick({BadIndex::kError, BadIndex::kError, BadIndex::kClamp,
                   BadIndex::kSkip, fill_or_skip}),
      random.Percent(75)};
  if (policy.bad_index == BadIndex::kClamp &&
      (distinct || shapes.extent == 0)) {
    policy.bad_index = BadIndex::kSkip;
  }
  return policy;
}

// Just outside the axis, or far enough that a narrow or scaled index wraps.
int64_t DrawBadIndex(Random& random, int64_t extent, IndexPolicy policy) {
  return random.Pick<int64_t>({extent, policy.wrap_negative ? -extent - 1 : -1,
                               int64_t{1} << 32, -(int64_t{1} << 32),
                               std::numeric_limits<int64_t>::max(),
                               std::numeric_limits<int64_t>::min()});
}

// Also notes the data error that they should cause.
void AddIndices(Case& c, const Indexed& shapes, IndexPolicy policy,
                bool distinct) {
  Random& random = c.random();
  const DType dtype = random.Pick({DType::kI32, DType::kI64});
  const int64_t extent = shapes.extent;
  c.Add(dtype, random.Percent(60)
                   ? *Layout::RowMajor(shapes.indices)
                   : DrawLayout(random, shapes.indices,
                                distinct ? Access::kWrite : Access::kRead));
  std::vector<int64_t> unused(distinct ? extent : 0);
  std::iota(unused.begin(), unused.end(), 0);
  if (random.Percent(85)) random.Shuffle(unused);
  const int bad_percent = policy.bad_index == BadIndex::kError
                              ? random.Pick({0, 0, 0, 0, 3})
                              : random.Pick({0, 5, 50});
  const int negative_percent = policy.wrap_negative ? random.Pick({0, 40}) : 0;
  size_t next = 0;
  ForEachElement(c.Contents(kIndices), [&](std::byte* element) {
    int64_t index = DrawBadIndex(random, extent, policy);
    if (extent != 0 && !random.Percent(bad_percent)) {
      index = distinct ? unused[next++] : random.Uniform(0, extent - 1);
      if (random.Percent(negative_percent)) index -= extent;
    }
    reference::WriteElement(index, dtype, Overflow::kIeee, element);
  });

  if (policy.bad_index != BadIndex::kError ||
      *shapes.slices.NumElements() == 0) {
    return;
  }
  ForEachElement(c.Contents(kIndices), [&](std::byte* element) {
    const long double index = reference::ReadElement(dtype, element);
    if (index >= extent || index < (policy.wrap_negative ? -extent : 0)) {
      c.code = absl::StatusCode::kOutOfRange;
    }
  });
}

void AddData(Case& c, DType dtype, const Shape& shape, Access access) {
  c.Add(dtype, c.random().Percent(55) ? *Layout::RowMajor(shape)
                                      : DrawLayout(c.random(), shape, access));
}

std::string Describe(const Indexed& shapes, IndexPolicy policy) {
  return absl::StrCat(" on axis ", shapes.axis, ", BadIndex ",
                      static_cast<int>(policy.bad_index),
                      policy.wrap_negative ? "" : ", no wrapping");
}

void CallGather(Case& c, const Indexed& shapes, IndexPolicy policy) {
  std::byte fill[sizeof(ElementBits)];
  c.random().Fill(fill);
  const GatherOptions options = {
      policy, Scalar::FromBits(c.Contents(kTable).dtype(), fill)};
  c.name = absl::StrCat("Gather", Describe(shapes, policy));
  c.run = [options, axis = shapes.axis](const Backend& on, Views v) {
    return Gather(on, v[kTable], v[kIndices], axis, v[kSlices], options);
  };
}

void CallScatter(Case& c, const Indexed& shapes, IndexPolicy policy, bool add,
                 bool distinct) {
  c.name =
      absl::StrCat(distinct ? "Distinct " : "", add ? "ScatterAdd" : "Scatter",
                   Describe(shapes, policy));
  if (add) c.computed = {kTable};
  c.run = [=, axis = shapes.axis, skew = c.random().Pick({0, 0, 1, 12})](
              const Backend& on, Views v) {
    return WithScratch(on, distinct ? 0 : v[kIndices].num_elements(), skew,
                       [&](const View& scratch) {
                         return (add ? ScatterAdd : Scatter)(
                             on, v[kSlices], v[kIndices], axis, v[kTable],
                             {policy, distinct, scratch});
                       });
  };
}

// Terms of like size, so that their order shows in how the sums round.
void DrawTerms(Case& c, int operand) {
  const View view = c.Contents(operand);
  if (c.random().Percent(25)) return DrawContents(c, operand);
  if (IsInteger(view.dtype())) return;
  ForEachElement(view, [&](std::byte* element) {
    reference::WriteElement(c.random().Uniform(-9999, 9999) / 7.0L,
                            view.dtype(), Overflow::kIeee, element);
  });
}

void DrawScatter(Case& c, DType dtype, bool add, bool distinct) {
  Random& random = c.random();
  const Indexed shapes = DrawShapes(random, c.Elements(dtype), distinct);
  const IndexPolicy policy =
      DrawPolicy(random, shapes, distinct, BadIndex::kSkip);
  AddData(c, dtype, shapes.table, Access::kWrite);
  AddIndices(c, shapes, policy, distinct);
  // At times the op has leading axes of the values to broadcast.
  const int dropped =
      random.Percent(8) ? random.Below(shapes.slices.rank() + 1) : 0;
  AddData(c, dtype, shapes.slices.dims().subspan(dropped), Access::kRead);
  if (add) {
    DrawTerms(c, kTable);
    DrawTerms(c, kSlices);
  }
  CallScatter(c, shapes, policy, add, distinct);
}

TEST_P(DifferentialTest, Gather) {
  CheckRandomCases([](Case& c) {
    const DType dtype = DrawDType(c.random());
    const Indexed shapes =
        DrawShapes(c.random(), c.Elements(dtype), /*distinct=*/false);
    const IndexPolicy policy =
        DrawPolicy(c.random(), shapes, /*distinct=*/false, BadIndex::kFill);
    AddData(c, dtype, shapes.table, Access::kRead);
    AddIndices(c, shapes, policy, /*distinct=*/false);
    AddData(c, dtype, shapes.slices, Access::kWrite);
    CallGather(c, shapes, policy);
  });
}

TEST_P(DifferentialTest, ScatterDistinct) {
  CheckRandomCases([](Case& c) {
    DrawScatter(c, DrawDType(c.random()), /*add=*/false, /*distinct=*/true);
  });
}

TEST_P(DifferentialTest, ScatterRepeated) {
  CheckRandomCases([](Case& c) {
    DrawScatter(c, DrawDType(c.random()), /*add=*/false, /*distinct=*/false);
  });
}

TEST_P(DifferentialTest, ScatterAdd) {
  CheckRandomCases([](Case& c) {
    DType dtype = DrawRealDType(c.random());
    while (!Takes(BinaryOp::kAdd, dtype)) dtype = DrawRealDType(c.random());
    DrawScatter(c, dtype, /*add=*/true, /*distinct=*/c.random().Percent(30));
  });
}

// The table and the slices are dense, but each in any order of its axes.
TEST_P(DifferentialTest, IndexingBetweenTransposedLayouts) {
  CheckRandomCases([](Case& c) {
    Random& random = c.random();
    const DType dtype = DrawDType(random);
    const auto side = [&] {
      return 32 / SizeOf(dtype) + random.LogUniform(1, 140);
    };
    std::vector<int64_t> extents = {side(), side(), random.Uniform(1, 3)};
    random.Shuffle(extents);
    const int axis = random.Below(3);
    const Shape slices(extents);
    extents[axis] += 1;
    const Indexed shapes = {
        Shape(extents), {slices[axis]}, slices, axis, extents[axis]};
    const auto add = [&](const Shape& shape) {
      std::vector<int64_t> order = {0, 1, 2};
      random.Shuffle(order);
      std::vector<int64_t> strides(3);
      int64_t stride = 1;
      for (const int64_t i : order)
        strides[i] = std::exchange(stride, stride * shape[i]);
      c.Add(dtype, *Layout::Strided(shape, strides));
    };
    const bool gathers = random.Percent(50);
    const bool distinct = !gathers && random.Percent(50);
    const IndexPolicy policy = DrawPolicy(
        random, shapes, distinct, gathers ? BadIndex::kFill : BadIndex::kSkip);
    add(shapes.table);
    AddIndices(c, shapes, policy, distinct);
    add(shapes.slices);
    if (gathers) return CallGather(c, shapes, policy);
    CallScatter(c, shapes, policy, /*add=*/false, distinct);
  });
}

// Many short lines, or a few long ones, that all take the same indices.
TEST_P(DifferentialTest, IndexingOfColumns) {
  CheckRandomCases([](Case& c) {
    Random& random = c.random();
    const DType dtype = DrawDType(random);
    const int64_t width = SizeOf(dtype);
    const bool few = random.Percent(25);
    const int64_t lines = few ? random.Uniform(2, 5) : random.Uniform(50, 200);
    int64_t extent =
        few ? random.Uniform(6000, 12000) / width : random.LogUniform(1, 100);
    const int64_t count =
        64 / width + random.Uniform(extent / 4, extent / 2 + 20);
    const bool gathers = random.Percent(50);
    const bool distinct = !gathers && random.Percent(50);
    if (distinct) extent = std::max(extent, count);
    const Indexed shapes = {
        {3, lines, extent}, {count}, {3, lines, count}, /*axis=*/2, extent};
    const IndexPolicy policy = DrawPolicy(
        random, shapes, distinct, gathers ? BadIndex::kFill : BadIndex::kSkip);
    const auto add = [&](const Shape& shape) {
      const int64_t pitch = shape[2] + random.Pick({0, 0, 1, 8});
      c.Add(dtype, *Layout::Strided(shape, {(lines + 1) * pitch, pitch, 1}));
    };
    add(shapes.table);
    AddIndices(c, shapes, policy, distinct);
    add(shapes.slices);
    if (gathers) return CallGather(c, shapes, policy);
    CallScatter(c, shapes, policy, /*add=*/false, distinct);
  });
}

// Nothing but the indexed axis's stride misaligns the rows that it writes.
TEST_P(DifferentialTest, ScatterAtOneIndexWithAnOddStride) {
  CheckRandomCases([](Case& c) {
    Random& random = c.random();
    const int64_t rows = random.Uniform(100, 3000);
    const int64_t width = random.Pick({2, 4, 8, 24});
    const int64_t pitch = width * random.Pick({2, 3});
    const Indexed shapes = {
        {4, rows, width}, {1}, {1, rows, width}, /*axis=*/0, /*extent=*/4};
    const bool distinct = random.Percent(50);
    const IndexPolicy policy =
        DrawPolicy(random, shapes, distinct, BadIndex::kSkip);
    c.Add(DType::kU8,
          *Layout::Strided(shapes.table, {rows * pitch + 1, pitch, 1}));
    AddIndices(c, shapes, policy, distinct);
    c.Add(DType::kU8, *Layout::RowMajor(shapes.slices));
    CallScatter(c, shapes, policy, /*add=*/false, distinct);
  });
}

void CheckEachOp(DType dtype, const Indexed& shapes,
                 absl::FunctionRef<void(const Case&)> check) {
  Case c(/*seed=*/static_cast<int>(dtype), /*bytes=*/0);
  const IndexPolicy policy = {BadIndex::kSkip};
  AddData(c, dtype, shapes.table, Access::kWrite);
  AddIndices(c, shapes, policy, /*distinct=*/false);
  AddData(c, dtype, shapes.slices, Access::kWrite);
  CallGather(c, shapes, policy);
  check(c);
  CallScatter(c, shapes, policy, /*add=*/false, /*distinct=*/false);
  check(c);
  if (!Takes(BinaryOp::kAdd, dtype)) return;
  DrawTerms(c, kTable);
  DrawTerms(c, kSlices);
  CallScatter(c, shapes, policy, /*add=*/true, /*distinct=*/false);
  check(c);
}

TEST_P(DifferentialTest, IndexingOnEveryDType) {
  for (const DType dtype : AllDTypes()) {
    CheckEachOp(dtype, {{9, 37}, {40}, {40, 37}, /*axis=*/0, /*extent=*/9},
                [&](const Case& c) { Check(c); });
  }
}

// More than a grid's y or z can count.
TEST_P(DifferentialTest, IndexingWithManyIndices) {
  CheckEachOp(DType::kF32,
              {{30000, 2}, {70000}, {70000, 2}, /*axis=*/0, /*extent=*/30000},
              [&](const Case& c) { Check(c); });
}

}  // namespace
}  // namespace restride::test
