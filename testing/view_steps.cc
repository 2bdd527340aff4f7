#include "restride/testing/view_steps.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "absl/functional/function_ref.h"
#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "restride/shape/infer_view.h"

namespace restride::test {
namespace {

using List = std::vector<int64_t>;

// Views that repeat elements are drawn only below this size.
constexpr size_t kSmall = 500;

int64_t Count(const List& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1},
                         std::multiplies<>());
}

List IndexOf(int64_t element, const List& shape) {
  List index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; element /= shape[axis]) {
    index[axis] = element % shape[axis];
  }
  return index;
}

int64_t PositionOf(const IndexMap& map, const List& index) {
  int64_t element = 0;
  for (size_t axis = 0; axis < index.size(); ++axis) {
    element = element * map.shape[axis] + index[axis];
  }
  return map.positions.at(element);
}

// `to_source` turns an index of `shape` into one of `from`.
IndexMap Remap(const IndexMap& from, const List& shape,
               absl::FunctionRef<void(List&)> to_source) {
  IndexMap map = {shape, {}};
  for (int64_t element = 0; element < Count(shape); ++element) {
    List index = IndexOf(element, shape);
    to_source(index);
    map.positions.push_back(PositionOf(from, index));
  }
  return map;
}

// Keeps `kept` of the positions on `axis`.
IndexMap Keep(const IndexMap& from, int axis, const List& kept) {
  List shape = from.shape;
  shape[axis] = static_cast<int64_t>(kept.size());
  return Remap(from, shape,
               [&](List& index) { index[axis] = kept[index[axis]]; });
}

// Whether a step along each axis always moves by the same distance.
bool HasStrides(const IndexMap& map) {
  for (size_t axis = 0; axis < map.shape.size(); ++axis) {
    std::optional<int64_t> stride;
    for (int64_t element = 0; element < Count(map.shape); ++element) {
      List next = IndexOf(element, map.shape);
      if (++next[axis] == map.shape[axis]) continue;
      const int64_t distance = PositionOf(map, next) - map.positions[element];
      if (stride.value_or(distance) != distance) return false;
      stride = distance;
    }
  }
  return true;
}

// An argument that picks one of `count` things, from either end, or misses.
struct Choice {
  Choice(Random& random, int64_t count) {
    given = count == 0 || random.Percent(6) ? random.Pick({count, -count - 1})
                                            : random.Uniform(-count, count - 1);
    ok = given >= -count && given < count;
    at = static_cast<int>(given < 0 ? given + count : given);
  }

  int64_t given;
  bool ok;
  int at;
};

int Rank(const IndexMap& map) { return static_cast<int>(map.shape.size()); }

// Python's definition: walk from the start while before the stop.
List Walk(const Range& range, int64_t extent) {
  const auto from_end = [&](int64_t bound) {
    return bound < 0 ? bound + extent : bound;
  };
  const bool up = range.step > 0;
  int64_t start = up ? 0 : extent - 1;
  if (range.start) {
    start = up ? std::max(from_end(*range.start), start)
               : std::min(from_end(*range.start), start);
  }
  List kept;
  for (absl::int128 i = start; i >= 0 && i < extent; i += range.step) {
    if (range.stop &&
        (up ? i >= from_end(*range.stop) : i <= from_end(*range.stop)))
      break;
    kept.push_back(static_cast<int64_t>(i));
  }
  return kept;
}

ViewStep DrawSlice(Random& random, const IndexMap& from) {
  using Limits = std::numeric_limits<int64_t>;
  const Choice axis(random, Rank(from));
  const int64_t extent = axis.ok ? from.shape[axis.at] : 1;
  const auto bound = [&]() -> std::optional<int64_t> {
    if (random.Percent(45)) return std::nullopt;
    if (random.Percent(10)) return random.Pick({Limits::min(), Limits::max()});
    return random.Uniform(-extent - 2, extent + 2);
  };
  const Range range = {bound(), bound(),
                       random.Pick<int64_t>({1, 1, 1, -1, -1, 2, -2, 3, -3, 0,
                                             Limits::min(), Limits::max()})};
  const auto text = [](std::optional<int64_t> b) {
    return b ? absl::StrCat(*b) : "";
  };
  ViewStep step = {
      absl::StrCat("Slice ", axis.given, " ", text(range.start), ":",
                   text(range.stop), ":", range.step),
      [=](const View& v) { return v.Slice(axis.given, range); },
      [=](const Shape& s) { return InferSlice(s, axis.given, range); }};
  if (axis.ok && range.step != 0)
    step.result = Keep(from, axis.at, Walk(range, extent));
  return step;
}

