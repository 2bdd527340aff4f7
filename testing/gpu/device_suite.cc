// The differential suite on device 0 of one vendor. `Covering/*` is the small
// part of it that reaches every kernel, for a slow tool such as a sanitizer.

#include <vector>

#include "gtest/gtest.h"
#include "restride/gpu/tuning.h"
#include "restride/gpu/vendor.h"
#include "restride/gpu/vendor_runtime.h"
#include "restride/testing/differential.h"
#include "restride/testing/gpu/profiles.h"

namespace restride::test {
namespace {

Target OnDevice(const Profile& profile) {
  return TargetOf(profile, [=] {
    return gpu::RESTRIDE_VENDOR::MakeRuntime(0, profile.override_limits);
  });
}

std::vector<Target> CoveringTargets() {
  std::vector<Target> targets;
  for (const Profile& profile : CoveringProfiles()) {
    targets.push_back(OnDevice(profile));
  }
  return targets;
}

Target Thorough() {
  Target target = OnDevice({"Thorough", 300, {}});
  target.max_bytes = 8 << 20;
  target.huge = true;
  return target;
}

INSTANTIATE_TEST_SUITE_P(Covering, DifferentialTest,
                         ::testing::ValuesIn(CoveringTargets()),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Device, DifferentialTest,
                         ::testing::Values(Thorough()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace restride::test
