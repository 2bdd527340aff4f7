#include "restride/testing/joins.h"

#include <algorithm>

#include "restride/shape/infer_join.h"

namespace restride::test {

int64_t DrawOperandCount(Random& random) {
  if (random.Percent(3)) return random.LogUniform(300, 3000);
  if (random.Percent(30)) return random.LogUniform(5, 300);
  return random.Pick({1, 2, 2, 2, 3, 3, 4, 4, 8});
}

JoinShapes DrawJoinShapes(Random& random, int64_t elements, bool stacked) {
  const int64_t count = DrawOperandCount(random);
  // The typical extent of a piece along the axis.
  const int64_t each = std::max<int64_t>(1, elements / count);
  const int64_t length =
      stacked ? 1
              : random.LogUniform(
                    1, std::min(each, random.Pick<int64_t>({4, 40, 4000})));
  const Shape others = DrawShape(random, each / length, kMaxRank - 1);
  const int axis =
      random.Percent(35) ? others.rank() : random.Below(others.rank() + 1);

  JoinShapes join;
  join.axis = random.Percent(25) ? axis - others.rank() - 1 : axis;
  join.pieces.assign(count, others);
  if (!stacked) {
    const bool equal = random.Percent(35);
    // Lengths that keep every piece aligned to a vector take other paths.
    const int64_t unit = length >= 16 ? random.Pick({1, 1, 4, 16}) : 1;
    for (Shape& piece : join.pieces) {
      const int64_t drawn = equal ? length : random.Uniform(0, 2 * length);
      piece.Insert(axis, drawn / unit * unit);
    }
  }
  join.whole = stacked ? *InferStack(join.pieces, axis)
                       : *InferConcat(join.pieces, axis);
  return join;
}

void AddPieces(Case& to, DType dtype, absl::Span<const Shape> shapes,
               Access access) {
  Random& random = to.random();
  const int dense_percent = random.Pick({100, 100, 90, 0, 0, 0});
  const bool alike = random.Percent(50);
  const bool packed = random.Percent(shapes.size() > 16 ? 60 : 20);
  const uint64_t shared_seed = random.engine()();
  Layout layout;
  for (size_t i = 0; i < shapes.size(); ++i) {
    if (random.Percent(dense_percent)) {
      layout = *Layout::RowMajor(shapes[i]);
    } else if (alike) {
      Random same(shared_seed);
      layout = DrawLayout(same, shapes[i], access);
    } else {
      layout = DrawLayout(random, shapes[i], access);
    }
    if (packed && i > 0) {
      to.AddBehind(to.num_operands() - 1, dtype, layout);
    } else {
      to.Add(dtype, layout);
    }
  }
}

}  // namespace restride::test
