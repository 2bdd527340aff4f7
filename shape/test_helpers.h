// Puts results and refusals in one form, so that a test compares text.

#ifndef RESTRIDE_SHAPE_TEST_HELPERS_H_
#define RESTRIDE_SHAPE_TEST_HELPERS_H_

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "restride/shape/layout.h"
#include "restride/shape/odometer.h"
#include "restride/shape/shape.h"

namespace restride::test {

inline constexpr int64_t kMin = std::numeric_limits<int64_t>::min();
inline constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
inline constexpr int64_t k2To32 = int64_t{1} << 32;
inline constexpr char kRefused[] = "refused";

template <typename T>
std::string Text(const T& value) {
  return absl::StrCat(value);
}
inline std::string Text(const Dims& dims) { return Shape(dims).ToString(); }
template <typename T>
std::string Text(const std::vector<T>& list) {
  return absl::StrJoin(list, " ");
}
template <typename T>
std::string Text(const absl::StatusOr<T>& result) {
  return result.ok() ? Text(*result) : kRefused;
}

// The position of each element, in row-major order.
inline std::vector<int64_t> Positions(const Layout& layout) {
  std::vector<int64_t> positions;
  for (Odometer at(layout.shape()); !at.done(); at.Next()) {
    positions.push_back(layout.offset() + BroadcastOffset(at.index(),
                                                          layout.shape(),
                                                          layout.strides()));
  }
  return positions;
}

}  // namespace restride::test

#endif  // RESTRIDE_SHAPE_TEST_HELPERS_H_
