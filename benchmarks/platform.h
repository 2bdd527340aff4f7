// A back end, with the clock and the yardsticks of its device.

#ifndef RESTRIDE_BENCHMARKS_PLATFORM_H_
#define RESTRIDE_BENCHMARKS_PLATFORM_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "restride/benchmarks/instance.h"
#include "restride/benchmarks/timing.h"
#include "restride/kernels/backend.h"

namespace restride::benchmarks {

// Starts the name of each contender that Platform::Tunings returns.
inline constexpr absl::string_view kTuningPrefix = "tuning/";

// The contenders that a platform returns refer to it, and to the instance.
class Platform {
 public:
  virtual ~Platform() = default;

  // The hardware, in words.
  virtual std::string Describe() const = 0;
  virtual const Backend& backend() const = 0;
  // Null where a time would mean nothing.
  virtual const Clock* clock() const { return nullptr; }
  // Calls take turns on copies of their buffers that touch this much together.
  virtual int64_t rotation_bytes() const { return 0; }

  // Plain copies that touch as much memory as the instance does, under the same
  // cache conditions. The fastest is the floor. Each call ends the last's.
  virtual absl::StatusOr<std::vector<Contender>> PlainCopies(const Instance&) {
    return std::vector<Contender>();
  }
  // The least that a call can cost: a bare loop, or an empty launch.
  virtual std::optional<Contender> BareCall(const Instance&) const {
    return std::nullopt;
  }
  // The vendor's own library, where it can do the workload.
  virtual absl::StatusOr<std::vector<Contender>> VendorPeers(
      const Instance&) const {
    return std::vector<Contender>();
  }
  // The back end under each other tuning that changes how it runs the workload.
  virtual std::vector<Contender> Tunings(const Instance&) const { return {}; }
};

// Each of these is in a file of its own.
std::unique_ptr<Platform> OpenCpu(int threads);
std::unique_ptr<Platform> OpenEmulator();
namespace on_cuda {
absl::StatusOr<std::unique_ptr<Platform>> OpenGpu();
}
namespace on_hip {
absl::StatusOr<std::unique_ptr<Platform>> OpenGpu();
}

// Opens "cpu", "cuda", "hip" or "emulator", if this binary was built with it.
// `threads` is for the CPU, where 0 means every processor that is allowed.
absl::StatusOr<std::unique_ptr<Platform>> OpenPlatform(absl::string_view name,
                                                       int threads);

}  // namespace restride::benchmarks

#endif  // RESTRIDE_BENCHMARKS_PLATFORM_H_
