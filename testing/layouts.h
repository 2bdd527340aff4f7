// Random shapes and layouts, drawn so that they reach tuned kernels: their fast
// paths, the edges of those, and the layouts that only a fallback can take.

#ifndef RESTRIDE_TESTING_LAYOUTS_H_
#define RESTRIDE_TESTING_LAYOUTS_H_

#include <cstdint>

#include "restride/shape/dtype.h"
#include "restride/shape/layout.h"
#include "restride/shape/shape.h"
#include "restride/testing/random.h"

namespace restride::test {

// Any dtype, with the narrow widths, which are the hardest to move, most often.
DType DrawDType(Random& random);

// A shape of very roughly `elements`, and of at most `max_rank` axes. Extents
// are odd, tiny, near powers of two or multiples of a vector. A few shapes are
// empty or of high rank, and those of one element may have rank 0.
Shape DrawShape(Random& random, int64_t elements, int max_rank = kMaxRank);

enum class Access : uint8_t {
  kRead,   // Elements may repeat, as in a broadcast or in sliding windows.
  kWrite,  // They never do.
};

// A layout whose lowest element is at position 0: dense, permuted, cropped,
// stepped or flipped, with odd strides on axes of extent 1. It spans a few
// times its element count at most, or a few thousand elements.
Layout DrawLayout(Random& random, const Shape& shape, Access access);

}  // namespace restride::test

#endif  // RESTRIDE_TESTING_LAYOUTS_H_
