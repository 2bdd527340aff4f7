#include "restride/testing/traffic/budget.h"

#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "gtest/gtest.h"
#include "restride/gpu/kernel.h"
#include "restride/testing/emulator/emulator.h"
#include "restride/testing/traffic/bad_kernels.h"
#include "restride/testing/traffic/banks.h"
#include "restride/testing/traffic/device_code.h"
#include "restride/testing/traffic/meter.h"

namespace restride::traffic {
namespace {

using gpu::Sample;
using Names = std::vector<std::string>;

struct Trial {
  Sample sample = Sample::kGood;
  const DeviceCode* code = nullptr;
  int launches = 1;
  bool wide_operands = true;
  // Pretends that the op reads this much more or less than it does.
  double reads = 1;
};

Assessment Try(const Trial& trial) {
  constexpr uint32_t kBlocks = 50;
  constexpr size_t kBytes = kBlocks * gpu::kSampleBlockBytes;
  Meter meter;
  gpu::EmulatorOptions emulation;
  emulation.observer = &meter;
  emulation.kernels = gpu::on_emulator::SampleKernels;
  const auto emulator = gpu::MakeEmulator(emulation);
  auto* const memory = static_cast<char*>(*emulator->Allocate(2 * kBytes));

  MeterOptions options;
  options.sampled_blocks = 7;
  options.run_every_block = false;
  if (trial.wide_operands) {
    const auto address = reinterpret_cast<uintptr_t>(memory);
    options.wide_loads.Add(address, address + kBytes);
    options.wide_stores.Add(address + kBytes, address + 2 * kBytes);
  }
  meter.Reset(options);
  const gpu::SampleArgs args = {memory, memory + kBytes, 1};
  for (int i = 0; i < trial.launches; ++i) {
    EXPECT_EQ(
        emulator->Run(
            gpu::MakeLaunch({{}, static_cast<int>(trial.sample)}, kBlocks,
                            gpu::kSampleThreads, gpu::kSampleBlockBytes, args),
            nullptr),
        absl::OkStatus());
  }
  emulator->Deallocate(memory);

  const double bytes = 1.0 * kBytes * trial.launches;
  const auto assessment = Assess(
      meter.launches(),
      {2 * bytes / kSectorBytes, trial.reads * bytes, bytes, true}, trial.code);
  EXPECT_EQ(assessment.status(), absl::OkStatus());
  return assessment.value_or(Assessment());
}

double ValueOf(const Assessment& assessment, const std::string& name) {
  for (const Measure& measure : assessment.measures) {
    if (measure.name == name) return measure.value.value_or(-1);
  }
  return -1;
}

void ExpectOnlyFailure(const Trial& trial, const std::string& name,
                       double value) {
  const Assessment assessment = Try(trial);
  EXPECT_EQ(assessment.Failures(), Names{name});
  EXPECT_DOUBLE_EQ(ValueOf(assessment, name), value);
}

TEST(BudgetTest, AGoodKernelPassesWithTheFiguresOfItsSource) {
  const Assessment good = Try({});
  EXPECT_EQ(good.Failures(), Names{});
  EXPECT_DOUBLE_EQ(ValueOf(good, "sectors"), 1);
  EXPECT_DOUBLE_EQ(ValueOf(good, "store_bytes"), 16);
  EXPECT_DOUBLE_EQ(ValueOf(good, "load_bytes"), 16);
  EXPECT_DOUBLE_EQ(ValueOf(good, "shared_passes"), 1);
  // Shared memory holds 13 blocks of 16 KiB and 1 KiB.
  EXPECT_DOUBLE_EQ(ValueOf(good, "in_flight_kib"), 13 * 16);
}

TEST(BudgetTest, ScalarAccessesFailUnlessTheOperandsHaveNoLongRuns) {
  Trial trial = {Sample::kScalar};
  EXPECT_EQ(Try(trial).Failures(), (Names{"store_bytes", "load_bytes"}));
  trial.wide_operands = false;
  EXPECT_EQ(Try(trial).Failures(), Names{});
}

TEST(BudgetTest, UncoalescedAccessesFail) {
  ExpectOnlyFailure({Sample::kUncoalesced}, "sectors", 2);
}

TEST(BudgetTest, BankConflictsFail) {
  ExpectOnlyFailure({Sample::kBankConflicts}, "shared_passes", 8);
}

TEST(BudgetTest, FewBytesInFlightFailUnlessLittleIsRead) {
  Trial trial = {Sample::kOneLoadAtATime};
  ExpectOnlyFailure(trial, "in_flight_kib", 13 * 2);
  trial.reads = 0.2;
  EXPECT_EQ(Try(trial).Failures(), Names{});
}

TEST(BudgetTest, AGridThatLeavesTheCardIdleFails) {
  Trial trial;
  trial.reads = 100;
  ExpectOnlyFailure(trial, "in_flight_kib", 16.0 * 50 / 132);
}

TEST(BudgetTest, ASecondLaunchFails) {
  Trial trial;
  trial.launches = 2;
  ExpectOnlyFailure(trial, "launches", 2);
}

TEST(BudgetTest, LocalMemoryAndWideDivisionFail) {
  const char* path = std::getenv("RESTRIDE_BAD_KERNELS_CODE");
  if (path == nullptr) GTEST_SKIP() << "This needs the CUDA toolkit.";
  const auto code = DeviceCode::Load(path);
  ASSERT_EQ(code.status(), absl::OkStatus());
  const Assessment good = Try({Sample::kGood, &*code});
  EXPECT_EQ(good.Failures(), Names{});
  // It holds eight chunks at once.
  EXPECT_GE(ValueOf(good, "registers"), 32);
  EXPECT_EQ(Try({Sample::kLocalArray, &*code}).Failures(),
            Names{"local_bytes"});
  EXPECT_EQ(Try({Sample::kWideDivision, &*code}).Failures(), Names{"div64"});
}

TEST(BankCounterTest, CountsDistinctWordsOfTheBusiestBank) {
  const auto passes = [](size_t bytes, uintptr_t step) {
    BankCounter counter;
    for (uint32_t thread = 0; thread < 32; ++thread) {
      counter.Add({gpu::on_emulator::Operation::kSharedLoad, thread,
                   thread * step, bytes, gpu::on_emulator::Site::Here()});
    }
    return counter.TakePasses();
  };
  EXPECT_EQ(passes(4, 0), 1);  // A broadcast.
  EXPECT_EQ(passes(1, 1), 1);
  EXPECT_EQ(passes(4, 4), 1);
  EXPECT_EQ(passes(4, 8), 2);
  EXPECT_EQ(passes(2, 128), 32);
  EXPECT_EQ(passes(4, 132), 1);
  EXPECT_EQ(passes(8, 8), 2);
  EXPECT_EQ(passes(16, 16), 4);
  EXPECT_EQ(passes(16, 32), 8);
  EXPECT_EQ(passes(16, 144), 4);
}

}  // namespace
}  // namespace restride::traffic
