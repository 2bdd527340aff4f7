// The settings of a CpuBackend. None of them changes a result.

#ifndef RESTRIDE_CPU_OPTIONS_H_
#define RESTRIDE_CPU_OPTIONS_H_

#include <cstdint>
#include <functional>

#include "absl/functional/function_ref.h"

namespace restride {

// Calls task(0) to task(tasks - 1), on any threads and in any order, and
// returns when all have. No task waits for another.
using ParallelFor =
    std::function<void(int tasks, absl::FunctionRef<void(int)> task)>;

struct CpuOptions {
  // The most threads that one op uses, the caller's included. Zero or less
  // stands for the CPUs that the process may run on.
  int threads = 0;

  // The caller's scheduler. Without it the back end starts threads of its own.
  ParallelFor parallel_for;

  // An op that reads and writes more than this writes past the cache. Zero or
  // less stands for a share of the machine's last-level cache, and lets a
  // somewhat larger op that repeats stay in cache if that proves faster.
  int64_t cache_bytes = 0;

  // An op uses one thread for each time that it moves this many bytes.
  int64_t bytes_per_thread = 256 << 10;
};

}  // namespace restride

#endif  // RESTRIDE_CPU_OPTIONS_H_
