// Works out which windows of the source feed each vector of a shuffle's
// pattern, and by which lanes.

#ifndef RESTRIDE_CPU_SHUFFLE_COMPILER_H_
#define RESTRIDE_CPU_SHUFFLE_COMPILER_H_

#include <cstdint>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/shuffle_kernel.h"

namespace restride::cpu {

// Of the destination. A longer pattern costs more to plan, and leaves each pass
// fewer repeats.
inline constexpr int64_t kMaxPatternBytes = 1024;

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

class ShuffleCompiler {
 public:
  // The pattern spans a vector of both operands. If it is `aligned`, its
  // repeats lie whole vectors apart.
  ShuffleCompiler(const ShuffleKernel& kernel, LoopSpan pattern,
                  const Group& group, Gaps gaps, bool aligned);

  // About the cycles for each vector, if it has so many siblings, itself among
  // them, whose sources lie up to `reach` bytes apart.
  double CyclesPerVector(int64_t siblings, int64_t reach) const;

  // Adds the passes and the outputs for the siblings of `tables`. Returns the
  // cycles of a repeat, or nothing if they would reach `max_cycles`.
  std::optional<double> Compile(ShuffleTables& tables, double max_cycles) const;

 private:
  using Store = ShuffleOutput::Store;
  // Offsets in the source, in rising order.
  using Sources = absl::InlinedVector<int64_t, ShuffleOutput::kMaxBytes>;

  struct Vector {
    // In a pass after its first.
    Vector Later() const {
      return {to, store == Store::kWhole ? Store::kMerged : store};
    }

    int64_t to;
    Store store;
  };

  // Vectors of the destination that share their windows.
  struct Share {
    absl::InlinedVector<Vector, 4> vectors;
    Sources units;
    Sources windows;  // The first unit of each.
    double cycles = 0;
  };

  // The vector at `to`, with no windows yet.
  Share UnitsOf(int64_t to) const;
  double StoreCycles(Vector vector) const;
  // Sets the windows and the cycles.
  void Cover(Share& share, int64_t siblings, int64_t reach) const;
  // The siblings' sources lie from `least` to `most` bytes further on.
  void Emit(const Share& share, int64_t least, int64_t most,
            ShuffleTables& tables) const;

  static constexpr int64_t kGap = INT64_MAX;

  const ShuffleKernel& kernel_;
  const int64_t vector_;
  const Gaps gaps_;
  const bool aligned_;
  int64_t unit_;  // Bytes that always move together.
  Offsets end_;   // Within a part.
  // Only the first byte of each unit has an entry.
  int64_t source_of_[kMaxPatternBytes];
  Share first_;
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_SHUFFLE_COMPILER_H_
