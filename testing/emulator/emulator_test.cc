// Deliberately broken kernels, each of which one detector must catch.

#include "restride/testing/emulator/emulator.h"

#include <cstdint>
#include <set>
#include <thread>
#include <vector>

#include "absl/base/config.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "gtest/gtest.h"
#include "restride/gpu/device.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/runtime.h"

namespace restride::gpu::on_emulator {
namespace {

constexpr uint32_t kThreads = 128;
constexpr uint32_t kBlocks = 6;
constexpr uint32_t kSharedBytes = kThreads * 4;

enum class Flaw {
  kNone,
  kNoBarrier,
  kEarlyExit,
  kTwoBarriers,
  kNoSharedStore,
  kMisalignedGlobal,
  kMisalignedShared,
  kPastShared,
  kSharedAsGlobal,
  kPastGlobal,
};

struct Args {
  const uint32_t* from;
  uint32_t* to;
  Flaw flaw;
  int shift;
};

// Each thread takes the word of the thread `shift` further on, if there is one.
__global__ void Shift(RESTRIDE_ARGS(Args) args) {
  const Flaw flaw = args.flaw;
  const uint32_t at = blockIdx.x * blockDim.x + threadIdx.x;
  auto* shared = reinterpret_cast<uint32_t*>(SharedMemory());
  const auto word = LoadGlobal<uint32_t>(args.from + at +
                                         (flaw == Flaw::kPastGlobal ? 1 : 0));
  if (flaw != Flaw::kNoSharedStore) StoreShared(shared + threadIdx.x, word);

  if (threadIdx.x == 5) {
    if (flaw == Flaw::kEarlyExit) return;
    if (flaw == Flaw::kMisalignedGlobal) LoadGlobal<Chunk>(args.from + 2);
    if (flaw == Flaw::kMisalignedShared) LoadShared<uint64_t>(shared + 1);
    if (flaw == Flaw::kPastShared) StoreShared(shared + kThreads, word);
    if (flaw == Flaw::kSharedAsGlobal) LoadGlobal<uint32_t>(shared);
  }
  if (flaw == Flaw::kTwoBarriers && threadIdx.x < 64) {
    __syncthreads();
  } else if (flaw != Flaw::kNoBarrier) {
    __syncthreads();
  }
  const uint32_t other = threadIdx.x + args.shift;
  if (other < kThreads) {
    StoreGlobal(args.to + at, LoadShared<uint32_t>(shared + other));
  }
}

struct LargeArgs {
  char bytes[kPortableArgumentBytes + 1];
};

__global__ void TakeLarge(RESTRIDE_ARGS(LargeArgs) /*args*/) {}

template <typename T>
using Pointer = T*;

// Writes the number of each thread, in the order in which they run.
__global__ void Queue(RESTRIDE_ARGS(Pointer<uint32_t>) queue) {
  const auto position = LoadGlobal<uint32_t>(queue) + 1;
  StoreGlobal(queue, position);
  StoreGlobal(queue + position, blockIdx.x * blockDim.x + threadIdx.x);
}

__global__ void Complain(RESTRIDE_ARGS(Pointer<DataErrorRecord>) record) {
  ReportDataError(record, DataError::kScatterIndex, -9, 4);
}

// In block n, thread 5 raises the flag at barrier n alone.
__global__ void Vote(RESTRIDE_ARGS(Pointer<uint32_t>) votes) {
  uint32_t seen = 0;
  for (uint32_t i = 0; i < 3; ++i) {
    if (SyncThreadsOr(i == blockIdx.x && threadIdx.x == 5)) seen |= 1 << i;
  }
  StoreGlobal(votes + blockIdx.x * blockDim.x + threadIdx.x, seen);
}

constexpr KernelId kShift = {Family{}, 0};
constexpr KernelId kTakeLarge = {Family{}, 1};
constexpr KernelId kQueue = {Family{}, 2};
constexpr KernelId kComplain = {Family{}, 3};
constexpr KernelId kVote = {Family{}, 4};

KernelTable TestKernels(Family /*family*/) {
  static const Kernel kKernels[] = {
      RESTRIDE_KERNEL("shift", Shift),
      RESTRIDE_LARGE_KERNEL("large", TakeLarge),
      RESTRIDE_KERNEL("queue", Queue),
      RESTRIDE_KERNEL("complain", Complain),
      RESTRIDE_KERNEL("vote", Vote),
  };
  return KernelTable(kKernels);
}

auto TestEmulator(Schedule schedule = Schedule::kForward, uint64_t seed = 0,
                  const Limits& limits = CudaLimits()) {
  return MakeEmulator({limits, schedule, seed, nullptr, TestKernels});
}

struct Outcome {
  absl::Status status;
  bool right = true;
};

Outcome RunShift(Flaw flaw, Schedule schedule = Schedule::kForward,
                 int shift = 1) {
  // Every block has the same data, so stale shared memory would look right.
  std::vector<uint32_t> from(kBlocks * kThreads);
  for (size_t i = 0; i < from.size(); ++i) from[i] = i % kThreads;
  std::vector<uint32_t> to(from.size());
  const Args args = {from.data(), to.data(), flaw, shift};
  Outcome outcome;
  outcome.status = TestEmulator(schedule)->Run(
      MakeLaunch(kShift, kBlocks, kThreads, kSharedBytes, args), nullptr);
  // The last block only, which follows others under the forward schedule.
  for (uint32_t thread = 0; thread < kThreads; ++thread) {
    const uint32_t other = thread + shift;
    outcome.right &=
        to[to.size() - kThreads + thread] == (other < kThreads ? other : 0);
  }
  return outcome;
}

::testing::AssertionResult Says(const absl::Status& status, const char* text) {
  if (absl::StrContains(status.message(), text)) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << status;
}

TEST(EmulatorTest, ASoundKernelIsRightUnderEverySchedule) {
  for (Schedule schedule :
       {Schedule::kForward, Schedule::kReverse, Schedule::kRandom}) {
    const Outcome outcome = RunShift(Flaw::kNone, schedule);
    EXPECT_EQ(outcome.status, absl::OkStatus());
    EXPECT_TRUE(outcome.right);
  }
}

TEST(EmulatorTest, TheSchedulesExposeAMissingBarrierInEitherDirection) {
  EXPECT_FALSE(RunShift(Flaw::kNoBarrier, Schedule::kForward, 1).right);
  EXPECT_TRUE(RunShift(Flaw::kNoBarrier, Schedule::kReverse, 1).right);
  EXPECT_TRUE(RunShift(Flaw::kNoBarrier, Schedule::kForward, -1).right);
  EXPECT_FALSE(RunShift(Flaw::kNoBarrier, Schedule::kReverse, -1).right);
  EXPECT_FALSE(RunShift(Flaw::kNoBarrier, Schedule::kRandom, 1).right);
  EXPECT_FALSE(RunShift(Flaw::kNoBarrier, Schedule::kRandom, -1).right);
}

TEST(EmulatorTest, TheRandomScheduleRunsEachThreadOnceAndFollowsItsSeed) {
  const auto order = [](uint64_t seed) {
    std::vector<uint32_t> queue(1 + kBlocks * kThreads);
    uint32_t* const data = queue.data();
    EXPECT_EQ(
        TestEmulator(Schedule::kRandom, seed)
            ->Run(MakeLaunch(kQueue, kBlocks, kThreads, 0, data), nullptr),
        absl::OkStatus());
    EXPECT_EQ(std::set(queue.begin(), queue.end()).size(), queue.size());
    return queue;
  };
  EXPECT_EQ(order(1), order(1));
  EXPECT_NE(order(1), order(2));
}

TEST(EmulatorTest, SharedMemoryStartsAsGarbage) {
  EXPECT_FALSE(RunShift(Flaw::kNoSharedStore).right);
}

TEST(EmulatorTest, FaultsAreReportedAndTheEmulatorSurvives) {
  EXPECT_TRUE(Says(RunShift(Flaw::kEarlyExit).status, "only 127 of 128"));
  EXPECT_TRUE(Says(RunShift(Flaw::kTwoBarriers).status, "others wait at"));
  EXPECT_TRUE(
      Says(RunShift(Flaw::kMisalignedGlobal).status, "misaligned 16-byte"));
  EXPECT_TRUE(
      Says(RunShift(Flaw::kMisalignedShared).status, "misaligned 8-byte"));
  EXPECT_TRUE(Says(RunShift(Flaw::kPastShared).status,
                   "offset 512 is outside the 512 bytes"));
  EXPECT_TRUE(Says(RunShift(Flaw::kSharedAsGlobal).status,
                   "Kernel shift, block 0, thread 5"));
  EXPECT_TRUE(RunShift(Flaw::kNone).right);
}

TEST(EmulatorDeathTest, TheSanitizerSeesAKernelLeaveGlobalMemory) {
#ifndef ABSL_HAVE_ADDRESS_SANITIZER
  GTEST_SKIP() << "This needs AddressSanitizer.";
#endif
  EXPECT_DEATH(RunShift(Flaw::kPastGlobal), "heap-buffer-overflow");
}

TEST(EmulatorTest, IllegalLaunchesFail) {
  const LargeArgs large = {};
  const auto run = [&](const Limits& limits, uint32_t blocks, uint32_t threads,
                       uint32_t shared_bytes) {
    return TestEmulator(Schedule::kForward, 0, limits)
        ->Run(MakeLaunch(kTakeLarge, blocks, threads, shared_bytes, large),
              nullptr);
  };
  const Limits cuda = CudaLimits();
  EXPECT_EQ(run(cuda, 1, 1024, 48 * 1024), absl::OkStatus());
  EXPECT_TRUE(Says(run(cuda, 0, 64, 0), "0 blocks"));
  EXPECT_TRUE(Says(run(cuda, 1U << 31, 64, 0), "2147483648 blocks"));
  EXPECT_TRUE(Says(run(cuda, 1, 0, 0), "0 threads"));
  EXPECT_TRUE(Says(run(cuda, 1, 96, 0), "96 threads"));
  EXPECT_TRUE(Says(run(cuda, 1, 1088, 0), "1088 threads"));
  EXPECT_TRUE(Says(run(cuda, 1, 64, 48 * 1024 + 1), "of shared memory"));
  EXPECT_TRUE(Says(run(HipLimits(), 1, 64, 0), "4097 bytes of arguments"));
  EXPECT_TRUE(Says(run(HipLimits(), 1 << 24, 256, 0), "16777216 blocks"));

  for (KernelId kernel : {kShift, KernelId{Family{}, 5}}) {
    EXPECT_TRUE(
        Says(TestEmulator()->Run(MakeLaunch(kernel, 1, 64, 0, large), nullptr),
             "has no variant"));
  }
}

TEST(EmulatorTest, ADataErrorIsReturnedOnce) {
  const auto emulator = TestEmulator();
  EXPECT_EQ(emulator->TakeDataError(), absl::OkStatus());
  DataErrorRecord* const record = emulator->error_record();
  EXPECT_EQ(emulator->Run(MakeLaunch(kComplain, 2, 64, 0, record), nullptr),
            absl::OkStatus());
  EXPECT_TRUE(Says(emulator->TakeDataError(), "Scatter: index -9"));
  EXPECT_EQ(emulator->TakeDataError(), absl::OkStatus());
}

TEST(EmulatorTest, EveryThreadSeesTheFlagOfOneBarrier) {
  std::vector<uint32_t> votes(4 * kThreads);
  uint32_t* const data = votes.data();
  EXPECT_EQ(TestEmulator(Schedule::kRandom)
                ->Run(MakeLaunch(kVote, 4, kThreads, 0, data), nullptr),
            absl::OkStatus());
  for (size_t i = 0; i < votes.size(); ++i) {
    ASSERT_EQ(votes[i], (1U << i / kThreads) & 7) << i;
  }
}

TEST(EmulatorTest, ManyHostThreadsMayLaunch) {
  const auto launch = [] {
    for (int i = 0; i < 8; ++i) EXPECT_TRUE(RunShift(Flaw::kNone).right);
  };
  std::thread other(launch);
  launch();
  other.join();
}

TEST(EmulatorTest, IntrinsicsFollowTheirDefinitions) {
  EXPECT_EQ(BytePermute(0x33221100, 0x77665544, 0x7250), 0x77225500U);
  EXPECT_EQ(FunnelShiftRight(0x33221100, 0x77665544, 8), 0x44332211U);
  EXPECT_EQ(FunnelShiftRight(0x33221100, 0x77665544, 32), 0x33221100U);
  EXPECT_EQ(MulHi(0xFFFFFFFFU, 3U), 2U);
  EXPECT_EQ(MulHi(~uint64_t{0}, uint64_t{3}), 2U);
}

}  // namespace
}  // namespace restride::gpu::on_emulator
