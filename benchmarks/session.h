// What the command line asks for. Every driver takes the same flags.

#ifndef RESTRIDE_BENCHMARKS_SESSION_H_
#define RESTRIDE_BENCHMARKS_SESSION_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "restride/benchmarks/instance.h"
#include "restride/benchmarks/measure.h"
#include "restride/benchmarks/platform.h"
#include "restride/benchmarks/timing.h"
#include "restride/benchmarks/workload.h"

namespace restride::benchmarks {

class Session {
 public:
  // Parses the flags, loads the workloads and opens the platform.
  static absl::StatusOr<Session> Start(int argc, char** argv);

  const std::vector<Workload>& workloads() const { return workloads_; }
  const Platform& platform() const { return *platform_; }

  absl::StatusOr<Instance> Instantiate(const Workload& workload) const;

  // Measures beside `rivals` and those that the flags ask for. If there is no
  // instance, the result says why.
  Result Measure(const Workload& workload,
                 const absl::StatusOr<Instance>& instance,
                 std::vector<Contender> rivals = {});

  // Keeps a result. The JSON file is rewritten each time, so that a run which
  // is cut short still leaves its figures.
  void Record(Result result);

  // Prints the totals, and returns the process's exit status.
  int Finish() const;

 private:
  Session() = default;
  absl::Status Save() const;

  std::vector<Workload> workloads_;
  std::unique_ptr<Platform> platform_;
  std::vector<Result> results_;
};

// Prints the error, and returns the exit status for bad usage.
int Refuse(const absl::Status& status);

}  // namespace restride::benchmarks

#endif  // RESTRIDE_BENCHMARKS_SESSION_H_
