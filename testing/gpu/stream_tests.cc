// What only a real device can show: streams, graphs and deferred errors.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "gtest/gtest.h"
#include "restride/cpu/reference/backend.h"
#include "restride/gpu/backend.h"
#include "restride/gpu/vendor.h"
#include "restride/gpu/vendor_runtime.h"
#include "restride/kernels/copy.h"
#include "restride/kernels/indexing.h"
#include "restride/kernels/join.h"
#include "restride/kernels/view.h"
#include "restride/shape/status.h"
#include "restride/testing/differential.h"

#define ASSERT_OK(status) ASSERT_EQ(status, absl::OkStatus())
#define EXPECT_OK(status) EXPECT_EQ(status, absl::OkStatus())
#define EXPECT_CALLED(call) EXPECT_OK(vendor::ToStatus(call, #call))

namespace restride::test {
namespace {

namespace vendor = gpu::RESTRIDE_VENDOR;

// An arena is kPlanes square matrices of numbers that are also valid indices.
constexpr int64_t kPlanes = 5;
constexpr int64_t kSide = 600;
using Numbers = std::vector<int32_t>;

Numbers RandomNumbers(uint32_t seed) {
  std::mt19937 random(seed);
  Numbers numbers(kPlanes * kSide * kSide);
  for (int32_t& n : numbers) n = static_cast<int32_t>(random() % kSide);
  return numbers;
}

View ArenaAt(void* memory, Device device) {
  return {memory, kPlanes * kSide * kSide * 4, DType::kI32,
          Layout::RowMajor({kPlanes, kSide, kSide}), device};
}

// Ops that each read the last one's result: a concat of many operands, a
// transpose, a gather, and a scatter that sorts.
absl::Status Chain(const Backend& on, const View& arena, const View& scratch) {
  const auto plane = [&](int64_t i) { return arena.Select(0, i); };
  std::vector<ConstView> columns;
  for (int64_t i = kSide; i > 0; i -= 2) {
    columns.push_back(plane(0).Slice(1, {i - 2, i}));
  }
  RESTRIDE_RETURN_IF_ERROR(Concat(on, columns, 1, plane(1)));
  RESTRIDE_RETURN_IF_ERROR(Copy(on, plane(1).Permute({1, 0}), plane(2)));
  RESTRIDE_RETURN_IF_ERROR(
      Gather(on, plane(2), plane(0).Select(0, 0), 0, plane(3)));
  ScatterOptions options;
  options.scratch = scratch;
  return ScatterAdd(on, plane(3), plane(0).Select(0, 1), 0, plane(4), options);
}

Numbers AfterChain(Numbers numbers, int times = 1) {
  for (int i = 0; i < times; ++i) {
    EXPECT_OK(Chain(ReferenceBackend(), ArenaAt(numbers.data(), {}), View()));
  }
  return numbers;
}

// A back end with a stream of its own, which does not wait for the default
// stream, and an arena.
class Lane {
 public:
  Lane(const GpuBackend& base, const Numbers& numbers)
      : stream_(NewStream()), on_(base.OnStream(stream_)) {
    const size_t bytes = ScatterScratchBytes(on_, kSide).value_or(0);
    scratch_ =
        View(on_.Allocate(bytes).value_or(nullptr), bytes, DType::kU8,
             Layout::RowMajor({static_cast<int64_t>(bytes)}), on_.device());
    arena_ = ArenaAt(on_.Allocate(numbers.size() * 4).value_or(nullptr),
                     on_.device());
    Write(numbers);
  }

  ~Lane() {
    on_.Deallocate(arena_.storage());
    on_.Deallocate(scratch_.storage());
    EXPECT_CALLED(RESTRIDE_API(StreamDestroy)(stream_));
  }

  const GpuBackend& on() const { return on_; }
  absl::Status RunChain() const { return Chain(on_, arena_, scratch_); }

  void Write(const Numbers& numbers) const {
    EXPECT_OK(on_.Upload(numbers.data(), arena_.data(), numbers.size() * 4));
  }

  Numbers Read() const {
    Numbers numbers(arena_.num_elements());
    EXPECT_OK(on_.Download(arena_.data(), numbers.data(), numbers.size() * 4));
    return numbers;
  }

  // In the strictest mode, which fails on any allocation or synchronisation.
  std::shared_ptr<void> Capture(absl::FunctionRef<absl::Status()> calls) const {
    RESTRIDE_API(Graph_t) graph = nullptr;
    Replayable replayable = nullptr;
    EXPECT_CALLED(RESTRIDE_API(StreamBeginCapture)(
        stream_, RESTRIDE_API(StreamCaptureModeGlobal)));
    EXPECT_OK(calls());
    EXPECT_CALLED(RESTRIDE_API(StreamEndCapture)(stream_, &graph));
    EXPECT_CALLED(
        RESTRIDE_API(GraphInstantiateWithFlags)(&replayable, graph, 0));
    return {replayable, [graph](Replayable done) {
              EXPECT_CALLED(RESTRIDE_API(GraphExecDestroy)(done));
              EXPECT_CALLED(RESTRIDE_API(GraphDestroy)(graph));
            }};
  }

