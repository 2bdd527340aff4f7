#include "restride/testing/layouts.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace restride::test {
namespace {

// `extent`, or one near it that sits on a boundary of vectors or tiles.
int64_t NearBoundary(Random& random, int64_t extent) {
  int64_t power = 1;
  while (power * 3 / 2 < extent) power *= 2;
  switch (random.Below(6)) {
    case 0:
    case 1:
      return power;
    case 2:
      return std::max<int64_t>(1, power + random.Pick({-1, 1}));
    case 3:
      return extent > 8 ? extent / 8 * 8 : extent;
    default:
      return extent;
  }
}

// As in a tensor network: tiny extents until there are enough, then ones.
Dims DrawManyAxes(Random& random, int64_t elements, int rank) {
  Dims extents(rank, 1);
  const bool all_twos = random.Percent(50);
  for (int64_t& extent : extents) {
    if (elements < 2) break;
    extent = all_twos ? 2 : random.Uniform(2, 5);
    elements /= extent;
  }
  random.Shuffle(extents);
  return extents;
}

Dims DrawFewAxes(Random& random, int64_t elements, int rank) {
  Dims extents;
  // Channels, heads and the like: one short axis, most often the last.
  const bool has_short = rank > 1 && random.Percent(40);
  if (has_short) {
    extents.push_back(random.LogUniform(2, 32));
    elements = std::max<int64_t>(1, elements / extents.back());
  }
  // Sides of like length make whole tiles; unlike ones make long rows.
  const double spread = random.Pick({1.5, 4.0, 64.0});
  for (int left = rank - (has_short ? 1 : 0); left > 0; --left) {
    const double even = std::pow(static_cast<double>(elements), 1.0 / left);
    const auto bound = [&](double extent) {
      return std::clamp<int64_t>(std::llround(extent), 1, elements);
    };
    const int64_t extent = left == 1 ? elements
                                     : random.LogUniform(bound(even / spread),
                                                         bound(even * spread));
    extents.insert(extents.begin(), NearBoundary(random, extent));
    elements = std::max<int64_t>(1, elements / extents.front());
  }
  if (random.Percent(40)) random.Shuffle(extents);
  return extents;
}

// The axes that are longer than 1, as they lie in memory: innermost first.
Dims DrawOrder(Random& random, const Shape& shape) {
  Dims order;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (shape[axis] > 1) order.push_back(axis);
  }
  if (order.size() < 2 || random.Percent(50)) return order;
  const int other = 1 + random.Below(order.size() - 1);
  switch (random.Below(5)) {
    case 0:
      std::swap(order[random.Below(other)], order[other]);
      break;
    case 1:  // Channels last against channels first, and back.
      std::rotate(order.begin(), order.begin() + 1, order.begin() + other + 1);
      break;
    case 2:
      std::rotate(order.begin(), order.begin() + other,
                  order.begin() + other + 1);
      break;
    case 3:
      std::reverse(order.begin(), order.end());
      break;
    default:
      random.Shuffle(order);
  }
  return order;
}

// A stride of `dense` or more that leaves gaps, as a step or a crop does.
int64_t DrawGappedStride(Random& random, int64_t dense) {
  if (dense == 1) return random.Pick({2, 2, 2, 3, 3, 4, 5, 8, 17});
  switch (random.Below(4)) {
    case 0:
      return dense * random.Uniform(2, 3);
    case 1:
      return (dense / 16 + 1) * 16;
    default:
      return dense + random.LogUniform(1, dense);
  }
}

}  // namespace

DType DrawDType(Random& random) {
  const int bytes = random.Pick({1, 1, 1, 2, 2, 2, 4, 4, 4, 8, 8, 16});
  while (true) {
    const DType dtype = AllDTypes()[random.Below(kNumDTypes)];
    if (SizeOf(dtype) == bytes) return dtype;
  }
}

Shape DrawShape(Random& random, int64_t elements, int max_rank) {
  if (max_rank == 0 || (elements == 1 && random.Percent(30))) return {};
  Dims extents;
  if (max_rank > 6 && random.Percent(8)) {
    const auto rank = static_cast<int>(
        random.Percent(20) ? max_rank : random.LogUniform(7, max_rank));
    extents = DrawManyAxes(random, elements, rank);
  } else {
    const int rank = random.Pick({1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6});
    extents = DrawFewAxes(random, elements, std::min(rank, max_rank));
  }
  if (elements < 1000 && random.Percent(3)) {
    extents[random.Below(extents.size())] = 0;
  }
  return extents;
}

Layout DrawLayout(Random& random, const Shape& shape, Access access) {
  const int64_t elements = *shape.NumElements();
  const Dims order = DrawOrder(random, shape);
  // Each trait is absent from most layouts, or few would take a fast path.
  const int gaps = random.Pick({0, 0, 0, 0, 30, 60});
  const int flips = random.Pick({0, 0, 0, 0, 0, 30, 70});
  const int repeats = access == Access::kRead && random.Percent(20) ? 40 : 0;
  const bool sheared = order.size() > 1 && random.Percent(2);

  Dims strides(shape.rank());
  for (int64_t& stride : strides) {
    stride = random.Pick<int64_t>({0, 1, -1, 7, 999, -12345, elements});
  }
  int64_t span = 1;   // Of the axes placed so far.
  int64_t dense = 1;  // The stride that would continue them.
  int64_t left = elements;
  for (size_t i = 0; i < order.size() && elements > 0; ++i) {
    const int64_t extent = shape[static_cast<int>(order[i])];
    int64_t stride = dense;
    if (sheared && i < 2) {
      // Strides of 2 and of an odd number interleave, and never collide.
      stride = i == 0 ? 2 : shape[static_cast<int>(order[0])] | 1;
    } else if (random.Percent(repeats)) {
      stride = random.Percent(50) ? 0 : random.LogUniform(1, span);
    } else if (random.Percent(gaps)) {
      const int64_t gapped = DrawGappedStride(random, dense);
      if (gapped * left <= 5 * elements + 4096) stride = gapped;
    }
    span += stride * (extent - 1);
    dense = std::max(span, stride * extent);
    left /= extent;
    strides[order[i]] = random.Percent(flips) ? -stride : stride;
  }
  return *Layout::Covering(shape, strides);
}

}  // namespace restride::test
