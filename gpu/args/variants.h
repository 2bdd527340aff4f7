// Which copy kernels are compiled, and where each stands in its family's table.

#ifndef RESTRIDE_GPU_ARGS_VARIANTS_H_
#define RESTRIDE_GPU_ARGS_VARIANTS_H_

#include <cstddef>

#include "restride/gpu/args/batch.h"

namespace restride::gpu {

// The chunks that a thread may keep in flight. The library ships the first of
// each list; a build for the tuning sweep has them all.
#ifdef RESTRIDE_TUNING_CANDIDATES
inline constexpr int kRowItems[] = {4, 2, 8};
inline constexpr int kTileItems[] = {4, 2};
#else
inline constexpr int kRowItems[] = {4};
inline constexpr int kTileItems[] = {4};
#endif
inline constexpr int kFillItems = 4;

template <size_t kSize>
constexpr int IndexOf(const int (&list)[kSize], int items) {
  int index = 0;
  while (index + 1 < static_cast<int>(kSize) && list[index] != items) ++index;
  return index;
}

inline constexpr int kMaxRowThreads = 512;

// A table lists each kernel once for each of its family's argument sizes. Tiles
// has no small one, since its calls are never small.
inline constexpr size_t kRowTiers[] = {kSmallBatch, kPortableBatch,
                                       kLargeBatch};
inline constexpr size_t kTileTiers[] = {kPortableBatch, kLargeBatch};
inline constexpr size_t kFillTiers[] = {kSmallBatch, kPortableBatch};

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_ARGS_VARIANTS_H_
