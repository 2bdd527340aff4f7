// The traffic budget: measures that stand in for a stopwatch on an H100.
// docs/gpu.md defines each.

#ifndef RESTRIDE_TESTING_TRAFFIC_BUDGET_H_
#define RESTRIDE_TESTING_TRAFFIC_BUDGET_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "restride/testing/traffic/device_code.h"
#include "restride/testing/traffic/meter.h"

namespace restride::traffic {

// What is asked of the launches of one op.
struct Needs {
  double sectors = 0;
  // Of distinct sectors.
  double read_bytes = 0;
  double written_bytes = 0;
  bool one_launch = false;
  // A call too small for anything but its launches to matter.
  bool small = false;
};

struct Measure {
  enum class Bound : uint8_t { kAtMost, kAtLeast };

  const char* name;
  // Absent where there was nothing to measure.
  std::optional<double> value;
  Bound bound;
  // Absent where the budget is waived.
  std::optional<double> limit;

  // The share of its budget that it uses: above 1 it fails.
  double Strain() const;
};

struct Assessment {
  // Always the same measures in the same order.
  std::vector<Measure> measures;
  // "name blocks x threads", for each different launch.
  std::vector<std::string> kernels;

  double WorstStrain() const;
  // The names of the measures that are over budget.
  std::vector<std::string> Failures() const;
};

// If `code` is null, the measures of compiled code are absent, and registers
// are taken never to limit the resident threads.
absl::StatusOr<Assessment> Assess(const std::vector<LaunchTraffic>& launches,
                                  const Needs& needs, const DeviceCode* code);

}  // namespace restride::traffic

#endif  // RESTRIDE_TESTING_TRAFFIC_BUDGET_H_
