#include "restride/cpu/cache_trial.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <type_traits>

namespace restride::cpu {
namespace {

constexpr int kMostLosses = 4;
// Trials that fail then take up about one call in a hundred.
constexpr int kLongestPause = 600;
// After so many calls in cache, the time of streaming is out of date.
constexpr int kLongestStay = 1000;

struct Entry {
  Load load = {};
  CacheTrial trial;
};

}  // namespace

CacheTrial& CacheTrial::Of(Load load) {
  // The latest first. An op that comes back after more than these finds nothing
  // of its own in cache.
  thread_local std::array<Entry, 4> entries;
  // So an op can be called from an exit handler.
  static_assert(std::is_trivially_destructible_v<Entry>);
  auto* entry =
      std::find_if(entries.begin(), entries.end(), [&](const Entry& e) {
        return e.load.traffic == load.traffic &&
               e.load.destination == load.destination;
      });
  if (entry == entries.end()) *--entry = {load, {}};
  std::rotate(entries.begin(), entry, entry + 1);
  return entries[0].trial;
}

void CacheTrial::Record(std::chrono::nanoseconds time) {
  // The cache may take ten calls to fill, each a little faster than the last.
  const bool filling = time < last_ - last_ / 32;
  last_ = time;
  if (streams()) {
    streamed_ = std::min(streamed_, time);
    --pause_left_;
  } else if (++cached_calls_ == kLongestStay) {
    Pause(kShortestPause);
  } else if (time < streamed_) {
    losses_ = std::max(0, losses_ - 1);
    pause_ = std::max(kShortestPause, pause_ / 2);
  } else if (!filling && ++losses_ == kMostLosses) {
    Pause(std::min(5 * pause_, kLongestPause));
  }
}

void CacheTrial::Pause(int calls) {
  *this = {};
  pause_ = pause_left_ = calls;
}

}  // namespace restride::cpu
