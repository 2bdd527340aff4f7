#include "restride/benchmarks/measure.h"

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "restride/benchmarks/instance.h"
#include "restride/benchmarks/platform.h"
#include "restride/benchmarks/timing.h"
#include "restride/shape/status.h"

namespace restride::benchmarks {
namespace {

absl::Status CheckRival(const Instance& instance, const Contender& rival,
                        const Snapshot& expected) {
  RESTRIDE_RETURN_IF_ERROR(instance.ResetOutputs());
  RESTRIDE_RETURN_IF_ERROR(rival.run(0, 1));
  return instance.Compare(expected);
}

absl::Status CheckAll(const Instance& instance,
                      const std::vector<Contender>& rivals, Result& result) {
  RESTRIDE_RETURN_IF_ERROR(instance.Run());
  if (!result.checked && rivals.empty()) return absl::OkStatus();

  RESTRIDE_ASSIGN_OR_RETURN(const Snapshot expected,
                            result.checked
                                ? ReferenceOutputs(instance.workload())
                                : instance.ReadOutputs());
  if (result.checked) RESTRIDE_RETURN_IF_ERROR(instance.Compare(expected));
  for (const Contender& rival : rivals) {
    result.rivals.push_back(
        {rival.name, CheckRival(instance, rival, expected)});
  }
  return absl::OkStatus();
}

absl::Status TimeAll(Platform& platform, const Instance& instance,
                     const std::vector<Contender>& rivals, double seconds,
                     Result& result) {
  std::vector<Contender> field;
  if (!result.small) {
    RESTRIDE_ASSIGN_OR_RETURN(field, platform.PlainCopies(instance));
  } else if (std::optional<Contender> bare = platform.BareCall(instance)) {
    field.push_back(*std::move(bare));
  }
  const size_t floors = field.size();
  field.push_back(instance.On(platform.backend(), "restride"));
  for (size_t i = 0; i < rivals.size(); ++i) {
    if (result.rivals[i].status.ok()) field.push_back(rivals[i]);
  }

  RESTRIDE_ASSIGN_OR_RETURN(const std::vector<Duration> times,
                            Race(*platform.clock(), field, seconds));
  size_t next = 0;
  for (; next < floors; ++next) {
    if (!result.floor || times[next].seconds < result.floor->time->seconds) {
      result.floor = {field[next].name, absl::OkStatus(), times[next]};
    }
  }
  result.ours.time = times[next++];
  for (Entry& rival : result.rivals) {
    if (rival.status.ok()) rival.time = times[next++];
  }
  return platform.backend().Synchronize();
}

}  // namespace

std::optional<double> Result::share() const {
  if (small || !floor || touched_bytes == 0) return std::nullopt;
  return floor->time->seconds / ours.time->seconds;
}

Result Measure(Platform& platform, const Instance& instance,
               const std::vector<Contender>& rivals, const Method& method) {
  Result result{instance.workload().small(), method.check,
                instance.touched_bytes(), Entry{instance.workload().name}};
  absl::Status& status = result.ours.status;
  status = CheckAll(instance, rivals, result);
  if (status.ok() && platform.clock() != nullptr) {
    status = TimeAll(platform, instance, rivals, method.seconds, result);
  }
  return result;
}

}  // namespace restride::benchmarks
