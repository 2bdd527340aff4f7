// Stores that bypass the cache.

#ifndef RESTRIDE_CPU_STREAM_H_
#define RESTRIDE_CPU_STREAM_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "restride/cpu/loops.h"

namespace restride::cpu {

class Fetches;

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
  absl::Span<const Offsets> offsets;
};

// Whole lines bypass the cache, and a partial line is an ordinary store.
using StreamFn = void (*)(std::byte* to, const std::byte* from,
                          const StreamedRuns& runs, Seam& seam,
                          Fetches& fetches);
StreamFn FindStream();

// Streams single runs, of a line or more.
class RunStreamer {
 public:
  void Stream(std::byte* to, const std::byte* from, int64_t bytes, Seam& seam,
              Fetches& fetches) const {
    static constexpr Offsets kAtTheStart;
    stream_(to, from, {bytes, bytes, /*leads=*/true, {&kAtTheStart, 1}}, seam,
            fetches);
  }

 private:
  StreamFn stream_ = FindStream();
};

// Orders this thread's streamed stores before its later ones.
void FinishStreaming();

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_STREAM_H_
