// Holds the library's kernels to the budget on the benchmarks' workloads.

#include <cstdlib>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "gtest/gtest.h"
#include "restride/benchmarks/reduce.h"
#include "restride/benchmarks/workload.h"
#include "restride/testing/traffic/device_code.h"
#include "restride/testing/traffic/measure.h"

namespace restride::traffic {
namespace {

using benchmarks::Workload;

std::vector<Workload> Workloads() {
  const auto workloads = benchmarks::LoadWorkloads("benchmarks/workloads.json");
  EXPECT_EQ(workloads.status(), absl::OkStatus());
  return workloads.value_or(std::vector<Workload>());
}

// Reduced to a sample of their blocks rather than in size, which would change
// the kernels chosen and the share of partial tiles.
TEST(WorkloadsTest, AreWithinBudget) {
  MeasureOptions options;
  options.check = false;
  options.sampled_blocks = 128;
  absl::StatusOr<DeviceCode> code;
  if (const char* path = std::getenv("RESTRIDE_KERNELS_CODE")) {
    code = DeviceCode::Load(path);
    ASSERT_EQ(code.status(), absl::OkStatus());
    options.code = &*code;
  }
  for (const Workload& workload : Workloads()) {
    const auto result = MeasureWorkload(workload, options);
    ASSERT_EQ(result.status(), absl::OkStatus()) << workload.name;
    EXPECT_EQ(result->assessment.Failures(), std::vector<std::string>())
        << workload.name;
  }
}

TEST(WorkloadsTest, AreRightWhenReduced) {
  for (const Workload& workload : Workloads()) {
    const auto result = MeasureWorkload(Reduce(workload, 2 << 20), {true, 1});
    ASSERT_EQ(result.status(), absl::OkStatus()) << workload.name;
    EXPECT_EQ(result->check, absl::OkStatus()) << workload.name;
  }
}

}  // namespace
}  // namespace restride::traffic