ViewStep DrawFlip(Random& random, const IndexMap& from) {
  const Choice axis(random, Rank(from));
  ViewStep step = {
      absl::StrCat("Flip ", axis.given),
      [=](const View& v) { return v.Flip(axis.given); },
      [=](const Shape& s) { return InferSlice(s, axis.given, {{}, {}, -1}); }};
  if (!axis.ok) return step;
  step.result = Remap(from, from.shape, [&](List& index) {
    index[axis.at] = from.shape[axis.at] - 1 - index[axis.at];
  });
  return step;
}

IndexMap Dropped(const IndexMap& from, int axis, int64_t position) {
  IndexMap map = Keep(from, axis, {position});
  map.shape.erase(map.shape.begin() + axis);
  return map;
}

ViewStep DrawSelect(Random& random, const IndexMap& from) {
  const Choice axis(random, Rank(from));
  const Choice index(random, axis.ok ? from.shape[axis.at] : 1);
  ViewStep step = {
      absl::StrCat("Select ", axis.given, " ", index.given),
      [=](const View& v) { return v.Select(axis.given, index.given); },
      [=](const Shape& s) { return InferSelect(s, axis.given, index.given); }};
  if (axis.ok && index.ok) step.result = Dropped(from, axis.at, index.at);
  return step;
}

ViewStep DrawSqueeze(Random& random, const IndexMap& from) {
  const Choice axis(random, Rank(from));
  ViewStep step = {absl::StrCat("Squeeze ", axis.given),
                   [=](const View& v) { return v.Squeeze(axis.given); },
                   [=](const Shape& s) { return InferSqueeze(s, axis.given); }};
  if (axis.ok && from.shape[axis.at] == 1)
    step.result = Dropped(from, axis.at, 0);
  return step;
}

ViewStep DrawUnsqueeze(Random& random, const IndexMap& from) {
  const Choice axis(random, Rank(from) + 1);
  ViewStep step = {
      absl::StrCat("Unsqueeze ", axis.given),
      [=](const View& v) { return v.Unsqueeze(axis.given); },
      [=](const Shape& s) { return InferUnsqueeze(s, axis.given); }};
  if (!axis.ok) return step;
  step.result = from;
  step.result->shape.insert(step.result->shape.begin() + axis.at, 1);
  return step;
}

ViewStep DrawPermute(Random& random, const IndexMap& from) {
  List order(Rank(from));
  std::iota(order.begin(), order.end(), 0);
  random.Shuffle(order);
  const bool repeats = order.size() > 1 && random.Percent(6);
  if (repeats) order[0] = order[1];
  List axes = order;
  for (int64_t& axis : axes) axis -= random.Pick({0, Rank(from)});
  ViewStep step = {absl::StrCat("Permute ", Listed{axes}),
                   [=](const View& v) { return v.Permute(axes); },
                   [=](const Shape& s) { return s.Transpose(axes); }};
  if (repeats) return step;
  List shape;
  for (const int64_t axis : order) shape.push_back(from.shape[axis]);
  step.result = Remap(from, shape, [&](List& index) {
    const List permuted = index;
    for (size_t i = 0; i < order.size(); ++i) index[order[i]] = permuted[i];
  });
  return step;
}

ViewStep DrawBroadcast(Random& random, const IndexMap& from) {
  List target = from.shape;
  bool ok = true;
  for (int64_t& extent : target) {
    if (extent == 1) {
      extent = random.Pick({0, 1, 1, 1, 2, 2, 2, 3});
    } else if (random.Percent(3)) {
      extent = random.Pick<int64_t>({1, extent + 1});
      ok = false;
    }
  }
  const int added = random.Below(3);
  target.insert(target.begin(), added, 2);
  ViewStep step = {absl::StrCat("BroadcastTo ", Listed{target}),
                   [=](const View& v) { return v.BroadcastTo(target); },
                   [=](const Shape& s) { return InferBroadcastTo(s, target); }};
  if (!ok) return step;
  step.result = Remap(from, target, [&](List& index) {
    index.erase(index.begin(), index.begin() + added);
    for (int axis = 0; axis < Rank(from); ++axis)
      index[axis] %= from.shape[axis];
  });
  return step;
}

