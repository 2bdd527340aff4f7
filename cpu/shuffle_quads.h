// Where a byte shuffle spans only 16 bytes, the vectors of a pattern are built
// four at a time. That takes fewer loads, and a line of them can be streamed.

#ifndef RESTRIDE_CPU_SHUFFLE_QUADS_H_
#define RESTRIDE_CPU_SHUFFLE_QUADS_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/parts.h"
#include "restride/cpu/quad_kernel.h"
#include "restride/cpu/rows.h"
#include "restride/cpu/shuffle_kernel.h"

namespace restride::cpu {

class ShuffleQuads {
 public:
  // They take at least this part of the cycles of the passes.
  static constexpr double kLeastShare = 0.4;

  // The work of passes that each make one vector of Quad::kVectorBytes. Nothing
  // if a vector has gaps, or too many windows.
  static std::optional<ShuffleQuads> Fuse(const ShuffleTables& tables);

  // Of one repeat: an estimate of its cycles, and the windows that it loads.
  double cycles() const { return cycles_; }
  int windows() const { return windows_; }

  size_t Bytes() const { return steps_.capacity() * sizeof(Step); }

  // Whether each is a line, in a repeat that starts one.
  bool AreLines() const;

  // See Mover::Placed.
  void Place(const Parts& parts);

  // Only lines can be streamed.
  void Run(std::byte* to, const std::byte* from,
           absl::Span<const Offsets> repeats, Stores stores,
           Fetches& fetches) const;

 private:
  struct Step {
    Quad quad;
    QuadBuilders builders;
  };

  std::vector<Step> steps_;
  double cycles_ = 0;
  int windows_ = 0;
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_SHUFFLE_QUADS_H_
