// Inputs that try a cast or an arithmetic op, and the rule by which results are
// compared.

#ifndef RESTRIDE_TESTING_ELEMENTS_H_
#define RESTRIDE_TESTING_ELEMENTS_H_

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "restride/shape/dtype.h"

namespace restride::test {

using Bytes = std::vector<std::byte>;

// One element of a real dtype, drawn so that rounding ties and their
// neighbours, the ends of every dtype's range, subnormals, zeros of both signs,
// infinities and NaNs all come up often.
void DrawElement(DType dtype, std::mt19937_64& random, std::byte* to);
Bytes DrawElements(DType dtype, size_t count, std::mt19937_64& random);

// Every bit pattern of an 8- or 16-bit dtype. For a wider one, the operands of
// OperandPairs.
Bytes CastSources(DType dtype);

// Operands for a binary op: every pair of an 8-bit dtype; otherwise drawn ones,
// then every pair of its edge values.
struct Operands {
  Bytes a;
  Bytes b;
};
Operands OperandPairs(DType dtype);

// Whether two elements have the same bits, or are both NaN.
bool SameResult(DType dtype, const std::byte* a, const std::byte* b);

// Describes the first of the dense, real elements that is not SameResult, or
// returns an empty string.
std::string FirstDifference(DType dtype, absl::Span<const std::byte> actual,
                            absl::Span<const std::byte> expected);

}  // namespace restride::test

#endif  // RESTRIDE_TESTING_ELEMENTS_H_
