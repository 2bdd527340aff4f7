#include "restride/cpu/thread_pool.h"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "gtest/gtest.h"

namespace restride::cpu {
namespace {

bool RunsEachTaskOnce(ThreadPool& pool, int tasks) {
  std::vector<int> runs(tasks);
  pool.Run(tasks, [&](int task) { ++runs[task]; });
  return runs == std::vector<int>(tasks, 1);
}

// Returns only if two tasks run at the same time.
void Rendezvous(ThreadPool& pool) {
  std::atomic<int> arrived = 0;
  pool.Run(2, [&](int) {
    ++arrived;
    while (arrived < 2) std::this_thread::yield();
  });
}

TEST(ThreadPoolTest, RunsEachTaskOnce) {
  for (const int threads : {1, 2, 5}) {
    ThreadPool pool(threads);
    for (const int tasks : {0, 1, 2, 3, 100}) {
      EXPECT_TRUE(RunsEachTaskOnce(pool, tasks)) << threads << " " << tasks;
    }
  }
}

TEST(ThreadPoolTest, WakesWorkersThatHaveGoneToSleep) {
  ThreadPool pool(2);
  Rendezvous(pool);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  Rendezvous(pool);
  EXPECT_TRUE(RunsEachTaskOnce(pool, 7));
}

TEST(ThreadPoolTest, ServesManyCallersAtOnce) {
  ThreadPool pool(3);
  std::vector<std::thread> callers(6);
  for (std::thread& caller : callers) {
    caller = std::thread([&] {
      for (int i = 0; i < 300; ++i) ASSERT_TRUE(RunsEachTaskOnce(pool, 5));
    });
  }
  for (std::thread& caller : callers) caller.join();
}

TEST(ThreadPoolTest, AForkedChildGetsWorkersOfItsOwn) {
  ThreadPool pool(2);
  Rendezvous(pool);
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    alarm(60);
    Rendezvous(pool);
    _exit(RunsEachTaskOnce(pool, 9) ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

TEST(ThreadPoolTest, CountsOnlyTheCpusOfTheAffinityMask) {
  std::thread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
    EXPECT_EQ(AvailableThreads(), 1);
  }).join();
}

}  // namespace
}  // namespace restride::cpu
