// Shape inference alone, as a graph compiler would use it.

#include "restride/shape/infer_join.h"
#include "restride/shape/shape.h"

int main() {
  using restride::kUnknown;
  const auto shape = restride::InferConcat({{kUnknown, 3}, {kUnknown, 4}}, 1);
  return shape.ok() && *shape == restride::Shape{kUnknown, 7} ? 0 : 1;
}
