// The suite's cases for fill, pad, roll and tile. Those ops are lowered before
// any back end sees them, so the reference is no oracle for them: these cases
// work out, for each index of the output, which element belongs there.

#include <algorithm>
#include <cstring>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "restride/cpu/reference/address.h"
#include "restride/kernels/arrange.h"
#include "restride/shape/odometer.h"
#include "restride/testing/differential.h"

namespace restride::test {
namespace {

using Views = Case::Views;
using reference::Address;

// The input position for a position of an output axis; none for the constant.
using PositionMap =
    std::function<std::optional<int64_t>(int axis, int64_t position)>;

// Adds the input and the output, and an oracle that follows `map`.
void ExpectMapped(Case& c, DType dtype, const Shape& input, const Shape& output,
                  const PositionMap& map, const Scalar& constant = {}) {
  c.Add(dtype, input, Access::kRead);
  c.Add(dtype, output, Access::kWrite);
  c.oracle = [=](Views v) {
    Dims from(output.rank());
    for (Odometer at(output); !at.done(); at.Next()) {
      bool inside = true;
      for (int axis = 0; axis < output.rank(); ++axis) {
        const std::optional<int64_t> position = map(axis, at.index()[axis]);
        inside &= position.has_value();
        from[axis] = position.value_or(0);
      }
      const void* element = constant.bits().bytes;
      if (inside) element = Address(v[0], from);
      std::memcpy(Address(v[1], at.index()), element, SizeOf(dtype));
    }
  };
}

Scalar DrawScalar(Random& random, DType dtype) {
  std::byte bytes[16];
  random.Fill(absl::MakeSpan(bytes));
  return random.Percent(20) ? Scalar() : Scalar::FromBits(dtype, bytes);
}

int64_t Modulo(int64_t a, int64_t n) { return (a % n + n) % n; }

// `position` counts from the input's first element, and may lie on either side.
std::optional<int64_t> Padded(int64_t position, int64_t extent, PadMode mode) {
  if (position >= 0 && position < extent) return position;
  if (mode == PadMode::kConstant) return std::nullopt;
  if (mode == PadMode::kWrap) return Modulo(position, extent);
  if (mode == PadMode::kEdge || extent == 1)
    return position < 0 ? 0 : extent - 1;
  while (position < 0 || position >= extent) {
    position = position < 0 ? -position : 2 * (extent - 1) - position;
  }
  return position;
}

// Tracks an output that grows axis by axis, and keeps it near the case's size.
class Growth {
 public:
  explicit Growth(const Shape& input) {
    for (const int64_t extent : input) size_ *= std::max<int64_t>(extent, 1);
    limit_ = 4 * size_ + 2000;
  }

  bool Allows(int64_t extent, int64_t grown) {
    const int64_t size =
        size_ / std::max<int64_t>(extent, 1) * std::max<int64_t>(grown, 1);
    if (size <= limit_) size_ = size;
    return size <= limit_;
  }

