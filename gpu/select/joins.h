// Decides whether a join's pieces move together, or each by itself.

#ifndef RESTRIDE_GPU_SELECT_JOINS_H_
#define RESTRIDE_GPU_SELECT_JOINS_H_

#include <cstddef>
#include <cstdint>

#include "restride/gpu/tuning.h"
#include "restride/kernels/plan/join.h"

namespace restride::gpu {

int64_t BytesOf(const plan::JoinPlan& join);

// Whether Rows would be done with it before a tile was planned.
bool IsSmall(const plan::JoinPlan& join, const Tuning& tuning);

// Whether the pieces, moved one by one, would keep sharing sectors of the
// whole.
bool PiecesAreNarrow(const plan::JoinPlan& join, const Tuning& tuning);

// In a join that is not narrow: whether a piece is so narrow that it adds only
// one short row to each long row of the whole. Rows then costs little.
bool IsSliver(const plan::JoinPlan& join, size_t piece, int64_t row_bytes,
              const Tuning& tuning);

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_SELECT_JOINS_H_
