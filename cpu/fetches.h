// The prefetches that are made while one block is worked on.

#ifndef RESTRIDE_CPU_FETCHES_H_
#define RESTRIDE_CPU_FETCHES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "restride/cpu/backlog.h"

namespace restride::cpu {

// The lines that a core can have on their way from memory, with some to spare.
inline constexpr int64_t kLinesAhead = 176;

// The cache that a prefetch fills.
enum class Level : bool { kL1, kL2 };

[[gnu::always_inline]] inline void PrefetchLine(const std::byte* address,
                                                Level into) {
  if (into == Level::kL1) {
    __builtin_prefetch(address, /*rw=*/0, /*locality=*/3);
  } else {
    __builtin_prefetch(address, /*rw=*/0, /*locality=*/2);
  }
}

// Lines at offsets from an address.
struct Fetch {
  // Prefetches the next lines, at most `count`, and returns how many.
  [[gnu::always_inline]] int64_t Make(int64_t count) {
    count = std::min(count, end - offset);
    const int64_t* at = offset;
    const int64_t* const stop = offset += count;
    if (into == Level::kL1) {
      for (; at != stop; ++at) PrefetchLine(address + *at, Level::kL1);
    } else {
      for (; at != stop; ++at) PrefetchLine(address + *at, Level::kL2);
    }
    return count;
  }

  const std::byte* address;
  const int64_t* offset;
  const int64_t* end;
  Level into;
};

// A long burst of prefetches stalls the core, and a pause in them idles the
// memory. So the kernels report their work as they go, and the prefetches are
// spread over as many turns as the block before had.
//
// A core that streams spends most of its time waiting for room for the next
// store, and a prefetch then costs nothing. So if a block streams enough, its
// other work takes no turn.
class Fetches {
 public:
  // Work counts the lines that were loaded, shuffled or stored. A streamed one
  // counts for more.
  static constexpr int64_t kStreamedWork = 8;
  static constexpr int64_t kLinesPerTurn = 16;
  static constexpr int64_t kWorkPerTurn = kLinesPerTurn * kStreamedWork;

  // Starts on `count` lines, whose list must stay in place until Finish. A turn
  // of streamed stores hides `free_per_turn` of them.
  void Start(Fetch* first, Fetch* end, int64_t count, int64_t free_per_turn) {
    if (count == 0) return;
    next_ = first;
    end_ = end;
    wants_reports_ = count > free_per_turn * streamed_turns_;
    per_turn_ = static_cast<uint32_t>(count) /
                    std::max(wants_reports_ ? turns_ : streamed_turns_, 1U) +
                1;
    turns_ = streamed_turns_ = 0;
    work_left_ = 0;
  }

  // Of work that is not streamed.
  bool wants_reports() const { return wants_reports_ || !backlog_.empty(); }
  Backlog& backlog() { return backlog_; }
  void Report(int64_t work) {
    backlog_.Report(work, *this);
    if (!wants_reports_) return;
    work_left_ -= work;
    if (work_left_ < 0) CatchUp();
  }

  void ReportStreamed(int64_t lines) {
    for (work_left_ -= lines * kStreamedWork; work_left_ < 0;
         work_left_ += kWorkPerTurn)
      TakeStreamedTurn();
  }

  // A kernel that streams lowers a copy of this, and when that is below zero
  // takes a turn and raises it by kWorkPerTurn.
  int64_t& work_left() { return work_left_; }
  void TakeStreamedTurn() {
    ++turns_;
    ++streamed_turns_;
    Make(per_turn_);
  }

  // Makes those that are left.
  void Finish() {
    Make(INT64_MAX);
    wants_reports_ = false;
    work_left_ = INT64_MAX;
  }

 private:
  void CatchUp();

  void Make(int64_t count) {
    for (; next_ != end_; ++next_) {
      count -= next_->Make(count);
      if (next_->offset != next_->end) return;
    }
  }

  Backlog backlog_;
  Fetch* next_ = nullptr;
  Fetch* end_ = nullptr;
  int64_t work_left_ = INT64_MAX;  // Until the next turn.
  int64_t per_turn_ = 0;
  uint32_t turns_ = 0;
  uint32_t streamed_turns_ = 0;
  bool wants_reports_ = false;
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_FETCHES_H_
