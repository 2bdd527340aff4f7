// The threads of a CPU back end whose caller brings none.

#ifndef RESTRIDE_CPU_THREAD_POOL_H_
#define RESTRIDE_CPU_THREAD_POOL_H_

#include <atomic>

#include "absl/functional/function_ref.h"

namespace restride::cpu {

// The CPUs that this process's affinity lets it run on.
int AvailableThreads();

// Workers start with the first parallel call, and anew in a forked child.
class ThreadPool {
 public:
  // `threads` counts the caller's.
  explicit ThreadPool(int threads) : threads_(threads) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int threads() const { return threads_; }

  // Calls task(0) to task(tasks - 1), and returns when all have. A caller who
  // finds the workers busy does not wait for them, but runs its tasks itself.
  void Run(int tasks, absl::FunctionRef<void(int)> task);

 private:
  class Workers;
  Workers& WorkersOfThisProcess();

  const int threads_;
  std::atomic<Workers*> workers_ = nullptr;
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_THREAD_POOL_H_
