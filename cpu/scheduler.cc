#include "restride/cpu/scheduler.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <type_traits>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/numeric/int128.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "restride/cpu/cache_trial.h"
#include "restride/cpu/machine.h"
#include "restride/cpu/options.h"
#include "restride/cpu/stream.h"
#include "restride/cpu/thread_pool.h"

namespace restride::cpu {
namespace {

// For Tasks::kBalanced.
constexpr int64_t kTasksPerThread = 4;
constexpr int64_t kBytesPerExtraTask = 8 << 20;

// Threads may have several last-level caches between them, and one that is too
// small still keeps a part of the data.
constexpr int64_t kCachesOnTrial = 3;

// More may use up the memory's bandwidth, of which even slow streams save a
// third.
constexpr int kFewThreads = 4;

// Null if there is no memory for it. A thread_local would be destroyed before
// the exit handlers and the destructors that may still call an op.
Scratch* ScratchOfThisThread() {
  static_assert(std::is_trivial_v<Scratch>);
  static pthread_key_t key;
  static const bool has_key = pthread_key_create(&key, std::free) == 0;
  if (!has_key) return nullptr;
  void* memory = pthread_getspecific(key);
  if (memory == nullptr) {
    memory = std::aligned_alloc(alignof(Scratch), sizeof(Scratch));
    if (pthread_setspecific(key, memory) != 0)
      std::free(std::exchange(memory, nullptr));
  }
  return static_cast<Scratch*>(memory);
}

}  // namespace

Range Share::Of(int64_t count) const {
  if (whole()) return {0, count};
  const auto scale = [&](int64_t at) {
    return static_cast<int64_t>(absl::int128(count) * at / total);
  };
  return {scale(begin), scale(end)};
}

Scheduler::Scheduler(CpuOptions options)
    : options_(std::move(options)),
      pool_(options_.threads > 0 ? options_.threads : AvailableThreads()) {
  if (options_.cache_bytes <= 0) {
    options_.cache_bytes = ThisMachine().cache_bytes;
    most_on_trial_ = kCachesOnTrial * options_.cache_bytes;
  }
  options_.bytes_per_thread = std::max<int64_t>(1, options_.bytes_per_thread);
}

bool Scheduler::IsFar(Load load) const {
  return IsOnTrial(load) ? CacheTrial::Of(load).streams()
                         : load.traffic > options_.cache_bytes;
}

absl::Status Scheduler::Run(Load load,
                            absl::FunctionRef<void(Worker, Share)> task,
                            Tasks kind) const {
  const int64_t traffic = load.traffic;
  const bool far = IsFar(load);
  int64_t tasks = 1;
  if (kind != Tasks::kOne && threads() > 1 &&
      traffic / 2 >= options_.bytes_per_thread) {
    tasks = std::min<int64_t>(threads(), traffic / options_.bytes_per_thread);
    if (kind == Tasks::kBalanced)
      tasks *= std::clamp<int64_t>(traffic / tasks / kBytesPerExtraTask, 1,
                                   kTasksPerThread);
  }

  // Other cores fill the last-level cache too. Where reads are slow, prefetches
  // of what it still holds cost more than those of the rest save.
  const bool prefetch =
      traffic > (ThisMachine().slow_reads ? options_.cache_bytes
                                          : options_.cache_bytes / 3 * 2);

  const bool stream =
      far && !(ThisMachine().slow_streams && threads() <= kFewThreads);

  std::atomic<bool> out_of_memory = false;
  const auto run = [&](int index) {
    Scratch* const scratch = ScratchOfThisThread();
    if (scratch == nullptr) {
      out_of_memory = true;
      return;
    }
    task({*scratch, prefetch, far, stream, tasks}, {index, index + 1, tasks});
    if (stream) FinishStreaming();
  };
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start =
      IsOnTrial(load) ? Clock::now() : Clock::time_point();
  if (tasks == 1) {
    run(0);
  } else if (options_.parallel_for) {
    options_.parallel_for(static_cast<int>(tasks), run);
  } else {
    pool_.Run(static_cast<int>(tasks), run);
  }
  if (IsOnTrial(load)) CacheTrial::Of(load).Record(Clock::now() - start);
  if (!out_of_memory) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "no memory for a thread's ", sizeof(Scratch), " bytes of scratch"));
}

}  // namespace restride::cpu
