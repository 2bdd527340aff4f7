#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "gtest/gtest.h"
#include "restride/benchmarks/cpu_loops.h"
#include "restride/benchmarks/data.h"
#include "restride/benchmarks/instance.h"
#include "restride/benchmarks/measure.h"
#include "restride/benchmarks/platform.h"
#include "restride/benchmarks/reduce.h"
#include "restride/benchmarks/report.h"
#include "restride/benchmarks/timing.h"
#include "restride/benchmarks/workload.h"

namespace restride::benchmarks {
namespace {

std::vector<Workload> Reduced(const std::string& file, int64_t bytes) {
  std::vector<Workload> workloads = LoadWorkloads("benchmarks/" + file).value();
  for (Workload& workload : workloads) workload = Reduce(workload, bytes);
  return workloads;
}

class WorkloadsTest : public ::testing::TestWithParam<const char*> {
 protected:
  static void ExpectRight(const std::vector<Workload>& workloads) {
    const auto platform = OpenPlatform(GetParam(), /*threads=*/2).value();
    for (const Workload& workload : workloads) {
      const Instance instance =
          Instance::Create(workload, platform->backend()).value();
      EXPECT_EQ(instance.Run(), absl::OkStatus()) << workload.name;
      EXPECT_EQ(instance.Check(), absl::OkStatus()) << workload.name;
    }
  }
};

TEST_P(WorkloadsTest, ModelWorkloadsAreRight) {
  ExpectRight(Reduced("workloads.json", 1 << 20));
}

TEST_P(WorkloadsTest, GeneratedWorkloadsAreRight) {
  ExpectRight(Reduced("generated.json", 128 << 10));
}

INSTANTIATE_TEST_SUITE_P(Reduced, WorkloadsTest,
                         ::testing::Values("cpu", "emulator"),
                         [](const auto& info) { return info.param; });

TEST(StreamLines, CopiesEveryLineAndNoMore) {
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  constexpr int64_t kLines = 1000;
  std::vector<Line> from(kLines);
  FillRandomly(from[0].bytes, 64 * kLines);
  const auto same = [](const Line& a, const Line& b) {
    return std::equal(a.bytes, a.bytes + 64, b.bytes);
  };
  for (const bool two_ways : {false, true}) {
    for (const int64_t lines : {0, 1, 255, 256, 383, 999}) {
      std::vector<Line> to(kLines);
      StreamLines(from[0].bytes, to[0].bytes, lines, two_ways);
      EXPECT_EQ(std::mismatch(to.begin(), to.end(), from.begin(), same).first,
                to.begin() + lines);
    }
  }
}

TEST(BareCall, DoesTheWorkThatItStandsFor) {
  const auto cpu = OpenCpu(1);
  int loops = 0;
  for (const Workload& workload : Reduced("workloads.json", 64 << 10)) {
    const Instance instance =
        Instance::Create(workload, cpu->backend()).value();
    if (const auto bare = cpu->BareCall(instance)) {
      ++loops;
      ASSERT_EQ(bare->run(0, 1), absl::OkStatus());
      EXPECT_EQ(instance.Check(), absl::OkStatus()) << workload.name;
    } else {
      EXPECT_FALSE(workload.small()) << workload.name;
    }
  }
  EXPECT_GT(loops, 15);
}

TEST(Instance, RotatesAmongSetsThatEachHoldTheSameData) {
  const auto emulator = OpenEmulator();
  const Workload workload = Reduced("workloads.json", 16 << 10)[0];
  const Instance instance =
      Instance::Create(workload, emulator->backend(), {40 << 10}).value();
  ASSERT_EQ(instance.sets(), 3);
  ASSERT_EQ(instance.On(emulator->backend(), "").run(2, 2), absl::OkStatus());
  EXPECT_EQ(instance.Check(), absl::OkStatus());
  // The emulator's memory is the host's.
  const auto written = [&](int set) {
    return std::equal(instance.data(1), instance.data(1) + 64,
                      instance.data(1, set));
  };
  EXPECT_FALSE(written(1));
  EXPECT_TRUE(written(2));
}

class MeasureTest : public ::testing::Test {
 protected:
  const std::unique_ptr<Platform> cpu_ = OpenCpu(2);
  // Its output has gaps, the first of them at byte 8.
  const Instance instance_ =
      Instance::Create(ParseWorkloads(R"([{"name": "spread", "op": "copy",
          "buffers": [["f32", 8192], ["f32", 12288]],
          "inputs": [[0, 0, [4096, 2], [2, 1]]],
          "outputs": [[1, 0, [4096, 2], [3, 1]]]}])")
                           .value()[0],
                       cpu_->backend())
          .value();
};

TEST_F(MeasureTest, TimesOnlyTheRivalsThatAreRight) {
  const auto scribble = [&](int) {
    instance_.data(1)[8] ^= std::byte{1};
    return instance_.Run();
  };
  const Result result =
      Measure(*cpu_, instance_,
              {instance_.On(cpu_->backend(), "same"),
               Repeating("idle", 1, [](int) { return absl::OkStatus(); }),
               Repeating("scribbler", 1, scribble)},
              {/*check=*/true, /*seconds=*/1e-3});
  ASSERT_EQ(result.ours.status, absl::OkStatus());
  EXPECT_TRUE(result.share().has_value());
  EXPECT_TRUE(result.rivals[0].time.has_value());
  for (const Entry& rival : {result.rivals[1], result.rivals[2]}) {
    EXPECT_TRUE(absl::IsDataLoss(rival.status)) << rival.name;
    EXPECT_FALSE(rival.time.has_value()) << rival.name;
  }
}

TEST_F(MeasureTest, FailsAWrongResult) {
  instance_.data(0)[12] ^= std::byte{1};
  const Result result = Measure(*cpu_, instance_, {}, {});
  EXPECT_TRUE(absl::StrContains(FormatResult(result),
                                "FAILED: wrong result: element 4 of buffer 1"));
  EXPECT_EQ(FormatTotals({result}), "1 workloads: 0 right, 1 failed");
}

// Its time passes only when a contender says so.
struct FakeClock : Clock {
  absl::StatusOr<Duration> Time(
      absl::FunctionRef<absl::Status()> work) const override {
    const double start = now;
    work().IgnoreError();
    return Duration{now - start, 0};
  }
  double now = 0;
};

TEST(Race, GivesTheMedianTimeOfACallAndRotatesTheSets) {
  FakeClock clock;
  int calls = 0;
  const auto steady = [&](int set) {
    EXPECT_EQ(set, calls++ % 3);
    clock.now += calls % 500 == 1 ? 1e-3 : 1e-5;  // With a rare stall.
    return absl::OkStatus();
  };
  const auto slow = [&](int) {
    clock.now += 2;
    return absl::OkStatus();
  };
  const std::vector<Duration> times =
      Race(clock, {Repeating("", 3, steady), Repeating("", 1, slow)}, 0.05)
          .value();
  EXPECT_NEAR(times[0].seconds, 1e-5, 1e-9);
  EXPECT_NEAR(times[1].seconds, 2, 1e-9);
}

}  // namespace
}  // namespace restride::benchmarks
