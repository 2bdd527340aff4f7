// The differential suite on the emulator, beneath each vendor's limits and the
// overrides. A whole run fails unless it has reached every kernel.

#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/tuning.h"
#include "restride/testing/differential.h"
#include "restride/testing/emulator/emulator.h"
#include "restride/testing/emulator/grid.h"
#include "restride/testing/gpu/profiles.h"

namespace restride::test {
namespace {

using gpu::on_emulator::Schedule;

gpu::KernelSet& Reached() {
  static auto* const reached = new gpu::KernelSet;
  return *reached;
}

Target Emulated(const Profile& profile, gpu::EmulatorOptions options) {
  profile.override_limits(options.limits);
  return TargetOf(profile, [=] { return gpu::MakeEmulator(options); });
}

std::vector<Target> Targets() {
  std::vector<Target> targets;
  gpu::EmulatorOptions cuda;
  cuda.reached = &Reached();
  for (const Profile& profile : CoveringProfiles()) {
    cuda.schedule = targets.empty() ? Schedule::kForward : Schedule::kRandom;
    targets.push_back(Emulated(profile, cuda));
  }
  targets.front().huge = true;
  targets.push_back(Emulated({"HipLimits", 50, gpu::EagerTiles()},
                             {gpu::HipLimits(), Schedule::kReverse}));
  return targets;
}

INSTANTIATE_TEST_SUITE_P(Emulator, DifferentialTest,
                         ::testing::ValuesIn(Targets()),
                         ::testing::PrintToStringParamName());

class EveryKernelIsReached : public ::testing::Environment {
  void TearDown() override {
    const auto& run = *::testing::UnitTest::GetInstance();
    if (run.test_to_run_count() < run.total_test_count() ||
        std::getenv("RESTRIDE_CASE") != nullptr ||
        std::getenv("RESTRIDE_CASES") != nullptr) {
      return;
    }
    const std::vector<std::string> unreached = gpu::UnreachedKernels(Reached());
    EXPECT_TRUE(unreached.empty())
        << "No case reached " << absl::StrJoin(unreached, ", ");
  }
};

const auto* const kCoverage =
    ::testing::AddGlobalTestEnvironment(new EveryKernelIsReached);

}  // namespace
}  // namespace restride::test
