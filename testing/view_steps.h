// An oracle for the view algebra that knows nothing of strides: it lists the
// position of every element, and moves those as each view's definition says.

#ifndef RESTRIDE_TESTING_VIEW_STEPS_H_
#define RESTRIDE_TESTING_VIEW_STEPS_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "restride/kernels/view.h"
#include "restride/shape/shape.h"
#include "restride/testing/random.h"

namespace restride::test {

struct IndexMap {
  // Element i is at position i.
  static IndexMap Dense(const Shape& shape);

  std::vector<int64_t> shape;
  std::vector<int64_t> positions;  // In row-major order of the indices.
};

// One call of a view method, whose arguments are at times bad.
struct ViewStep {
  std::string name;
  std::function<View(const View&)> apply;
  std::function<absl::StatusOr<Shape>(const Shape&)> infer;
  // Nothing if the arguments are bad.
  std::optional<IndexMap> result;
  // The arguments are good, but no strides give `result`.
  bool needs_copy = false;
};

ViewStep DrawViewStep(Random& random, const IndexMap& from);

}  // namespace restride::test

#endif  // RESTRIDE_TESTING_VIEW_STEPS_H_
