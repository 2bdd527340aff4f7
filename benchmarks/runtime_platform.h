// What the emulator's platform and the GPUs' have in common.

#ifndef RESTRIDE_BENCHMARKS_RUNTIME_PLATFORM_H_
#define RESTRIDE_BENCHMARKS_RUNTIME_PLATFORM_H_

#include <memory>
#include <string>
#include <vector>

#include "restride/benchmarks/instance.h"
#include "restride/benchmarks/platform.h"
#include "restride/benchmarks/timing.h"
#include "restride/gpu/backend.h"
#include "restride/gpu/runtime.h"

namespace restride::benchmarks {

class RuntimePlatform : public Platform {
 public:
  RuntimePlatform(const std::shared_ptr<const gpu::Runtime>& runtime,
                  std::string description);

  std::string Describe() const override { return description_; }
  const Backend& backend() const override { return backend_; }
  std::vector<Contender> Tunings(const Instance& instance) const override;

 private:
  struct Candidate {
    std::string name;
    GpuBackend backend;
  };

  std::string description_;
  GpuBackend backend_;
  std::vector<Candidate> candidates_;
};

}  // namespace restride::benchmarks

#endif  // RESTRIDE_BENCHMARKS_RUNTIME_PLATFORM_H_
