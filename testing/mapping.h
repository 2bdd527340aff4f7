// Host memory between two pages that fault on any access. It costs nothing
// until it is touched, so it may be larger than the machine's memory.

#ifndef RESTRIDE_TESTING_MAPPING_H_
#define RESTRIDE_TESTING_MAPPING_H_

#include <cstddef>
#include <memory>

#include "absl/status/statusor.h"

namespace restride::test {

// Which end of the memory touches its guard page.
enum class Guard { kBefore, kAfter };

// `bytes` of zeros. With Guard::kBefore they start on a page's boundary.
absl::StatusOr<std::shared_ptr<void>> MapGuarded(size_t bytes, Guard guard);

}  // namespace restride::test

#endif  // RESTRIDE_TESTING_MAPPING_H_
