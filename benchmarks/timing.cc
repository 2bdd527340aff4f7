#include "restride/benchmarks/timing.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "restride/shape/status.h"

namespace restride::benchmarks {
namespace {

constexpr double kLapSeconds = 1e-3;
constexpr int kTurns = 3;

Duration Median(std::vector<Duration> laps) {
  const auto median_of = [&](double Duration::* field) {
    const auto middle = laps.begin() + laps.size() / 2;
    std::nth_element(laps.begin(), middle, laps.end(),
                     [&](const Duration& a, const Duration& b) {
                       return a.*field < b.*field;
                     });
    return (*middle).*field;
  };
  return {median_of(&Duration::seconds), median_of(&Duration::host_seconds)};
}

absl::Status TakeTurn(Runner& runner, double seconds,
                      std::vector<Duration>& laps) {
  // The first lap finds the caches and the threads as another contender left
  // them, so it counts only if it outlasts the turn.
  RESTRIDE_ASSIGN_OR_RETURN(Duration lap, runner.Lap());
  if (lap.seconds > seconds) {
    laps.push_back(lap);
    return absl::OkStatus();
  }
  for (double spent = 0; spent < seconds;) {
    RESTRIDE_ASSIGN_OR_RETURN(lap, runner.Lap());
    laps.push_back(lap);
    spent += std::max(lap.seconds * runner.calls_per_lap(), kLapSeconds);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Duration> Clock::Time(
    absl::FunctionRef<absl::Status()> work) const {
  const auto start = std::chrono::steady_clock::now();
  RESTRIDE_RETURN_IF_ERROR(work());
  const std::chrono::duration<double> elapsed =
      std::chrono::steady_clock::now() - start;
  return Duration{elapsed.count(), elapsed.count()};
}

absl::Status Runner::WarmUp() {
  RESTRIDE_RETURN_IF_ERROR(Lap().status());
  for (; 2 * calls_per_lap_ <= clock_.max_calls(); calls_per_lap_ *= 2) {
    RESTRIDE_ASSIGN_OR_RETURN(const Duration lap, Lap());
    if (lap.seconds * calls_per_lap_ >= kLapSeconds) break;
  }
  return absl::OkStatus();
}

absl::StatusOr<Duration> Runner::Lap() {
  RESTRIDE_ASSIGN_OR_RETURN(const Duration total, clock_.Time([&] {
    return contender_.run(calls_made_, calls_per_lap_);
  }));
  calls_made_ += calls_per_lap_;
  return Duration{total.seconds / calls_per_lap_,
                  total.host_seconds / calls_per_lap_};
}

absl::StatusOr<std::vector<Duration>> Race(
    const Clock& clock, absl::Span<const Contender> contenders,
    double seconds_each) {
  std::vector<Runner> runners;
  runners.reserve(contenders.size());
  for (const Contender& contender : contenders) {
    RESTRIDE_RETURN_IF_ERROR(runners.emplace_back(clock, contender).WarmUp());
  }
  std::vector<std::vector<Duration>> laps(runners.size());
  for (int turn = 0; turn < kTurns; ++turn) {
    for (size_t i = 0; i < runners.size(); ++i) {
      RESTRIDE_RETURN_IF_ERROR(
          TakeTurn(runners[i], seconds_each / kTurns, laps[i]));
    }
  }
  std::vector<Duration> medians(laps.size());
  std::transform(laps.begin(), laps.end(), medians.begin(), Median);
  return medians;
}

}  // namespace restride::benchmarks