  void Replay(const std::shared_ptr<void>& graph) const {
    EXPECT_CALLED(RESTRIDE_API(GraphLaunch)(
        static_cast<Replayable>(graph.get()), stream_));
  }

 private:
  using Replayable = RESTRIDE_API(GraphExec_t);

  static vendor::NativeStream NewStream() {
    vendor::NativeStream stream = nullptr;
    EXPECT_CALLED(RESTRIDE_API(StreamCreateWithFlags)(
        &stream, RESTRIDE_API(StreamNonBlocking)));
    return stream;
  }

  vendor::NativeStream stream_;
  GpuBackend on_;
  View scratch_;
  View arena_;
};

class StreamTest : public ::testing::Test {
 protected:
  void SetUp() override {
    const auto runtime = vendor::MakeRuntime(0);
    if (MaySkip(runtime.status())) GTEST_SKIP() << runtime.status();
    ASSERT_OK(runtime.status());
    backend_.emplace(*runtime);
  }

  std::optional<GpuBackend> backend_;
};

TEST_F(StreamTest, AGraphReplaysItsOwnCallsAfterOthers) {
  const Lane lane(*backend_, RandomNumbers(1));
  const auto graph = lane.Capture([&] { return lane.RunChain(); });
  EXPECT_TRUE(lane.Read() == RandomNumbers(1)) << "Capture ran something";

  const Lane other(*backend_, RandomNumbers(2));
  EXPECT_OK(other.RunChain());
  EXPECT_TRUE(other.Read() == AfterChain(RandomNumbers(2)));

  for (const uint32_t seed : {1, 3}) {
    lane.Write(RandomNumbers(seed));
    lane.Replay(graph);
    EXPECT_TRUE(lane.Read() == AfterChain(RandomNumbers(seed))) << seed;
  }
  EXPECT_OK(lane.on().Synchronize());
}

TEST_F(StreamTest, ABackEndMayBeMadeDuringCapture) {
  const Lane lane(*backend_, RandomNumbers(1));
  std::shared_ptr<const gpu::Runtime> runtime;
  lane.Capture([&]() -> absl::Status {
    RESTRIDE_ASSIGN_OR_RETURN(runtime, vendor::MakeRuntime(0));
    return lane.RunChain();
  });
}

TEST_F(StreamTest, TwoThreadsUseTwoStreamsAtOnce) {
  constexpr int kTimes = 8;
  const Lane lanes[] = {{*backend_, RandomNumbers(0)},
                        {*backend_, RandomNumbers(1)}};
  const auto work = [&](uint32_t i) {
    for (int n = 0; n < kTimes; ++n) EXPECT_OK(lanes[i].RunChain());
    EXPECT_TRUE(lanes[i].Read() == AfterChain(RandomNumbers(i), kTimes)) << i;
  };
  std::thread second(work, 1);
  work(0);
  second.join();
}

TEST_F(StreamTest, EachReplayReportsItsBadIndexAndTheDeviceSurvives) {
  Numbers numbers = RandomNumbers(1);
  numbers[7] = kSide;
  const Lane lane(*backend_, numbers);
  const auto graph = lane.Capture([&] { return lane.RunChain(); });
  for (int i = 0; i < 2; ++i) {
    lane.Replay(graph);
    EXPECT_TRUE(absl::IsOutOfRange(lane.on().Synchronize()));
    EXPECT_OK(lane.on().Synchronize());
  }

  // Unless it is waited for, the next op returns it.
  lane.Replay(graph);
  EXPECT_CALLED(RESTRIDE_API(DeviceSynchronize)());
  EXPECT_TRUE(absl::IsOutOfRange(lane.RunChain()));

  lane.Write(RandomNumbers(1));
  EXPECT_OK(lane.RunChain());
  EXPECT_TRUE(lane.Read() == AfterChain(RandomNumbers(1)));
}

TEST_F(StreamTest, RefusalsLeaveTheDeviceUsable) {
  const Lane lane(*backend_, RandomNumbers(1));
  EXPECT_TRUE(
      absl::IsResourceExhausted(lane.on().Allocate(size_t{1} << 46).status()));
  int devices = 0;
  EXPECT_CALLED(RESTRIDE_API(GetDeviceCount)(&devices));
  if (devices > 1) {
    EXPECT_CALLED(RESTRIDE_API(SetDevice)(1));
    EXPECT_TRUE(absl::IsFailedPrecondition(lane.RunChain()));
    EXPECT_TRUE(lane.Read() == RandomNumbers(1));
    EXPECT_CALLED(RESTRIDE_API(SetDevice)(0));
  }
  EXPECT_OK(lane.RunChain());
  EXPECT_TRUE(lane.Read() == AfterChain(RandomNumbers(1)));
}

TEST(RuntimeTest, AnAbsentDeviceIsUnavailable) {
  EXPECT_TRUE(absl::IsUnavailable(vendor::MakeRuntime(-1).status()));
  EXPECT_TRUE(absl::IsUnavailable(vendor::MakeRuntime(1 << 20).status()));
}

}  // namespace
}  // namespace restride::test
