// Copies in which the destination and the source are contiguous along different
// axes, by tiles transposed in registers.

#ifndef RESTRIDE_CPU_TRANSPOSE_H_
#define RESTRIDE_CPU_TRANSPOSE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/parts.h"

namespace restride::cpu {

// Each side of the matrix may span several axes, so rows are found by tables.
class Transpose {
 public:
  // In bytes.
  static constexpr int64_t LeastSide(int64_t width) {
    return std::max<int64_t>(4, 2 * width);
  }

  // Nothing if `loops`, which are canonical, are no matrix with such sides, and
  // of 16 bytes at least.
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

  using Kernel = void (*)(std::byte* to, const std::byte* from,
                          absl::Span<const int64_t> source_rows,
                          absl::Span<const int64_t> destination_rows,
                          Loop batch, Fetches& fetches);

 private:
  Kernel kernel_ = nullptr;
  double cost_ = 0;
  bool narrow_ = false;
  // Source row i is element i of every destination row, and the reverse.
  std::vector<int64_t> source_rows_;
  std::vector<int64_t> destination_rows_;
  Loops batch_;
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_TRANSPOSE_H_
