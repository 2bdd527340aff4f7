// Divides an op among threads, and decides how it should treat the caches.

#ifndef RESTRIDE_CPU_SCHEDULER_H_
#define RESTRIDE_CPU_SCHEDULER_H_

#include <array>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "restride/cpu/cache_trial.h"
#include "restride/cpu/mover.h"
#include "restride/cpu/options.h"
#include "restride/cpu/thread_pool.h"

namespace restride::cpu {

// A thread's staging memory, kept from its first large op until it ends.
struct Scratch {
  Stage sources[2];
  Stage results[2];
  std::array<Stage, 2> spare;
  // For what has to stay in L2: a source that is used many times, or a list.
  // Blocks are cut by a source's alignment, which must be the same for all
  // tasks.
  alignas(kLineBytes) std::byte room[256 << 10];
};

struct Range {
  int64_t size() const { return end - begin; }
  int64_t begin;
  int64_t end;
};

// The fraction of some work from begin / total to end / total.
struct Share {
  // That fraction of `count` things. Adjacent shares get adjacent ranges.
  Range Of(int64_t count) const;
  bool whole() const { return end - begin == total; }

  int64_t begin = 0;
  int64_t end = 1;
  int64_t total = 1;
};

// What one call of a task works with.
struct Worker {
  Scratch& scratch;
  bool prefetch = false;  // The data may well be in no cache.
  bool far = false;       // It is too large for any.
  bool stream = false;    // So the results are written past it.
  int64_t tasks = 1;      // Of the whole op.
};

enum class Tasks : uint8_t {
  // Several for each thread of a very large op, so that a thread which is held
  // up does not hold up the op.
  kBalanced,
  kFew,  // One for each.
  kOne,
};

class Scheduler {
 public:
  explicit Scheduler(CpuOptions options);

  int threads() const { return pool_.threads(); }

  // What the workers of this thread's next Run will be told.
  bool IsFar(Load load) const;

  // Calls `task` with shares that make up the whole, on as many threads as the
  // op can use.
  absl::Status Run(Load load, absl::FunctionRef<void(Worker, Share)> task,
                   Tasks kind = Tasks::kBalanced) const;

 private:
  bool IsOnTrial(Load load) const {
    return load.destination != nullptr && load.traffic > options_.cache_bytes &&
           load.traffic <= most_on_trial_;
  }

  CpuOptions options_;
  int64_t most_on_trial_ = 0;
  mutable ThreadPool pool_;
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_SCHEDULER_H_
