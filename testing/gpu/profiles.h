// The settings under which the suite runs on the emulator and on devices alike.
// A profile's name seeds its cases, so it has the same ones on each, and the
// emulator shows that together they reach every kernel.

#ifndef RESTRIDE_TESTING_GPU_PROFILES_H_
#define RESTRIDE_TESTING_GPU_PROFILES_H_

#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "restride/gpu/backend.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/runtime.h"
#include "restride/gpu/tuning.h"
#include "restride/testing/differential.h"

namespace restride::test {

struct Profile {
  const char* name;
  int cases;
  gpu::Tuning tuning;
  void (*override_limits)(gpu::Limits&) = [](gpu::Limits&) {};
};

// Most cases are so small that the default tuning would never tile them. The
// overrides make small inputs take the paths of huge ones.
inline std::vector<Profile> CoveringProfiles() {
  return {
      {"Default", 50, {}},
      {"EagerTiles", 70, gpu::EagerTiles()},
      {"SeveralLaunches", 25, gpu::EagerTiles(),
       [](gpu::Limits& limits) {
         limits.max_blocks = 3;
         limits.multiprocessors = 1;
         limits.max_argument_bytes = gpu::kPortableArgumentBytes;
       }},
      {"WideIndices", 25, gpu::EagerTiles(),
       [](gpu::Limits& limits) { limits.max_narrow_index = 1000; }},
  };
}

using MadeRuntime = absl::StatusOr<std::shared_ptr<const gpu::Runtime>>;

inline Target TargetOf(const Profile& profile,
                       const std::function<MadeRuntime()>& make_runtime) {
  Target target = {profile.name};
  target.make = [=]() -> absl::StatusOr<std::shared_ptr<const Backend>> {
    const MadeRuntime runtime = make_runtime();
    if (!runtime.ok()) return runtime.status();
    return std::make_shared<GpuBackend>(*runtime, nullptr, profile.tuning);
  };
  target.cases = profile.cases;
  target.max_bytes = 1 << 20;
  target.huge = false;
  return target;
}

}  // namespace restride::test

#endif  // RESTRIDE_TESTING_GPU_PROFILES_H_
