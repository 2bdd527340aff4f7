#include "restride/benchmarks/runtime_platform.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "restride/benchmarks/instance.h"
#include "restride/benchmarks/timing.h"
#include "restride/gpu/backend.h"
#include "restride/gpu/runtime.h"
#include "restride/gpu/tuning.h"

namespace restride::benchmarks {

RuntimePlatform::RuntimePlatform(
    const std::shared_ptr<const gpu::Runtime>& runtime, std::string description)
    : description_(std::move(description)), backend_(runtime) {
  for (const auto& [name, tuning] : gpu::TuningCandidates()) {
    candidates_.push_back({absl::StrCat(kTuningPrefix, name),
                           GpuBackend(runtime, nullptr, tuning)});
  }
}

std::vector<Contender> RuntimePlatform::Tunings(
    const Instance& instance) const {
  const auto explain = [&](const GpuBackend& backend) {
    return backend.Explain(
        [&](const Backend& dry) { return instance.On(dry, "").run(0, 1); });
  };
  const absl::StatusOr<std::string> shipped = explain(backend_);
  std::vector<Contender> contenders;
  for (const auto& [name, backend] : candidates_) {
    if (explain(backend) != shipped) {
      contenders.push_back(instance.On(backend, name));
    }
  }
  return contenders;
}

}  // namespace restride::benchmarks
