#include "restride/gpu/runtime.h"

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "restride/gpu/kernel.h"
#include "restride/kernels/data_errors.h"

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
  if (error == DataError::kZeroDivisor) return ZeroDivisorError();
  return BadIndexError(
      error == DataError::kGatherIndex ? "Gather" : "Scatter",
      __atomic_load_n(&record_on_host_->index, __ATOMIC_RELAXED),
      __atomic_load_n(&record_on_host_->extent, __ATOMIC_RELAXED));
}

}  // namespace restride::gpu
