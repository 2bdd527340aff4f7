#include "restride/cpu/mover_cache.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/types/span.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/mover.h"
#include "restride/cpu/runs.h"
#include "restride/cpu/shuffle.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {
namespace {

constexpr size_t kEntries = 32;
constexpr size_t kMaxTableBytes = 96 << 10;

// So few runs take less time than finding their mover.
constexpr int64_t kFewRuns = 32;

// What a plan depends on, beside its loops.
struct Setting {
  bool operator==(const Setting& other) const {
    return width == other.width && gaps == other.gaps && spare == other.spare &&
           target == other.target;
  }

  int64_t width;
  Gaps gaps;
  const Stage* spare;
  RunsFn target;  // Stands for the SIMD target, which a program can change.
};

uint64_t Hash(LoopSpan loops, int64_t width) {
  uint64_t hash = width;
  for (const Loop& loop : loops) {
    hash = hash * 0x9E3779B97F4A7C15U + loop.extent +
           (static_cast<uint64_t>(loop.to) << 20) +
           (static_cast<uint64_t>(loop.from[0]) << 40);
  }
  return hash;
}

// An op may be called after the thread's cache was destroyed, as from an exit
// handler.
thread_local bool cache_is_gone = false;

class Cache {
 public:
  ~Cache() { cache_is_gone = true; }

  SharedMover Find(LoopSpan loops, int64_t width, Gaps gaps, int64_t uses,
                   absl::Span<Stage> spare) {
    Entry& entry =
        EntryFor(loops, {width, gaps, spare.data(), FindCopyRuns(width)});
    entry.uses = std::min(entry.uses + std::min(uses, Mover::kManyUses),
                          Mover::kManyUses);
    if (entry.mover != nullptr && entry.uses < 4 * entry.planned_uses)
      return entry.mover;

    auto mover =
        std::make_shared<const Mover>(loops, width, gaps, entry.uses, spare);
    entry.planned_uses = entry.uses;
    Keep(entry, mover);
    while (table_bytes_ > kMaxTableBytes) Evict();
    return mover;
  }

 private:
  struct Entry {
    Loops loops;
    Setting setting = {};
    int64_t uses = 0;
    int64_t planned_uses = 0;
    SharedMover mover;
  };

  Entry& EntryFor(LoopSpan loops, const Setting& setting) {
    const auto same = [](const Loop& a, const Loop& b) {
      return a.extent == b.extent && a.to == b.to && a.from[0] == b.from[0];
    };
    const uint64_t hash = Hash(loops, setting.width);
    for (size_t i = 0; i < kEntries; ++i) {
      Entry& entry = entries_[i];
      if (hashes_[i] == hash && entry.setting == setting &&
          std::equal(loops.begin(), loops.end(), entry.loops.begin(),
                     entry.loops.end(), same))
        return entry;
    }
    const size_t i = Evict();
    entries_[i] = {Loops(loops.begin(), loops.end()), setting};
    hashes_[i] = hash;
    return entries_[i];
  }

  // Empties the entries in turn, and says which.
  size_t Evict() {
    const size_t i = turn_++ % kEntries;
    Keep(entries_[i], nullptr);
    entries_[i].uses = 0;
    return i;
  }

  void Keep(Entry& entry, const SharedMover& mover) {
    if (entry.mover != nullptr) table_bytes_ -= entry.mover->TableBytes();
    entry.mover = mover;
    if (mover != nullptr) table_bytes_ += mover->TableBytes();
  }

  std::array<uint64_t, kEntries> hashes_ = {};
  std::array<Entry, kEntries> entries_;
  size_t turn_ = 0;
  size_t table_bytes_ = 0;
};

}  // namespace

SharedMover FindMover(LoopSpan loops, int64_t width, Gaps gaps, int64_t uses,
                      absl::Span<Stage> spare) {
  if (cache_is_gone)
    return std::make_shared<const Mover>(loops, width, gaps, uses, spare);
  // On the heap, so that threads which run no op pay nothing.
  thread_local const auto cache = std::make_unique<Cache>();
  return cache->Find(loops, width, gaps, uses, spare);
}

void MoveOnce(plan::Nest<1>& nest, int64_t width) {
  const int64_t run = plan::FoldRun(nest, width);
  if (run >= Mover::kLongRun || nest.NumElements() <= kFewRuns)
    return FindCopyRuns(run)(nest.to, nest.from[0], run, LoopsOf(nest));
  FindMover(LoopsOf(nest), run, Gaps::kForeign, 1)->Run(nest.to, nest.from[0]);
}

}  // namespace restride::cpu
