// Kernels that move contiguous runs of bytes, of any length, one at a time.

#ifndef RESTRIDE_CPU_RUNS_H_
#define RESTRIDE_CPU_RUNS_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "restride/cpu/loops.h"

namespace restride::cpu {

// Copies `run` bytes in each iteration of `loops`.
void CopyRuns(std::byte* to, const std::byte* from, int64_t run,
              LoopSpan loops);

// Copies `run` bytes at each of `offsets`, in order. With `prefetch` it asks
// for the memory of later runs as it goes.
void CopyListedRuns(std::byte* to, const std::byte* from, int64_t run,
                    absl::Span<const Offsets> offsets, bool prefetch);

// The least `row` of SplatRows.
inline constexpr int64_t kMinSplatBytes = 16;

// In each iteration of `loops`, fills `row` bytes with one element, whose
// `width` is 1, 2, 4 or 8 bytes.
void SplatRows(std::byte* to, const std::byte* from, int64_t width, int64_t row,
               LoopSpan loops);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_RUNS_H_
