#include <memory>

#include "restride/benchmarks/platform.h"
#include "restride/benchmarks/runtime_platform.h"
#include "restride/testing/emulator/emulator.h"

namespace restride::benchmarks {

std::unique_ptr<Platform> OpenEmulator() {
  return std::make_unique<RuntimePlatform>(
      gpu::MakeEmulator(), "The GPU emulator, which shows no speed");
}

}  // namespace restride::benchmarks