ViewStep DrawDiagonal(Random& random, const IndexMap& from) {
  const Choice rows(random, Rank(from));
  const Choice columns(random, Rank(from));
  const int64_t offset = random.Pick({0, 0, 0, 1, -1, 2, -3});
  ViewStep step = {
      absl::StrCat("Diagonal ", offset, " ", rows.given, " ", columns.given),
      [=](const View& v) {
        return v.Diagonal(offset, rows.given, columns.given);
      },
      [=](const Shape& s) {
        return InferDiagonal(s, offset, rows.given, columns.given);
      }};
  if (!rows.ok || !columns.ok || rows.at == columns.at) return step;
  List crossed;  // The rows that the diagonal crosses.
  for (int64_t row = 0; row < from.shape[rows.at]; ++row) {
    if (row + offset >= 0 && row + offset < from.shape[columns.at])
      crossed.push_back(row);
  }
  List shape;
  for (int axis = 0; axis < Rank(from); ++axis) {
    if (axis != rows.at && axis != columns.at)
      shape.push_back(from.shape[axis]);
  }
  shape.push_back(static_cast<int64_t>(crossed.size()));
  step.result = Remap(from, shape, [&](List& index) {
    const int64_t row = crossed[index.back()];
    index.pop_back();
    index.insert(index.begin() + std::min(rows.at, columns.at), 0);
    index.insert(index.begin() + std::max(rows.at, columns.at), 0);
    index[rows.at] = row;
    index[columns.at] = row + offset;
  });
  return step;
}

ViewStep DrawWindows(Random& random, const IndexMap& from) {
  const Choice axis(random, Rank(from));
  const int64_t size = random.Pick({0, 1, 2, 2, 3, 3, 5});
  const int64_t hop = random.Pick({0, 1, 1, 1, 2, 2, 7});
  ViewStep step = {
      absl::StrCat("Windows ", axis.given, " ", size, " ", hop),
      [=](const View& v) { return v.Windows(axis.given, size, hop); },
      [=](const Shape& s) { return InferWindows(s, axis.given, size, hop); }};
  if (!axis.ok || size == 0 || hop == 0 || size > from.shape[axis.at])
    return step;
  List shape = from.shape;
  shape[axis.at] = 0;
  while (shape[axis.at] * hop + size <= from.shape[axis.at]) ++shape[axis.at];
  shape.push_back(size);
  step.result = Remap(from, shape, [&](List& index) {
    index[axis.at] = index[axis.at] * hop + index.back();
    index.pop_back();
  });
  return step;
}

// Regroups the prime factors of the extents, mostly in their order.
ViewStep DrawReshape(Random& random, const IndexMap& from) {
  List factors;
  for (int64_t extent : from.shape) {
    if (extent == 0 || random.Percent(10))
      factors.push_back(extent == 0 ? 0 : 1);
    for (int64_t prime = 2; extent > 1; ++prime) {
      for (; extent % prime == 0; extent /= prime) factors.push_back(prime);
    }
  }
  if (random.Percent(25)) random.Shuffle(factors);
  List shape;
  for (const int64_t factor : factors) {
    if (shape.empty() || random.Percent(50)) shape.push_back(1);
    shape.back() *= factor;
  }
  List target = shape;
  const bool too_many = !from.positions.empty() && random.Percent(6);
  if (too_many) {
    target.push_back(2);
  } else if (!from.positions.empty() && !target.empty() && random.Percent(50)) {
    target[random.Below(target.size())] = -1;
  }
  ViewStep step = {absl::StrCat("Reshape ", Listed{target}),
                   [=](const View& v) { return v.Reshape(target); },
                   [=](const Shape& s) { return s.Reshape(target); }};
  if (too_many) return step;
  step.result = {shape, from.positions};
  step.needs_copy = !HasStrides(*step.result);
  return step;
}

}  // namespace

IndexMap IndexMap::Dense(const Shape& shape) {
  IndexMap map = {{shape.begin(), shape.end()}, {}};
  map.positions.resize(Count(map.shape));
  std::iota(map.positions.begin(), map.positions.end(), 0);
  return map;
}

ViewStep DrawViewStep(Random& random, const IndexMap& from) {
  if (from.positions.size() < kSmall && Rank(from) < 8 && random.Percent(20)) {
    return random.Pick({DrawBroadcast, DrawWindows})(random, from);
  }
  return random.Pick({DrawSlice, DrawSlice, DrawSlice, DrawFlip, DrawSelect,
                      DrawSqueeze, DrawUnsqueeze, DrawPermute, DrawPermute,
                      DrawDiagonal, DrawReshape, DrawReshape})(random, from);
}

}  // namespace restride::test
