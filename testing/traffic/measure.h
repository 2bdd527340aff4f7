// Runs a workload on the emulator and holds it to the traffic budget.

#ifndef RESTRIDE_TESTING_TRAFFIC_MEASURE_H_
#define RESTRIDE_TESTING_TRAFFIC_MEASURE_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "restride/benchmarks/workload.h"
#include "restride/testing/traffic/budget.h"
#include "restride/testing/traffic/device_code.h"

namespace restride::traffic {

struct MeasureOptions {
  // Whether to fill the buffers, run every block and compare with the
  // reference. The figures are the same either way.
  bool check = true;
  uint32_t sampled_blocks = 512;
  const DeviceCode* code = nullptr;
};

struct Measurement {
  Assessment assessment;
  // The comparison with the reference, if one was made.
  std::optional<absl::Status> check;
  std::string explanation;  // From GpuBackend::Explain.
};

absl::StatusOr<Measurement> MeasureWorkload(
    const benchmarks::Workload& workload, const MeasureOptions& options);

}  // namespace restride::traffic

#endif  // RESTRIDE_TESTING_TRAFFIC_MEASURE_H_
