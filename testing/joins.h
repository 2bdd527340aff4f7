// Random operands for the ops that take many.

#ifndef RESTRIDE_TESTING_JOINS_H_
#define RESTRIDE_TESTING_JOINS_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "restride/shape/dtype.h"
#include "restride/shape/shape.h"
#include "restride/testing/case.h"
#include "restride/testing/layouts.h"

namespace restride::test {

// Mostly a handful, and now and then thousands.
int64_t DrawOperandCount(Random& random);

struct JoinShapes {
  Shape whole;
  int axis = 0;  // Negative at times.
  std::vector<Shape> pieces;
};

// A whole of roughly `elements`, and its pieces: equal, unequal or empty.
JoinShapes DrawJoinShapes(Random& random, int64_t elements, bool stacked);

// Adds an operand for each shape. They are dense, laid out alike or each
// different, and lie in allocations of their own or back to back in one.
void AddPieces(Case& to, DType dtype, absl::Span<const Shape> shapes,
               Access access);

}  // namespace restride::test

#endif  // RESTRIDE_TESTING_JOINS_H_
