// Times several ways of doing one job, side by side.

#ifndef RESTRIDE_BENCHMARKS_TIMING_H_
#define RESTRIDE_BENCHMARKS_TIMING_H_

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "restride/shape/status.h"

namespace restride::benchmarks {

struct Contender {
  std::string name;
  // Makes `count` calls. They are numbered from `first`, so that each can take
  // the next set of buffers.
  std::function<absl::Status(int64_t first, int64_t count)> run;
};

// A contender that makes each call as `call(set)`, for `sets` sets in turn.
template <typename Call>
Contender Repeating(std::string name, int sets, const Call& call) {
  return {std::move(name), [sets, call](int64_t first, int64_t count) {
            for (int set = first % sets; count > 0; --count) {
              RESTRIDE_RETURN_IF_ERROR(call(set));
              if (++set == sets) set = 0;
            }
            return absl::OkStatus();
          }};
}

struct Duration {
  double seconds = 0;       // Until the work was done.
  double host_seconds = 0;  // Until the calls had returned.
};

// The host's clock. A device that queues its work overrides Time().
class Clock {
 public:
  virtual ~Clock() = default;
  virtual absl::StatusOr<Duration> Time(
      absl::FunctionRef<absl::Status()> work) const;
  // More calls than this in one go would block on a full queue.
  virtual int64_t max_calls() const { return int64_t{1} << 20; }
};

// Times one contender in laps: batches of back-to-back calls, long enough that
// reading the clock does not count.
class Runner {
 public:
  Runner(const Clock& clock, const Contender& contender)
      : clock_(clock), contender_(contender) {}

  // Makes the first calls, which load code and touch pages, and from them
  // chooses the length of a lap.
  absl::Status WarmUp();
  int64_t calls_per_lap() const { return calls_per_lap_; }
  // The time of one call, over one lap.
  absl::StatusOr<Duration> Lap();

 private:
  const Clock& clock_;
  const Contender& contender_;
  int64_t calls_per_lap_ = 1;
  int64_t calls_made_ = 0;
};

// The median time of a call for each contender, from about `seconds_each` of
// laps. They take turns, so that a change in the machine's load hits them all.
absl::StatusOr<std::vector<Duration>> Race(
    const Clock& clock, absl::Span<const Contender> contenders,
    double seconds_each);

}  // namespace restride::benchmarks

#endif  // RESTRIDE_BENCHMARKS_TIMING_H_
