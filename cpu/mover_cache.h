// The movers that a thread has planned lately. Programs repeat their layouts,
// and planning a small block can take longer than moving it.

#ifndef RESTRIDE_CPU_MOVER_CACHE_H_
#define RESTRIDE_CPU_MOVER_CACHE_H_

#include <cstdint>
#include <memory>

#include "absl/types/span.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/mover.h"
#include "restride/cpu/shuffle.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {

using SharedMover = std::shared_ptr<const Mover>;

// Takes what a Mover's constructor does. The `uses` of one layout add up, so
// one that keeps coming back is planned again, more thoroughly.
SharedMover FindMover(LoopSpan loops, int64_t width, Gaps gaps, int64_t uses,
                      absl::Span<Stage> spare = {});

// A copy of up to this many bytes is one block, and needs no walk.
inline constexpr int64_t kOneBlockBytes = 16 << 10;

// Runs a canonical copy as one block, at the least cost for a call. Uses up
// `nest`.
void MoveOnce(plan::Nest<1>& nest, int64_t width);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_MOVER_CACHE_H_
