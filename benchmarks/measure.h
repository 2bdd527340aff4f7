// Checks and times one workload.

#ifndef RESTRIDE_BENCHMARKS_MEASURE_H_
#define RESTRIDE_BENCHMARKS_MEASURE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "restride/benchmarks/instance.h"
#include "restride/benchmarks/platform.h"
#include "restride/benchmarks/timing.h"

namespace restride::benchmarks {

// One contender's result. Only one that was right is timed.
struct Entry {
  std::string name;
  // Why it could not run, or kDataLoss for a wrong result.
  absl::Status status;
  std::optional<Duration> time;
};

struct Result {
  bool small = false;
  bool checked = false;  // Against the reference.
  int64_t touched_bytes = 0;
  Entry ours;  // Under the workload's name.
  // The fastest plain copy, or for a small workload the bare call.
  std::optional<Entry> floor;
  std::vector<Entry> rivals;

  // Floor time over our time, for a large workload that was timed.
  std::optional<double> share() const;
};

struct Method {
  // If false the reference is not run, and rivals are compared with our result.
  bool check = true;
  // For each contender.
  double seconds = 0.05;
};

// The instance must not have run yet.
Result Measure(Platform& platform, const Instance& instance,
               const std::vector<Contender>& rivals, const Method& method);

}  // namespace restride::benchmarks

#endif  // RESTRIDE_BENCHMARKS_MEASURE_H_
