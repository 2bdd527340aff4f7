// The workloads under Google Benchmark, which times restride's call. The check
// and the floor come from the same measurement that `run` makes.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "benchmark/benchmark.h"
#include "restride/benchmarks/instance.h"
#include "restride/benchmarks/measure.h"
#include "restride/benchmarks/session.h"
#include "restride/benchmarks/timing.h"
#include "restride/benchmarks/workload.h"
#include "restride/shape/status.h"

namespace restride::benchmarks {
namespace {

// Google Benchmark calls a function many times, in search of an iteration
// count. This keeps a workload's buffers from its first call to the next
// workload's.
class Driver {
 public:
  explicit Driver(Session& session) : session_(session) {}

  void Run(benchmark::State& state, const Workload& workload) {
    if (&workload != current_) {
      Flush();
      current_ = &workload;
      instance_.emplace(session_.Instantiate(workload));
      result_ = session_.Measure(workload, *instance_);
    }
    if (result_.ours.status.ok()) result_.ours.status = Iterate(state);
    if (result_.ours.status.ok()) {
      AddCounters(state);
    } else {
      state.SkipWithError(std::string(result_.ours.status.message()));
    }
  }

  void Flush() {
    if (current_ != nullptr) session_.Record(std::move(result_));
    current_ = nullptr;
    instance_.reset();
  }

 private:
  absl::Status Iterate(benchmark::State& state) {
    const Platform& platform = session_.platform();
    const Contender ours = (*instance_)->On(platform.backend(), "restride");
    Runner runner(*platform.clock(), ours);
    RESTRIDE_RETURN_IF_ERROR(runner.WarmUp());
    const int64_t calls = runner.calls_per_lap();
    Duration total;
    while (state.KeepRunningBatch(calls)) {
      RESTRIDE_ASSIGN_OR_RETURN(const Duration lap, runner.Lap());
      state.SetIterationTime(calls * lap.seconds);
      total.seconds += calls * lap.seconds;
      total.host_seconds += calls * lap.host_seconds;
    }
    result_.ours.time = {total.seconds / state.iterations(),
                         total.host_seconds / state.iterations()};
    return absl::OkStatus();
  }

  void AddCounters(benchmark::State& state) const {
    if (const std::optional<double> share = result_.share()) {
      state.SetBytesProcessed(state.iterations() * result_.touched_bytes);
      state.counters["percent_of_floor"] = 100 * *share;
    } else if (result_.floor) {
      state.counters["host_us"] = 1e6 * result_.ours.time->host_seconds;
      state.counters["bare_us"] = 1e6 * result_.floor->time->host_seconds;
    }
  }

  Session& session_;
  const Workload* current_ = nullptr;
  std::optional<absl::StatusOr<Instance>> instance_;
  Result result_;
};

int Main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  absl::StatusOr<Session> session = Session::Start(argc, argv);
  if (!session.ok()) return Refuse(session.status());
  if (session->platform().clock() == nullptr) {
    return Refuse(absl::InvalidArgumentError("this back end cannot be timed"));
  }

  Driver driver(*session);
  for (const Workload& workload : session->workloads()) {
    benchmark::RegisterBenchmark(
        workload.name,
        [&](benchmark::State& state) { driver.Run(state, workload); })
        ->UseManualTime()
        ->Unit(benchmark::kMicrosecond);
  }
  benchmark::AddCustomContext("device", session->platform().Describe());
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  driver.Flush();
  return session->Finish();
}

}  // namespace
}  // namespace restride::benchmarks

int main(int argc, char** argv) {
  return restride::benchmarks::Main(argc, argv);
}
