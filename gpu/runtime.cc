#include "restride/gpu/runtime.h"

#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "restride/gpu/kernel.h"

namespace restride::gpu {

absl::Status Runtime::NoSuchKernel(const Launch& launch) {
  return absl::InternalError(
      absl::StrCat("Kernel family ", static_cast<int>(launch.kernel.family),
                   " has no variant ", launch.kernel.variant, " that takes ",
                   launch.args_bytes, " bytes of arguments"));
}

absl::Status Runtime::TakeRecordedError() const {
  // An exchange, so that a report that arrives meanwhile is not wiped out.
  DataError none = DataError::kNone;
  DataError error = DataError::kNone;
  __atomic_exchange(&record_on_host_->error, &none, &error, __ATOMIC_ACQUIRE);
  if (error == DataError::kNone) return absl::OkStatus();
  if (error == DataError::kZeroDivisor) {
    return absl::InvalidArgumentError(
        "Integer division: a divisor was zero, in work queued earlier");
  }
  const int64_t index =
      __atomic_load_n(&record_on_host_->index, __ATOMIC_RELAXED);
  const int64_t extent =
      __atomic_load_n(&record_on_host_->extent, __ATOMIC_RELAXED);
  return absl::OutOfRangeError(
      absl::StrCat(error == DataError::kGatherIndex ? "Gather" : "Scatter",
                   ": index ", index, " is out of range for an axis of extent ",
                   extent, ", in work queued earlier"));
}

}  // namespace restride::gpu
