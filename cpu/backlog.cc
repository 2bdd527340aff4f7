#include "restride/cpu/backlog.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/stream.h"

namespace restride::cpu {

namespace {

// Shorter turns cost more than they smooth.
constexpr int64_t kBytesPerTurn = 2048;

}  // namespace

void Backlog::Post(StreamFn stream, std::byte* to, const std::byte* from,
                   const StreamedRuns& runs, Seam& seam, Fetches& fetches) {
  Drain(fetches);
  free_stage_ ^= 1;
  stream_ = stream;
  to_ = to;
  from_ = from;
  runs_ = &runs;
  seam_ = &seam;
  next_ = runs.offsets.begin();
  end_ = runs.offsets.end();
  next_turn_ = work_per_turn_ =
      1 + std::exchange(work_, 0) * kBytesPerTurn / (runs.own * (end_ - next_));
}

void Backlog::TakeTurn(Fetches& fetches) {
  int64_t bytes = 0;
  for (; next_turn_ <= work_; next_turn_ += work_per_turn_)
    bytes += kBytesPerTurn;
  Stream(bytes, fetches);
}

void Backlog::Drain(Fetches& fetches) { Stream(INT32_MAX, fetches); }

void Backlog::Stream(int64_t bytes, Fetches& fetches) {
  for (owed_ += bytes; owed_ > 0 && !empty();) {
    // Either some whole runs, or a part of a long one. No part is shorter than
    // a line.
    const int64_t left = runs_->own - done_;
    const bool ends = left < owed_ + kBytesPerTurn / 2;
    const int64_t own = ends ? left : CeilDiv(owed_, kLineBytes) * kLineBytes;
    const int64_t count =
        done_ > 0 ? 1 : std::clamp<int64_t>(owed_ / left, 1, end_ - next_);
    stream_(to_ + done_, from_ + done_,
            {own,
             runs_->length - done_,
             runs_->leads && done_ == 0,
             {next_, static_cast<size_t>(count)}},
            *seam_, fetches);
    owed_ -= own * count;
    done_ = ends ? 0 : done_ + own;
    if (ends) next_ += count;
    if (owed_ < kBytesPerTurn / 2) break;
  }
  if (!empty()) return;
  owed_ = 0;
  next_turn_ = INT64_MAX;
}

}  // namespace restride::cpu
