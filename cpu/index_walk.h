// One task's part of a gather or scatter.

#ifndef RESTRIDE_CPU_INDEX_WALK_H_
#define RESTRIDE_CPU_INDEX_WALK_H_

#include <cstdint>

#include "restride/cpu/index_op.h"
#include "restride/cpu/scheduler.h"

namespace restride::cpu {

// With up to so many positions, MoveIndexed uses only so much of the room.
inline constexpr int64_t kFewPositions = 512;
inline constexpr int64_t kRoomOfFewPositions = 16 << 10;

// Moves the slices of the good indices. Returns false if it met a bad one.
bool MoveIndexed(const IndexOp& op, const Worker& worker, Share share);

// Writes the fill value to the slices of a gather's bad indices.
void FillBadSlices(const IndexOp& op, Share share);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_INDEX_WALK_H_
