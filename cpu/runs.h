// Kernels that move contiguous runs of bytes, of any length, one at a time.

#ifndef RESTRIDE_CPU_RUNS_H_
#define RESTRIDE_CPU_RUNS_H_

#include <cstddef>
#include <cstdint>

#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"

namespace restride::cpu {

// Writes `bytes` in each iteration of `loops`. It takes only the length that it
// was found for.
using RunsFn = void (*)(std::byte* to, const std::byte* from, int64_t bytes,
                        LoopSpan loops);

// Copies runs of this length.
RunsFn FindCopyRuns(int64_t run);

// The same in half the moves, for runs of under kMaxPackedRun bytes that are no
// power of two. Along the first loop they must follow each other in the
// destination, and not overlap in the source.
inline constexpr int64_t kMaxPackedRun = 32;
RunsFn FindPackRuns(int64_t run);

// The first `count` of `listed` offsets. While a run is copied, the one `ahead`
// of it is prefetched, unless that is zero.
struct ListedRuns {
  const Offsets* offsets;
  int64_t count;
  int64_t listed;
  int64_t ahead;
  bool fetch_to;
  bool fetch_from;
  Level fetch_into;
};

// Copies listed runs of this length, in order. If it `packs`, it puts them one
// after another at `to` itself.
using ListFn = void (*)(std::byte* to, const std::byte* from, int64_t run,
                        const ListedRuns& runs);
ListFn FindCopyList(int64_t run, bool packs);

// Fills rows of kMinSplatBytes or more with one element each, whose `width` is
// a power of two up to 16 bytes.
inline constexpr int64_t kMinSplatBytes = 16;
RunsFn FindSplatRows(int64_t width, int64_t row);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_RUNS_H_
