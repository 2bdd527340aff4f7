#include "restride/cpu/cache_trial.h"

#include <chrono>
#include <cstdint>
#include <optional>

#include "gtest/gtest.h"
#include "restride/cpu/machine.h"
#include "restride/cpu/options.h"
#include "restride/cpu/scheduler.h"

namespace restride::cpu {
namespace {

// An op that takes 100 ns if streamed. Otherwise it takes `warm`, but 150 until
// it has filled the cache.
struct Model {
  // Returns how many of the calls were streamed.
  int Call(int calls, int warm) {
    int streamed = 0;
    for (int i = 0; i < calls; ++i) {
      const bool streams = trial.streams();
      streamed += streams ? 1 : 0;
      filling = streams ? 3 : filling - 1;
      trial.Record(std::chrono::nanoseconds(streams       ? 100
                                            : filling > 0 ? 150
                                                          : warm));
    }
    return streamed;
  }

  CacheTrial trial;
  int filling = 0;
};

TEST(CacheTrialTest, StaysInCacheWhereThatIsFaster) {
  Model op;
  EXPECT_EQ(op.Call(3, /*warm=*/50), 3);
  EXPECT_EQ(op.Call(500, /*warm=*/50), 0);
  const int refreshed = op.Call(10000, /*warm=*/50);
  EXPECT_GT(refreshed, 0);
  EXPECT_LT(refreshed, 100);
}

TEST(CacheTrialTest, SeldomTriesWhereStreamingIsFaster) {
  Model op;
  EXPECT_GT(op.Call(100, /*warm=*/120), 80);
  EXPECT_GT(op.Call(10000, /*warm=*/120), 9890);
}

TEST(CacheTrialTest, WaitsForACacheThatFillsSlowly) {
  Model op;
  op.Call(3, /*warm=*/0);
  for (int warm = 145; warm > 60; warm -= 6) EXPECT_EQ(op.Call(1, warm), 0);
}

TEST(CacheTrialTest, FollowsAChangeEitherWay) {
  Model op;
  op.Call(100, /*warm=*/50);
  EXPECT_GT(op.Call(20, /*warm=*/200), 10);
  op.Call(5000, /*warm=*/200);
  op.Call(500, /*warm=*/50);
  EXPECT_EQ(op.Call(100, /*warm=*/50), 0);
}

// Of ten rounds of ops that write to so many places in turn.
int CallsInCache(const CpuOptions& options, int64_t traffic, int places) {
  static const char kPlaces[8] = {};
  const Scheduler scheduler(options);
  int in_cache = 0;
  for (int i = 0; i < 10 * places; ++i) {
    const Load load = {traffic, &kPlaces[i % places]};
    const bool far = scheduler.IsFar(load);
    in_cache += far ? 0 : 1;
    const auto task = [&](Worker worker, Share) { EXPECT_EQ(worker.far, far); };
    EXPECT_TRUE(scheduler.Run(load, task, Tasks::kOne).ok());
  }
  return in_cache;
}

TEST(CacheTrialTest, TakesOnlyOpsThatMayFindTheirDataInCache) {
  const int64_t cache = ThisMachine().cache_bytes;
  EXPECT_GT(CallsInCache({}, cache + 1, /*places=*/1), 0);
  EXPECT_GT(CallsInCache({}, cache + 2, /*places=*/2), 0);
  EXPECT_EQ(CallsInCache({}, cache + 3, /*places=*/8), 0);
  EXPECT_EQ(CallsInCache({}, 10 * cache, /*places=*/1), 0);
  CpuOptions fixed;
  fixed.cache_bytes = cache;
  EXPECT_EQ(CallsInCache(fixed, cache + 4, /*places=*/1), 0);
}

bool StreamsAFarOp(Core core, int threads) {
  SetCoreForTest(core);
  bool streams = false;
  const auto task = [&](Worker worker, Share) { streams = worker.stream; };
  EXPECT_TRUE(Scheduler({threads})
                  .Run({int64_t{1} << 30, nullptr}, task, Tasks::kOne)
                  .ok());
  SetCoreForTest(std::nullopt);
  return streams;
}

TEST(SchedulerTest, SlowStreamsAreOnlyForManyThreads) {
  EXPECT_TRUE(StreamsAFarOp(Core::kZen4, 2));
  EXPECT_FALSE(StreamsAFarOp(Core::kSkylakeServer, 2));
  EXPECT_TRUE(StreamsAFarOp(Core::kSkylakeServer, 16));
}

}  // namespace
}  // namespace restride::cpu
