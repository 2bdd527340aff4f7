// Copies whose inner loops are shorter than a vector: interleaving and its
// inverse, small steps, reversal, short rows, and any mixture of them.
//
// The innermost loops form a pattern of a few destination vectors. Planning
// works out once which source vectors feed each of them, and by which byte
// shuffle; running repeats that over the outer loops. Where a load costs more
// than a shuffle, the vectors that need the same part of the source share it.

#ifndef RESTRIDE_CPU_SHUFFLE_H_
#define RESTRIDE_CPU_SHUFFLE_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/parts.h"
#include "restride/cpu/shuffle_compiler.h"
#include "restride/cpu/shuffle_kernel.h"
#include "restride/cpu/shuffle_quads.h"

namespace restride::cpu {

// Reads nothing below the source's lowest element or above its highest, and
// likewise of each part.
class Shuffle {
 public:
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

  // See Mover::Placed.
  void Place(const Parts& parts);

  size_t TableBytes() const {
    return tables_.Bytes() + (quads_ ? quads_->Bytes() : 0);
  }

  void Run(std::byte* to, const std::byte* from, Fetches& fetches) const {
    if (quads_)
      return quads_->Run(to, from, tables_.repeats, Stores::kCached, fetches);
    kernel_.run(to, from, tables_, fetches);
  }

  // See Mover::CanStream.
  bool CanStream() const;
  void Stream(std::byte* to, const std::byte* from, Fetches& fetches) const {
    if (quads_)
      return quads_->Run(to, from, tables_.repeats, Stores::kStreamed, fetches);
    kernel_.stream(to, from, tables_, fetches);
  }

 private:
  ShuffleKernel kernel_ = BestShuffleKernel();
  double cost_ = 0;
  ShuffleTables tables_;
  std::optional<ShuffleQuads> quads_;  // In place of its passes.
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_SHUFFLE_H_
