// The differential suite on the tuned CPU back end.

#include "restride/cpu/backend.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "hwy/highway.h"
#include "restride/cpu/machine.h"
#include "restride/testing/differential.h"

namespace restride::test {
namespace {

// A `simd` of 0 leaves the choice to Highway.
Target CpuTarget(const std::string& name, int64_t simd,
                 std::optional<cpu::Core> core, const CpuOptions& options) {
  Target target = {name, [=]() -> std::shared_ptr<const Backend> {
                     hwy::SetSupportedTargetsForTest(simd);
                     cpu::SetCoreForTest(core);
                     return std::make_shared<CpuBackend>(options);
                   }};
  if (simd != 0) {
    // Small calls take a short cut past the walks, which these are to reach.
    target.cases = 60;
    target.large_percent = 50;
    target.max_bytes = 512 << 10;
    target.huge = false;
  }
  return target;
}

std::vector<Target> Targets() {
  // Treats any op as huge: streamed, and cut at odd places among threads.
  CpuOptions streaming;
  streaming.threads = 3;
  streaming.cache_bytes = 1;
  streaming.bytes_per_thread = 1024;

  CpuOptions backwards;
  backwards.threads = 7;
  // Prefetches from two thirds of this on, and seldom streams.
  backwards.cache_bytes = 384 << 10;
  backwards.bytes_per_thread = 1024;
  backwards.parallel_for = [](int tasks, absl::FunctionRef<void(int)> task) {
    while (tasks > 0) task(--tasks);
  };

  std::vector<Target> targets = {
      CpuTarget("Default", 0, std::nullopt, {}),
      CpuTarget("SlowStreams", hwy::SupportedAndGeneratedTargets()[0],
                cpu::Core::kSkylakeServer, streaming)};
  for (const int64_t simd : hwy::SupportedAndGeneratedTargets()) {
    const std::string name = hwy::TargetName(simd);
    targets.push_back(
        CpuTarget(name + "_Streaming", simd, cpu::Core::kZen4, streaming));
    targets.push_back(
        CpuTarget(name + "_SlowReads", simd, cpu::Core::kUpToZen3, streaming));
    targets.push_back(CpuTarget(name + "_CallersScheduler", simd,
                                cpu::Core::kFromZen5, backwards));
  }
  return targets;
}

INSTANTIATE_TEST_SUITE_P(Cpu, DifferentialTest, ::testing::ValuesIn(Targets()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace restride::test
