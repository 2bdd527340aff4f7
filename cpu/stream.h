// The traffic with main memory: stores that bypass the cache, and prefetches.
//
// A core that streams spends most of its time waiting for room for the next
// store, and so that is where it asks for the lines of the blocks to come.

#ifndef RESTRIDE_CPU_STREAM_H_
#define RESTRIDE_CPU_STREAM_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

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

// The prefetches to be made during one block. They take turns with its streamed
// stores.
struct Fetches {
  static constexpr int64_t kLinesPerTurn = 16;

  void Make(int64_t count) {
    for (; next != end; ++next) {
      const int64_t* const stop =
          next->offset + std::min(count, next->end - next->offset);
      count -= stop - next->offset;
      for (const int64_t* offset = next->offset; offset != stop; ++offset)
        PrefetchLine(next->address + *offset);
      next->offset = stop;
      if (stop != next->end) return;
    }
  }

  Fetch* next = nullptr;
  Fetch* end = nullptr;
  int64_t per_turn = 0;
  int64_t lines_left = 0;  // To be streamed before the next turn.
};

// Holds back the partial line at the end of a run, in case the next run of that
// destination completes it.
struct Seam {
  // Writes what it holds.
  ~Seam();

  uint8_t* end = nullptr;         // Of that run.
  uint8_t line[kLineBytes] = {};  // Its last bytes.
};

// Each is a line long at least.
struct StreamedRuns {
  // Each run writes the lines that start in its first `own` bytes, as far as
  // its `length` goes, and if it `leads` also the bytes before its first line.
  int64_t own;
  int64_t length;
  bool leads;
  std::vector<Offsets> offsets;
};

// Whole lines bypass the cache, and a partial line is an ordinary store.
using StreamFn = void (*)(std::byte* to, const std::byte* from,
                          const StreamedRuns& runs, Seam& seam,
                          Fetches& fetches);
StreamFn FindStream();

// Orders this thread's streamed stores before its later ones.
void FinishStreaming();

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_STREAM_H_
