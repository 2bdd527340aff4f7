// Finds out whether the results of an op that repeats are better left in cache
// than streamed. Around the size of the last-level cache that depends on the
// layout, on where the threads run and on what else the machine is doing, and
// either choice can take twice as long as the other.

#ifndef RESTRIDE_CPU_CACHE_TRIAL_H_
#define RESTRIDE_CPU_CACHE_TRIAL_H_

#include <chrono>
#include <cstdint>

namespace restride::cpu {

// An op, as far as the caches care.
struct Load {
  int64_t traffic;          // The bytes of the lines that it reads and writes.
  const void* destination;  // Any one address in it, or null for no trial.
};

// Streams some calls, and then keeps results in cache for as long as that is
// faster.
class CacheTrial {
 public:
  // This thread's trial of an op. It keeps those of the last few ops, and the
  // reference holds until the next call.
  static CacheTrial& Of(Load load);

  // Whether the next call should.
  bool streams() const { return pause_left_ > 0; }

  // The time that such a call took.
  void Record(std::chrono::nanoseconds time);

 private:
  static constexpr int kShortestPause = 3;

  void Pause(int calls);

  // The best of the last pause, which is a series of streamed calls.
  std::chrono::nanoseconds streamed_ = std::chrono::nanoseconds::max();
  std::chrono::nanoseconds last_ = {};
  int pause_ = kShortestPause;
  int pause_left_ = kShortestPause;
  int losses_ = 0;  // Less the wins since.
  int cached_calls_ = 0;
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_CACHE_TRIAL_H_
