// The prefetches that are made while one block is worked on.

#ifndef RESTRIDE_CPU_FETCHES_H_
#define RESTRIDE_CPU_FETCHES_H_

#include <cstddef>
#include <cstdint>

#include "restride/cpu/loops.h"

namespace restride::cpu {

// Into L2: a core can have more of these under way than of those into L1.
inline void PrefetchLine(const std::byte* address) {
  __builtin_prefetch(address, /*rw=*/0, /*locality=*/2);
}

// Lines at offsets from an address.
struct Fetch {
  const std::byte* address;
  const int64_t* offset;
  const int64_t* end;
};

// A long burst of prefetches stalls the core, and a pause in them idles the
// memory. So the kernels report their work as they go, and the prefetches are
// spread in turns over as much work as the block before took.
class Fetches {
 public:
  // About how many lines a kernel should move between two reports.
  static constexpr int64_t kLinesPerReport = 16;

  // Starts on `count` lines, whose list must stay in place until Finish.
  void Start(Fetch* first, Fetch* end, int64_t count) {
    if (count == 0) return;
    next_ = first;
    end_ = end;
    const auto work = static_cast<float>(work_ + 1);
    rate_ = static_cast<float>(count) / work;
    due_ = gap_ =
        static_cast<int64_t>(kLeastTurn * work / static_cast<float>(count));
    made_ = work_ = 0;
  }

  // Whether there is any point in reports.
  bool active() const { return end_ != nullptr; }

  // `work` counts the lines that were loaded, shuffled or stored.
  void Pace(int64_t work) {
    work_ += work;
    if (work_ >= due_) TakeTurn();
  }

  // Makes those that are left.
  void Finish() {
    if (next_ != end_) Make(INT64_MAX);
    next_ = end_ = nullptr;
    due_ = INT64_MAX;
  }

 private:
  static constexpr float kLeastTurn = 16;  // In lines.

  void TakeTurn();
  void Make(int64_t count);

  Fetch* next_ = nullptr;
  Fetch* end_ = nullptr;
  int64_t work_ = 0;
  int64_t due_ = INT64_MAX;  // The work at which the next turn is.
  int64_t gap_ = 0;          // The least work between turns.
  float rate_ = 0;           // Lines for each unit of work.
  int64_t made_ = 0;
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_FETCHES_H_
