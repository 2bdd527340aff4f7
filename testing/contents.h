// Operands of a case whose values matter, where random bytes would not do.

#ifndef RESTRIDE_TESTING_CONTENTS_H_
#define RESTRIDE_TESTING_CONTENTS_H_

#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/view.h"
#include "restride/shape/dtype.h"
#include "restride/testing/case.h"
#include "restride/testing/elements.h"

namespace restride::test {

// Any dtype that is not complex.
DType DrawRealDType(Random& random);

// Visits the elements of a host view in row-major order.
void ForEachElement(const View& view,
                    absl::FunctionRef<void(std::byte*)> visit);

// Sets the whole storage of an operand of a real dtype as DrawElement would.
void DrawContents(Case& c, int operand);

// Adds a contiguous 1-D operand with these elements.
int AddElements(Case& c, DType dtype, const Bytes& elements);

// Runs a scatter of so many indices with exactly the scratch that it asks for,
// `skew` bytes into an allocation, and waits for it.
absl::Status WithScratch(const Backend& on, int64_t num_indices, int skew,
                         absl::FunctionRef<absl::Status(const View&)> scatter);

}  // namespace restride::test

#endif  // RESTRIDE_TESTING_CONTENTS_H_
