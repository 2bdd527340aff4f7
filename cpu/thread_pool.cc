#include "restride/cpu/thread_pool.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"
#include "hwy/cache_control.h"

namespace restride::cpu {
namespace {

// Waking a sleeping thread takes tens of microseconds, as long as a whole
// mid-sized op, so threads poll for this long before they sleep.
constexpr std::chrono::microseconds kPollTime(100);
// A thread of another library that spins on the same core would not yield back
// in time for the next op of a series.
constexpr std::chrono::microseconds kTimeBeforeYielding(20);

// A condition that threads wait for, polling at first.
class Signal {
 public:
  void Await(absl::FunctionRef<bool()> ready) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    for (Clock::duration waited = {}; waited < kPollTime;
         waited = Clock::now() - start) {
      // The awaited thread may be queued on this very core.
      if (waited > kTimeBeforeYielding) std::this_thread::yield();
      for (int i = 0; i < 64; ++i) {
        if (ready()) return;
        hwy::Pause();
      }
    }
    std::unique_lock lock(mutex_);
    ++sleepers_;
    changed_.wait(lock, ready);
    --sleepers_;
  }

  // Follows a sequentially consistent write to what `ready` reads.
  void Notify() {
    if (sleepers_ == 0) return;
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<int> sleepers_ = 0;
};

}  // namespace

int AvailableThreads() {
#ifdef __linux__
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0) return CPU_COUNT(&cpus);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

class ThreadPool::Workers {
 public:
  explicit Workers(int count) {
    // Not std::thread, which throws: with fewer workers Run is only slower.
    for (int i = 0; i < count; ++i) {
      pthread_t thread;
      if (pthread_create(&thread, nullptr, &Main, this) != 0) break;
      threads_.push_back(thread);
    }
  }

  ~Workers() {
    stopping_ = true;
    work_.Notify();
    for (const pthread_t thread : threads_) pthread_join(thread, nullptr);
  }

  bool InThisProcess() const { return process_ == getpid(); }

  bool TryRun(int tasks, absl::FunctionRef<void(int)> task) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    task_ = &task;
    unfinished_ = tasks - 1;
    unclaimed_ = tasks - 1;
    work_.Notify();
    // The caller always has task 0, so that repeated ops find their data in
    // the same core's cache.
    task(0);
    RunUnclaimed();
    done_.Await([this] { return unfinished_ == 0; });
    busy_.store(false, std::memory_order_release);
    return true;
  }

 private:
  static void* Main(void* self) {
    auto& workers = *static_cast<Workers*>(self);
    while (!workers.stopping_) {
      workers.work_.Await(
          [&] { return workers.unclaimed_ > 0 || workers.stopping_; });
      workers.RunUnclaimed();
    }
    return nullptr;
  }

  // `task_` is read only after a claim, which keeps its call from returning.
  void RunUnclaimed() {
    for (int index = unclaimed_; index > 0;) {
      if (!unclaimed_.compare_exchange_weak(index, index - 1)) continue;
      (*task_)(index);
      if (--unfinished_ == 0) done_.Notify();
      index = unclaimed_;
    }
  }

  const pid_t process_ = getpid();
  std::vector<pthread_t> threads_;
  std::atomic<bool> busy_ = false;
  std::atomic<bool> stopping_ = false;
  const absl::FunctionRef<void(int)>* task_ = nullptr;
  std::atomic<int> unclaimed_ = 0;
  std::atomic<int> unfinished_ = 0;
  Signal work_;
  Signal done_;
};

// A forked child inherits the parent's Workers without its threads, and maybe
// with its locks held, so it can neither use nor destroy them.
ThreadPool::~ThreadPool() {
  Workers* const workers = workers_;
  if (workers != nullptr && workers->InThisProcess()) delete workers;
}

ThreadPool::Workers& ThreadPool::WorkersOfThisProcess() {
  Workers* current = workers_;
  if (current != nullptr && current->InThisProcess()) return *current;
  auto started = std::make_unique<Workers>(threads_ - 1);
  if (!workers_.compare_exchange_strong(current, started.get()))
    return *current;
  return *started.release();
}

void ThreadPool::Run(int tasks, absl::FunctionRef<void(int)> task) {
  if (tasks > 1 && threads_ > 1 && WorkersOfThisProcess().TryRun(tasks, task)) {
    return;
  }
  for (int i = 0; i < tasks; ++i) task(i);
}

}  // namespace restride::cpu
