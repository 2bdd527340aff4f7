// Calls past the limits, and calls that run out of memory. Each runs in a fresh
// process, under caps that work or memory in proportion to it would break.

#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <numeric>
#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "restride/cpu/backend.h"
#include "restride/kernels/allocating.h"
#include "restride/shape/infer_join.h"
#include "restride/testing/mapping.h"

namespace restride::test {
namespace {

using ::testing::ExitedWithCode;

constexpr int64_t kMiB = 1 << 20;
constexpr int64_t k2To40 = int64_t{1} << 40;
constexpr int64_t k2To62 = int64_t{1} << 62;

// Lets the address space grow by only so many bytes.
void CapMemory(int64_t spare) {
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit memory = {pages * sysconf(_SC_PAGESIZE) + spare, RLIM_INFINITY};
  const rlimit seconds = {30, 30};
  if (setrlimit(RLIMIT_AS, &memory) != 0 ||
      setrlimit(RLIMIT_CPU, &seconds) != 0)
    std::abort();
}

void Say(const absl::Status& status) { std::cerr << status << "; "; }
template <typename T>
void Say(const absl::StatusOr<T>& result) {
  Say(result.status());
}

// Runs `calls` in a process of its own, and matches what they Say.
void ExpectSaid(void (*calls)(), const char* pattern) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((calls(), std::exit(0)), ExitedWithCode(0), pattern);
}

ConstView Zeros(const Shape& shape) {
  static constexpr int32_t kZero[1] = {};
  return ViewOf(kZero).Reshape({}).BroadcastTo(shape);
}

TEST(LimitsTest, RankPast64) {
  ExpectSaid(
      [] {
        CapMemory(kMiB);
        const CpuBackend cpu;
        const ConstView most = Zeros(Dims(kMaxRank, 1));
        Say(Copy(cpu, most));
        Say(Copy(cpu, most.Unsqueeze(0)));
        Say(Stack(cpu, {most}, 0));
        Say(Tile(cpu, most, Dims(kMaxRank + 1, 1)));
        Say(Gather(cpu, most, Zeros({1, 1}), 0));
      },
      "^OK; (INVALID_ARGUMENT[^;]*rank 65 is past the limit of 64; ){4}$");
}

TEST(LimitsTest, OperandsPast2To20) {
  ExpectSaid(
      [] {
        const std::vector<View> many(kMaxOperands + 1);
        const std::vector<ConstView> sources(many.size());
        const std::vector<int64_t> sizes(many.size());
        CapMemory(kMiB);
        const CpuBackend cpu;
        Say(Concat(cpu, sources, 0, View()));
        Say(Concat(cpu, sources, 0));
        Say(Stack(cpu, sources, 0));
        Say(Split(cpu, ConstView(), 0, many));
        Say(Split(cpu, ConstView(), sizes, 0));
        Say(CopyMany(cpu, sources, many));
        Say(Unstack(cpu, Zeros({k2To40}), 0));
        Say(EqualSizes(k2To40, k2To40));
      },
      "^(INVALID_ARGUMENT[^;]*past the limit of 1048576; ){8}$");
}

TEST(LimitsTest, SizesOf2To63) {
  ExpectSaid(
      [] {
        CapMemory(kMiB);
        const CpuBackend cpu;
        const ConstView large = Zeros({k2To62 / 4});
        Say(Copy(cpu, Zeros({k2To62})));
        Say(Cast(cpu, large, DType::kF64));
        Say(Concat(cpu, {large, large}, 0));
        Say(Pad(cpu, large, {{k2To62, k2To62}}));
        Say(Tile(cpu, large, {k2To62}));
        Say(Binary(cpu, BinaryOp::kAdd, large, large.Unsqueeze(1)));
        Say(Gather(cpu, Zeros({1, k2To40}), large, 0));
      },
      "^(INVALID_ARGUMENT[^;]*2\\^63[^;]*; ){7}$");
}

TEST(OutOfMemoryTest, AResultThatDoesNotFit) {
  ExpectSaid(
      [] {
        CapMemory(kMiB);
        const CpuBackend cpu;
        const ConstView large = Zeros({2, 8 * kMiB});
        Say(Copy(cpu, large));
        Say(Stack(cpu, {large, large}, 1));
        Say(Unstack(cpu, large, 0));
        Say(Fill(cpu, {}, DType::kU8, {k2To62}));
        Say(Copy(cpu, Zeros({2})));
      },
      "^(RESOURCE_EXHAUSTED[^;]*no room[^;]*; ){4}OK; $");
}

// Makes a call under ever looser caps, each time from the same heap, until it
// succeeds. Before that it must be refused at least once, and leave `written`,
// which is zeros, as it is.
template <typename Call>
void Squeeze(const std::vector<int32_t>& written, Call call) {
  constexpr int kRefused = 3;
  constexpr int64_t kLeastSpare = kMiB / 4;
  for (int64_t spare = kLeastSpare;; spare += spare / 8) {
    if (fork() == 0) {
      CapMemory(spare);
      const absl::Status status = call();
      if (absl::IsResourceExhausted(status) &&
          *std::max_element(written.begin(), written.end()) == 0) {
        _exit(kRefused);
      }
      if (spare == kLeastSpare) std::cerr << "never refused: ";
      Say(status);
      _exit(0);
    }
    int outcome = 0;
    wait(&outcome);
    if (!ExitedWithCode(kRefused)(outcome)) return;
  }
}

// Parts an array, and puts it together, in 20,000 pieces of `rank`.
void ManyOperands(int rank) {
  constexpr int64_t kCount = 20000;
  // Otherwise what is freed here stays in the heap, as room under any cap.
  mallopt(M_MMAP_THRESHOLD, 64 << 10);
  CpuOptions options;
  options.threads = 1;
  const CpuBackend cpu(options);
  std::vector<int32_t> ones(2 * kCount, 1);
  std::vector<int32_t> written(2 * kCount);
  Dims extents(rank + 1, 1);
  extents[0] = 2;
  extents[1] = kCount;
  const View from = ViewOf(ones).Reshape(extents);
  const View to = ViewOf(written).Reshape(extents);
  std::vector<ConstView> inputs;
  std::vector<View> outputs;
  for (int64_t i = 0; i < kCount; ++i) {
    inputs.push_back(from.Select(1, i));
    outputs.push_back(to.Select(1, i));
  }
  // Their spans interleave, so the check of overlap needs its lists too.
  std::shuffle(outputs.begin(), outputs.end(), std::mt19937(1));
  std::vector<View> one_in_place = outputs;
  one_in_place[0] = from.Select(1, 0);
  const std::vector<View> sources(kCount, from.Select(1, 0));
  const std::vector<int64_t> sizes(kCount, 1);

  Squeeze(written, [&] { return Stack(cpu, inputs, 1, to); });
  Squeeze(written, [&] { return Unstack(cpu, from, 1, outputs); });
  Squeeze(written, [&] { return CopyMany(cpu, inputs, outputs); });
  Squeeze(written, [&] { return CopyMany(cpu, inputs, one_in_place); });
  // Views are copied to become ConstViews.
  Squeeze(written, [&] { return CopyMany(cpu, sources, outputs); });
  Squeeze(written, [&] { return Concat(cpu, sources, 0).status(); });
  Squeeze(written, [&] { return Stack(cpu, inputs, 0).status(); });
  Squeeze(written, [&] { return Split(cpu, from, sizes, 1).status(); });
  Squeeze(written, [&] { return Unstack(cpu, from, 1).status(); });
  Squeeze(written, [] { return EqualSizes(0, kMaxOperands).status(); });
}

TEST(OutOfMemoryTest, ListsOfOperandsThatDoNotFit) {
  ExpectSaid([] { ManyOperands(1); }, "^(OK; ){10}$");
}

TEST(OutOfMemoryTest, ListsOfOperandsWithShapesOnTheHeap) {
  ExpectSaid([] { ManyOperands(kInlineRank + 1); }, "^(OK; ){10}$");
}

TEST(OutOfMemoryTest, TheCopiesOfAPadOfHighRank) {
  ExpectSaid(
      [] {
        const CpuBackend cpu;
        std::vector<int32_t> ones(1 << 7, 1);
        std::vector<int32_t> written(1 << 14);
        Padding padding;
        padding.mode = PadMode::kEdge;
        Squeeze(written, [&] {
          return Pad(cpu, ViewOf(ones).Reshape(Dims(7, 2)),
                     std::vector<PadWidth>(7, {1, 1}), padding,
                     ViewOf(written).Reshape(Dims(7, 4)));
        });
      },
      "^OK; $");
}

// Transposes 4 MiB on two threads, with so much memory to spare.
void TransposeWithSpare(int64_t spare) {
  std::vector<int32_t> from(kMiB);
  std::iota(from.begin(), from.end(), 0);
  std::vector<int32_t> to(kMiB);
  CpuOptions options;
  options.threads = 2;
  const CpuBackend cpu(options);
  CapMemory(spare);
  Say(Copy(cpu, ViewOf(from).Reshape({1024, 1024}).Permute({1, 0}),
           ViewOf(to).Reshape({1024, 1024})));
  std::cerr << to[1] << " " << to[kMiB - 2];
}

TEST(OutOfMemoryTest, ScratchThatDoesNotFit) {
  ExpectSaid([] { TransposeWithSpare(0); },
             "^RESOURCE_EXHAUSTED[^;]*scratch; 0 0$");
}

TEST(OutOfMemoryTest, AThreadThatCannotStartIsDoneWithout) {
  ExpectSaid([] { TransposeWithSpare(kMiB); }, "^OK; 1024 1047551$");
}

// A thread's thread_local objects are gone by then.
TEST(LifetimeTest, AnOpMayRunWhileTheProcessExits) {
  ExpectSaid(
      [] {
        const auto fill = [] {
          CpuOptions options;
          options.threads = 1;
          const CpuBackend cpu(options);
          Say(Cast(cpu, Zeros({kMiB}), DType::kU8));
        };
        fill();
        std::atexit(fill);
      },
      "^OK; OK; $");
}

void Touch(Guard guard, int64_t at) {
  const auto memory = MapGuarded(100, guard);
  static_cast<volatile char*>(memory->get())[at] = 1;
}

TEST(GuardPageTest, FaultsAtTheFirstByteOutside) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  Touch(Guard::kBefore, 0);
  Touch(Guard::kAfter, 99);
  EXPECT_DEATH(Touch(Guard::kBefore, -1), "");
  EXPECT_DEATH(Touch(Guard::kAfter, 100), "");
}

}  // namespace
}  // namespace restride::test
