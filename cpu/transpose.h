// Copies in which the destination and the source are contiguous along different
// axes, by tiles transposed in registers.

#ifndef RESTRIDE_CPU_TRANSPOSE_H_
#define RESTRIDE_CPU_TRANSPOSE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/parts.h"
#include "restride/cpu/transpose_kernel.h"

namespace restride::cpu {

// Each side of the matrix may span several axes, so rows are found by tables.
class Transpose {
 public:
  // Nothing if `loops`, which are canonical, are no matrix that holds a tile.
  static std::optional<Transpose> Plan(LoopSpan loops, int64_t width);

  // An estimate, in cycles for each element.
  double cost() const { return cost_; }

  // Whether a side of its tiles is shorter than any vector.
  bool narrow() const { return narrow_; }

  size_t TableBytes() const {
    return (source_rows_.size() + destination_rows_.size()) * sizeof(int64_t);
  }

  // See Mover::Placed.
  bool Place(const Parts& parts);

  void Run(std::byte* to, const std::byte* from, Fetches& fetches) const;

 private:
  void CutIntoBands(Loops& side);

  TransposeFn kernel_ = nullptr;
  double cost_ = 0;
  bool narrow_ = false;
  std::vector<int64_t> source_rows_;
  std::vector<int64_t> destination_rows_;
  Loops batch_;
  // If the batch starts with bands that leave a rest: one more, which overlaps.
  std::optional<Offsets> last_band_;
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_TRANSPOSE_H_
