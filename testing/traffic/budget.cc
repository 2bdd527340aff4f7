#include "restride/testing/traffic/budget.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "restride/gpu/kernel.h"
#include "restride/testing/traffic/device_code.h"
#include "restride/testing/traffic/meter.h"

namespace restride::traffic {
namespace {

constexpr double kInFlightBytes = 32 * 1024;
constexpr gpu::Limits kH100 = gpu::CudaLimits();

int RoundUp(int value, int step) { return (value + step - 1) / step * step; }

// On one sm_90 multiprocessor. Each of its four schedulers has 16,384
// registers, which threads get in eights. Each block takes 1 KiB of shared
// memory extra.
int ResidentBlocks(const LaunchTraffic& launch, int registers) {
  const int threads = static_cast<int>(launch.threads);
  const int warps = 4 * (16384 / (32 * RoundUp(std::max(registers, 1), 8)));
  return std::min({32, kH100.threads_per_multiprocessor / threads,
                   warps * 32 / threads,
                   228 * 1024 / (RoundUp(launch.shared_bytes, 128) + 1024)});
}

double BytesInFlight(const LaunchTraffic& launch, int registers,
                     const Needs& needs) {
  double resident = ResidentBlocks(launch, registers);
  // With data enough to fill the card, a grid that does not is at fault.
  if (needs.read_bytes >= 2 * kInFlightBytes * kH100.multiprocessors) {
    resident = std::min(resident, 1.0 * launch.blocks / kH100.multiprocessors);
  }
  return launch.early_bytes / launch.blocks * resident;
}

// A numerator and a denominator, each summed over launches.
class Ratio {
 public:
  void Add(double over, double under) {
    over_ += over;
    under_ += under;
  }
  std::optional<double> Get() const {
    return under_ > 0 ? std::optional(over_ / under_) : std::nullopt;
  }

 private:
  double over_ = 0;
  double under_ = 0;
};

std::optional<double> OnlyIf(bool condition, double value) {
  return condition ? std::optional(value) : std::nullopt;
}

}  // namespace

double Measure::Strain() const {
  if (!value || !limit) return 0;
  if (bound == Bound::kAtLeast) return *limit / std::max(*value, 1e-3);
  // A count of none or one is simply kept or broken.
  if (*limit <= 1) return *value > *limit ? 2 : 0;
  return *value / *limit;
}

double Assessment::WorstStrain() const {
  double worst = 0;
  for (const Measure& measure : measures) {
    worst = std::max(worst, measure.Strain());
  }
  return worst;
}

std::vector<std::string> Assessment::Failures() const {
  std::vector<std::string> names;
  for (const Measure& measure : measures) {
    if (measure.Strain() > 1) names.emplace_back(measure.name);
  }
  return names;
}

absl::StatusOr<Assessment> Assess(const std::vector<LaunchTraffic>& launches,
                                  const Needs& needs, const DeviceCode* code) {
  Assessment result;
  Ratio sectors, store_bytes, load_bytes, passes, in_flight;
  sectors.Add(0, needs.sectors);
  KernelCode worst;
  int narrowed = 0;
  for (const LaunchTraffic& launch : launches) {
    const absl::StatusOr<KernelCode> compiled =
        code != nullptr ? code->Find(*launch.kernel) : KernelCode();
    if (!compiled.ok()) return compiled.status();
    worst.registers = std::max(worst.registers, compiled->registers);
    worst.local_bytes = std::max(worst.local_bytes, compiled->local_bytes);
    worst.wide_divisions =
        std::max(worst.wide_divisions, compiled->wide_divisions);
    if (compiled->widest_load < launch.loads.widest ||
        compiled->widest_store < launch.stores.widest) {
      ++narrowed;
    }

    const double touched = launch.loads.sectors + launch.stores.sectors;
    sectors.Add(touched, 0);
    store_bytes.Add(launch.stores.bytes, launch.stores.accesses);
    load_bytes.Add(launch.loads.bytes, launch.loads.accesses);
    passes.Add(launch.shared_passes, touched * kSectorBytes / 128);
    in_flight.Add(
        touched * BytesInFlight(launch, compiled->registers, needs) / 1024,
        touched);

    const std::string kernel = absl::StrCat(launch.kernel->name, " ",
                                            launch.blocks, "x", launch.threads);
    if (result.kernels.empty() || result.kernels.back() != kernel) {
      result.kernels.push_back(kernel);
    }
  }

  constexpr auto kAtMost = Measure::Bound::kAtMost;
  constexpr auto kAtLeast = Measure::Bound::kAtLeast;
  const bool large = !needs.small;
  const bool reads = 4 * needs.read_bytes >= needs.written_bytes;
  const bool known = code != nullptr;
  result.measures = {
      {"sectors", sectors.Get(), kAtMost, OnlyIf(large, 1.25)},
      {"store_bytes", store_bytes.Get(), kAtLeast, OnlyIf(large, 12)},
      {"load_bytes", load_bytes.Get(), kAtLeast, OnlyIf(large, 8)},
      {"shared_passes", passes.Get(), kAtMost, OnlyIf(large, 4)},
      {"in_flight_kib", in_flight.Get(), kAtLeast,
       OnlyIf(large && reads, kInFlightBytes / 1024)},
      {"registers", OnlyIf(known, worst.registers), kAtMost, std::nullopt},
      {"local_bytes", OnlyIf(known, worst.local_bytes), kAtMost,
       OnlyIf(large, 0)},
      {"div64", OnlyIf(known, worst.wide_divisions), kAtMost, OnlyIf(large, 0)},
      {"narrowed", OnlyIf(known, narrowed), kAtMost, OnlyIf(large, 0)},
      {"launches", static_cast<double>(launches.size()), kAtMost,
       OnlyIf(needs.small || needs.one_launch, 1)},
  };
  return result;
}

}  // namespace restride::traffic
