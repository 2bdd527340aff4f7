// libFuzzer's entry point. RESTRIDE_FUZZ_TARGET names the body to run.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "restride/cpu/backend.h"
#include "restride/testing/fuzz/input.h"
#include "restride/testing/fuzz/targets.h"

namespace restride::fuzz {
namespace {

// With one thread an input always takes the same path.
bool OpsOnCpu(Input& in) {
  CpuOptions options;
  options.threads = 1;
  options.cache_bytes = in.Below(2);
  return Ops(in, CpuBackend(options));
}

auto* ChooseBody() {
  const char* const given = std::getenv("RESTRIDE_FUZZ_TARGET");
  const std::string_view name = given == nullptr ? "" : given;
  if (name == "views") return &Views;
  if (name == "inference") return &Inference;
  if (name == "dlpack") return &DLPack;
  Require(name == "ops",
          "RESTRIDE_FUZZ_TARGET is views, inference, ops or dlpack");
  return &OpsOnCpu;
}

}  // namespace
}  // namespace restride::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static auto* const body = restride::fuzz::ChooseBody();
  restride::fuzz::Input in({data, size});
  body(in);
  return 0;
}
