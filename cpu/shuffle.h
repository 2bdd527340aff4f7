// Copies whose inner loops are shorter than a vector: interleaving and its
// inverse, small steps, reversal, short rows, and any mixture of them.
//
// The innermost loops form a pattern of a few destination vectors. Planning
// works out once which source vectors feed each of them, and by which byte
// shuffle; running repeats that over the outer loops.

#ifndef RESTRIDE_CPU_SHUFFLE_H_
#define RESTRIDE_CPU_SHUFFLE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/shuffle_kernel.h"

namespace restride::cpu {

// Whose the bytes between a destination's elements are.
enum class Gaps {
  kForeign,  // Never written.
  kOurs,     // Scratch of this thread, which may be read and written back.
};

// Elements that move together. The least of their offsets is 0 on each side,
// and of two with one destination the later wins.
struct Group {
  Group(absl::Span<const Offsets> elements, int64_t width);

  absl::Span<const Offsets> elements;
  int64_t width;
  Offsets span;
  int64_t alignment;  // Its lowest bit divides all that is written.
};

// Reads nothing below the source's lowest element or above its highest.
class Shuffle {
 public:
  // Of the destination. A longer pattern costs more to plan, and leaves each
  // pass
  // fewer repeats.
  static constexpr int64_t kMaxPatternBytes = 1024;

  // Nothing unless the canonical `loops` can run at under `max_cost` cycles an
  // element. Planning takes at most about `budget` cycles.
  static std::optional<Shuffle> Plan(LoopSpan loops, int64_t width, Gaps gaps,
                                     double max_cost, int64_t budget);

  // The same where each iteration moves a whole group.
  static std::optional<Shuffle> Plan(LoopSpan loops, const Group& group,
                                     Gaps gaps, double max_cost,
                                     int64_t budget);

  // An estimate, in cycles for each element.
  double cost() const { return cost_; }

  size_t TableBytes() const {
    return passes_.capacity() * sizeof(ShufflePass) +
           repeats_.size() * sizeof(Offsets);
  }

  void Run(std::byte* to, const std::byte* from, Fetches& fetches) const {
    kernel_.run(to, from, passes_, repeats_, fetches);
  }

 private:
  ShuffleKernel kernel_ = BestShuffleKernel();
  double cost_ = 0;
  std::vector<ShufflePass> passes_;
  std::vector<Offsets> repeats_;
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_SHUFFLE_H_
