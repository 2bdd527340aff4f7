// Transposes a matrix on the GPU, or says that there is none.

#include <cstdlib>
#include <iostream>
#include <vector>

#include "restride/restride.h"

#ifdef USE_HIP
#include "restride/gpu/hip/backend.h"
constexpr auto MakeBackend = restride::MakeHipBackend;
#else
#include "restride/gpu/cuda/backend.h"
constexpr auto MakeBackend = restride::MakeCudaBackend;
#endif

absl::Status CheckTranspose(const restride::Backend& gpu) {
  using restride::ViewOf;
  std::vector<float> host = {1, 2, 3, 4, 5, 6};
  RESTRIDE_ASSIGN_OR_RETURN(auto matrix,
                            Upload(gpu, ViewOf(host).Reshape({2, 3})));
  RESTRIDE_RETURN_IF_ERROR(
      Download(gpu, matrix.Permute({1, 0}), ViewOf(host).Reshape({3, 2})));
  if (host == std::vector<float>{1, 4, 2, 5, 3, 6}) return absl::OkStatus();
  return absl::InternalError("The transpose is wrong");
}

int main() {
  const auto gpu = MakeBackend(0, nullptr);
  const char* required = std::getenv("RESTRIDE_REQUIRE_GPU");
  if (absl::IsUnavailable(gpu.status()) &&
      (required == nullptr || *required == '0')) {
    std::cout << "linked and started, but skipped: " << gpu.status() << "\n";
    return 0;
  }
  const absl::Status status = gpu.ok() ? CheckTranspose(*gpu) : gpu.status();
  std::cout << status << "\n";
  return status.ok() ? 0 : 1;
}
