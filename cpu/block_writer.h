// The last step of every walk: a block that is in cache goes to its
// destination.

#ifndef RESTRIDE_CPU_BLOCK_WRITER_H_
#define RESTRIDE_CPU_BLOCK_WRITER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/mover.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/stream.h"

namespace restride::cpu {

// `loops` with a dense destination, in the order of the loops.
Loops ToStage(LoopSpan loops, int64_t width);
// `loops` with a dense source, likewise.
Loops FromStage(LoopSpan loops, int64_t width);

// Streams a block if the worker should and the destination has runs of whole
// lines. A source that does not have those runs too is first put in the
// destination's order, in the scratch's `result`.
class BlockWriter {
 public:
  // The destination's strides are positive. `uses` is as for Mover.
  BlockWriter(LoopSpan loops, int64_t width, const Worker& worker,
              int64_t uses);

  // Adds the lines that a write at `to` has to read first.
  void Foresee(const std::byte* to, Lookahead& lookahead) const;

  // Also prefetches `lines`.
  void Write(std::byte* to, const std::byte* from,
             absl::Span<const std::byte* const> lines) const;

 private:
  std::optional<Mover> mover_;  // To the stage if streaming, else all the way.
  std::byte* stage_ = nullptr;
  std::vector<int64_t> lines_;  // Of a destination that is not streamed.
  // The streamed runs, and the bits set in any of their offsets and lengths.
  int64_t run_ = 0;
  std::vector<Offsets> runs_;
  int64_t misalignment_ = 0;
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_BLOCK_WRITER_H_
