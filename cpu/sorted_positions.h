// Some positions of a gather or scatter, in the order of their places. Those
// that are then neighbours use a short stretch of the table between them.

#ifndef RESTRIDE_CPU_SORTED_POSITIONS_H_
#define RESTRIDE_CPU_SORTED_POSITIONS_H_

#include <cstddef>
#include <cstdint>

#include "restride/cpu/index_op.h"
#include "restride/cpu/index_walk.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/scheduler.h"

namespace restride::cpu {

class SortedPositions {
 public:
  static constexpr int64_t kMost =
      (sizeof(Scratch::room) - kRoomOfFewPositions) / sizeof(int64_t) -
      2 * kFewPositions;

  // Positions with one place keep their order. The op has one loop of them, an
  // extent below INT64_MAX / kMost, and no bad index. They are kept in the room
  // that MoveIndexed leaves.
  SortedPositions(const IndexOp& op, Range positions, Scratch& scratch);

  // An op in two steps, which meet in a stage that has a slice after another.
  struct Steps {
    IndexOp with_table;
    IndexOp with_listed;
  };

  // For up to kFewPositions of the sorted ones, and the `rows` of the slices,
  // which lie `at` from their starts. It is valid until the next call.
  Steps Split(Range some, LoopSpan rows, Offsets at, std::byte* stage);

 private:
  const IndexOp& op_;
  const int64_t first_;
  int64_t* const indices_;  // Of both steps.
  int64_t* const keys_;
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_SORTED_POSITIONS_H_
