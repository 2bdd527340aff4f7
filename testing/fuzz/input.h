// Reads a fuzzer's bytes as arguments: mostly small, and often extreme.

#ifndef RESTRIDE_TESTING_FUZZ_INPUT_H_
#define RESTRIDE_TESTING_FUZZ_INPUT_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "restride/shape/axes.h"
#include "restride/shape/dtype.h"

namespace restride::fuzz {

// Past the end of its bytes, it reads zeros.
class Input {
 public:
  explicit Input(absl::Span<const uint8_t> bytes) : bytes_(bytes) {}

  uint8_t Byte() { return next_ < bytes_.size() ? bytes_[next_++] : 0; }
  int Below(int count) { return Byte() % count; }
  bool OneIn(int count) { return Below(count) == count - 1; }

  // An enumerator up to `last`.
  template <typename Enum>
  Enum UpTo(Enum last) {
    return static_cast<Enum>(Below(static_cast<int>(last) + 1));
  }
  DType AnyDType() { return AllDTypes()[Below(kNumDTypes)]; }

  // Small, near a power of two of either sign, or any.
  int64_t Number();
  // Most often one that a shape of this rank has.
  int64_t Axis(int rank) {
    return rank == 0 || OneIn(16) ? Number() : Below(2 * rank) - rank;
  }

  // Most often a few, and at times near the limit of the rank.
  int Rank() { return OneIn(32) ? kMaxRank - 2 + Below(4) : Below(5); }
  // Numbers, most often `count` of them.
  Dims Numbers(int count);
  // Numbers of which few are negative.
  Dims Extents(int count);
  // Most often different axes of a shape of this rank.
  Dims Axes(int count, int rank);

 private:
  absl::Span<const uint8_t> bytes_;
  size_t next_ = 0;
};

// Aborts, naming the promise that was broken, unless it `holds`.
void Require(bool holds, const char* promise);

}  // namespace restride::fuzz

#endif  // RESTRIDE_TESTING_FUZZ_INPUT_H_
