// The errors in an op's data, as every back end words them.

#ifndef RESTRIDE_KERNELS_DATA_ERRORS_H_
#define RESTRIDE_KERNELS_DATA_ERRORS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace restride {

inline absl::Status ZeroDivisorError() {
  return absl::InvalidArgumentError("Integer division: a divisor was zero");
}

// `op` is "Gather" or "Scatter".
inline absl::Status BadIndexError(const char* op, int64_t index,
                                  int64_t extent) {
  return absl::OutOfRangeError(
      absl::StrCat(op, ": index ", index,
                   " is out of range for an axis of extent ", extent));
}

}  // namespace restride

#endif  // RESTRIDE_KERNELS_DATA_ERRORS_H_
