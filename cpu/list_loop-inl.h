// The loop over a list of runs, for any way of moving one. Compiled once for
// each SIMD target.

#if defined(RESTRIDE_CPU_LIST_LOOP_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef RESTRIDE_CPU_LIST_LOOP_INL_H_
#undef RESTRIDE_CPU_LIST_LOOP_INL_H_
#else
#define RESTRIDE_CPU_LIST_LOOP_INL_H_
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "hwy/highway.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/runs.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {

// Whether a Copier says that it has a loop of its own.
template <typename Copier, typename = void>
inline constexpr bool kLoops = false;
template <typename Copier>
inline constexpr bool kLoops<Copier, std::enable_if_t<Copier::kLoops>> = true;

// Calls `move` so many times, four at a time if it is a short one.
template <typename Copier, typename Move>
HWY_INLINE void Repeat(int64_t times, const Move& move) {
  if constexpr (!kLoops<Copier>) {
    for (; times >= 4; times -= 4) {
      move();
      move();
      move();
      move();
    }
  }
  for (; times > 0; --times) move();
}

HWY_INLINE void PrefetchRun(const std::byte* at, int64_t run, Level into) {
  PrefetchLine(at, into);
  // A run of one element seldom straddles two lines.
  if (run <= 8) return;
  for (int64_t i = run - 1; i > 0; i -= kLineBytes) PrefetchLine(at + i, into);
}

template <bool kPacks, typename Copier>
HWY_FLATTEN void WalkList(std::byte* to, const std::byte* from, int64_t run,
                          const ListedRuns& runs) {
  const Copier copy = {run};
  const Offsets* entry = runs.offsets;
  std::byte* packed = to;
  const auto move = [&]() HWY_ATTR {
    copy(kPacks ? packed : to + entry->to, from + entry->from);
    if constexpr (kPacks) packed += copy.size();
    ++entry;
  };
  const int64_t ahead = runs.ahead;
  const bool fetch_to = !kPacks && runs.fetch_to;
  const bool fetch_from = runs.fetch_from;
  const Level into = runs.fetch_into;
  const int64_t fetching =
      ahead > 0 ? std::clamp<int64_t>(runs.listed - ahead, 0, runs.count) : 0;
  const int64_t rest = runs.count - fetching;
  for (int64_t i = 0; i < fetching; ++i) {
    if (fetch_from) PrefetchRun(from + entry[ahead].from, copy.size(), into);
    if (fetch_to) PrefetchRun(to + entry[ahead].to, copy.size(), into);
    move();
  }
  Repeat<Copier>(rest, move);
}

}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // RESTRIDE_CPU_LIST_LOOP_INL_H_
