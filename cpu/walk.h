// The one walk of the CPU back end: it takes a share of the blocks of a tiling,
// in order, through a program, and prefetches a few blocks ahead of it.

#ifndef RESTRIDE_CPU_WALK_H_
#define RESTRIDE_CPU_WALK_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/tiling.h"

namespace restride::cpu {

// The address of each operand. Sources are never written through them.
using Addresses = absl::Span<std::byte*>;

// What to prefetch of one operand of a block, as offsets from its address.
struct BlockLines {
  std::vector<int64_t> offsets;
  // The lines are only needed where the address is not on a line's boundary.
  bool if_misaligned = false;
};

// Does the work of blocks of one shape.
class BlockProgram {
 public:
  struct OperandLines {
    size_t operand;
    const BlockLines* lines;
    bool crowded;  // They would evict each other from L1.
  };

  virtual ~BlockProgram() = default;

  // Reports its work to `fetches`.
  virtual void Run(Addresses at, Fetches& fetches) = 0;

  absl::Span<const OperandLines> lines() const { return lines_; }

 protected:
  // At most once for an operand. The program keeps `lines` in place.
  void Prefetch(size_t operand, const BlockLines& lines);

 private:
  std::vector<OperandLines> lines_;
};

// What a program is made for.
struct BlockShape {
  // How far an operand with these strides moves from a block to the next.
  int64_t Step(absl::Span<const int64_t> strides) const {
    return next_along < 0 ? 0 : lengths[next_along] * strides[next_along];
  }

  PerLoop lengths;  // With the halo.
  int next_along;   // The innermost loop of the walk, or -1.
  int64_t uses;     // About how many such blocks there are.
  Overlap overlap;
};

// Places at which one space is walked, in order. `locate` sets the addresses of
// a place's first point, or returns false to leave the place out.
struct Batch {
  int64_t count;
  absl::FunctionRef<bool(int64_t, Addresses)> locate;
};

using MakeProgram =
    absl::FunctionRef<std::unique_ptr<BlockProgram>(const BlockShape&)>;

void Walk(const PerLoop& extents, absl::Span<const Access> operands,
          const BlockGoals& goals, const Batch& batch, const Worker& worker,
          Share share, MakeProgram make_program);

// At one place: the operands' own addresses.
void Walk(const PerLoop& extents, absl::Span<const Access> operands,
          const BlockGoals& goals, const Worker& worker, Share share,
          MakeProgram make_program);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_WALK_H_
