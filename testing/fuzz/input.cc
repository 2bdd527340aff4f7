#include "restride/testing/fuzz/input.h"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace restride::fuzz {

int64_t Input::Number() {
  const int tag = Byte();
  if (tag < 168) return (tag + 1) % 6;
  if (tag < 192) return -1 - tag % 3;
  if (tag < 216) return Byte();
  uint64_t bits = 0;
  if (tag < 250) {
    const int power = tag < 236 ? 63 - Below(6) : Below(64);
    bits = (uint64_t{1} << power) + Below(3) - 1;
    if (tag % 4 == 0) bits = -bits;
  } else {
    for (int i = 0; i < 8; ++i) bits = bits << 8 | Byte();
  }
  return static_cast<int64_t>(bits);
}

Dims Input::Numbers(int count) {
  Dims numbers(OneIn(64) ? Rank() : count);
  for (int64_t& number : numbers) number = Number();
  return numbers;
}

Dims Input::Extents(int count) {
  Dims extents = Numbers(count);
  if (OneIn(8)) return extents;
  for (int64_t& extent : extents) {
    if (extent < 0) extent = ~extent;
  }
  return extents;
}

Dims Input::Axes(int count, int rank) {
  if (count > rank || OneIn(16)) return Numbers(count);
  Dims axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  for (int i = 0; i < count; ++i) {
    std::swap(axes[i], axes[i + Below(rank - i)]);
    if (OneIn(4)) axes[i] -= rank;
  }
  axes.resize(count);
  return axes;
}

void Require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "Broken promise: %s\n", promise);
  std::abort();
}

}  // namespace restride::fuzz