 private:
  int64_t size_ = 1;
  int64_t limit_;
};

TEST_P(DifferentialTest, Fill) {
  CheckRandomCases([](Case& c) {
    const DType dtype = DrawDType(c.random());
    const Scalar value = DrawScalar(c.random(), dtype);
    c.Add(dtype, DrawShape(c.random(), c.Elements(dtype)), Access::kWrite);
    c.name = "Fill";
    c.run = [=](const Backend& on, Views v) { return Fill(on, value, v[0]); };
  });
}

TEST_P(DifferentialTest, Pad) {
  CheckRandomCases([](Case& c) {
    Random& random = c.random();
    const DType dtype = DrawDType(random);
    const Shape input = DrawShape(random, c.Elements(dtype) / 4 + 1);
    Padding padding = random.Pick({PadMode::kConstant, PadMode::kEdge,
                                   PadMode::kReflect, PadMode::kWrap});
    padding.constant = DrawScalar(random, dtype);
    c.name =
        absl::StrCat("Pad in mode ", static_cast<int>(padding.mode), " by");

    std::vector<PadWidth> widths(input.rank());
    Shape output = input;
    Growth growth(input);
    for (int axis = input.rank() - 1; axis >= 0; --axis) {
      const int64_t most = random.Pick<int64_t>({0, 1, 3, 3, 4 * input[axis]});
      const PadWidth width = {random.Uniform(0, most), random.Uniform(0, most)};
      const int64_t grown = width.before + input[axis] + width.after;
      if (input[axis] == 0 && padding.mode != PadMode::kConstant) continue;
      if (!growth.Allows(input[axis], grown)) continue;
      widths[axis] = width;
      output[axis] = grown;
      absl::StrAppend(&c.name, " ", width.before, " before axis ", axis, ";");
    }
    ExpectMapped(
        c, dtype, input, output,
        [=](int axis, int64_t position) {
          return Padded(position - widths[axis].before, input[axis],
                        padding.mode);
        },
        padding.constant);
    c.run = [=](const Backend& on, Views v) {
      return Pad(on, v[0], widths, padding, v[1]);
    };
  });
}

TEST_P(DifferentialTest, Roll) {
  CheckRandomCases([](Case& c) {
    using Limits = std::numeric_limits<int64_t>;
    Random& random = c.random();
    const DType dtype = DrawDType(random);
    const Shape shape = DrawShape(random, c.Elements(dtype) / 2 + 1);
    Dims shifts(shape.rank() == 0 ? 0 : random.Pick({0, 1, 1, 2, 3, 6}));
    Dims axes;
    Dims total(shape.rank(), 0);
    for (int64_t& shift : shifts) {
      const int axis = random.Below(shape.rank());
      shift = random.Pick<int64_t>(
          {1, -1, random.Uniform(-999, 999), Limits::min(), Limits::max()});
      axes.push_back(random.Percent(50) ? axis : axis - shape.rank());
      if (shape[axis] > 0) total[axis] += shift % shape[axis];
    }
    ExpectMapped(c, dtype, shape, shape, [=](int axis, int64_t position) {
      return Modulo(position - total[axis], shape[axis]);
    });
    c.name =
        absl::StrCat("Roll by ", Listed{shifts}, " on axes ", Listed{axes});
    c.run = [=](const Backend& on, Views v) {
      return Roll(on, v[0], shifts, axes, v[1]);
    };
  });
}

// 2^11 copies, which is more than go to the back end at once.
TEST_P(DifferentialTest, RollOnManyAxes) {
  const Shape shape = Dims(11, 2);
  Case c(/*seed=*/1, /*bytes=*/0);
  ExpectMapped(c, DType::kU16, shape, shape,
               [](int, int64_t position) { return 1 - position; });
  c.run = [](const Backend& on, Views v) {
    return Roll(on, v[0], Dims(11, 1), {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10},
                v[1]);
  };
  Check(c);
}

TEST_P(DifferentialTest, Tile) {
  CheckRandomCases([](Case& c) {
    Random& random = c.random();
    const DType dtype = DrawDType(random);
    const Shape input = DrawShape(random, c.Elements(dtype) / 4 + 1);
    Dims repeats(random.Uniform(0, std::min(input.rank() + 2, kMaxRank)), 1);
    Shape tile = input;
    while (tile.dims().size() < repeats.size()) tile.Insert(0, 1);

    Shape output = tile;
    Growth growth(input);
    int axis = tile.rank();
    for (auto count = repeats.rbegin(); count != repeats.rend(); ++count) {
      --axis;
      const int64_t drawn =
          random.Percent(2) ? 0 : random.Pick({1, 1, 2, 3, 4, 33});
      if (growth.Allows(tile[axis], tile[axis] * drawn)) *count = drawn;
      output[axis] *= *count;
    }
    ExpectMapped(c, dtype, input, output, [=](int axis, int64_t position) {
      return position % tile[axis];
    });
    c.name = absl::StrCat("Tile by ", Listed{repeats});
    c.run = [=](const Backend& on, Views v) {
      return Tile(on, v[0], repeats, v[1]);
    };
  });
}

}  // namespace
}  // namespace restride::test
