// Compiled into each driver, with a macro for each platform that it links, so
// that timing the CPU never waits for a GPU compiler.

#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "restride/benchmarks/platform.h"
#include "restride/shape/status.h"

namespace restride::benchmarks {

absl::StatusOr<std::unique_ptr<Platform>> OpenPlatform(
    absl::string_view name, [[maybe_unused]] int threads) {
#ifdef RESTRIDE_WITH_CPU
  if (name == "cpu") return OpenCpu(threads);
#endif
#ifdef RESTRIDE_WITH_EMULATOR
  if (name == "emulator") return OpenEmulator();
#endif
#ifdef RESTRIDE_WITH_CUDA
  if (name == "cuda") return on_cuda::OpenGpu();
#endif
#ifdef RESTRIDE_WITH_HIP
  if (name == "hip") return on_hip::OpenGpu();
#endif
  return InvalidArgument("this binary was built without --backend=", name);
}

}  // namespace restride::benchmarks
