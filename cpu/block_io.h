// How a program reads a block of a source, and writes one of a destination.

#ifndef RESTRIDE_CPU_BLOCK_IO_H_
#define RESTRIDE_CPU_BLOCK_IO_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "restride/cpu/loops.h"
#include "restride/cpu/mover.h"
#include "restride/cpu/mover_cache.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/stream.h"
#include "restride/cpu/walk.h"

namespace restride::cpu {

// The hardware follows stretches of this length, or a few shorter ones at once.
// Where the data may yet be in cache, a prefetch of those costs more than it
// saves.
inline constexpr int64_t kFollowedStretch = 512;

// What to prefetch of the source of `loops`, which moves by `step` bytes from
// one block to the next.
BlockLines LinesToFetch(LoopSpan loops, int64_t width, int64_t step,
                        const Worker& worker);

// Streams a block, if the worker does and the destination has runs of whole
// lines, and otherwise writes it with ordinary stores.
class BlockWriter {
 public:
  // The destination's strides are positive, and it moves by `step` bytes from
  // one block to the next.
  BlockWriter(LoopSpan loops, int64_t width, int64_t step,
              const BlockShape& shape, const Worker& worker);

  BlockWriter(BlockWriter&&) = default;

  // See Mover::Placed. After a failure it cannot write.
  bool Place(const Parts& parts);

  // Those of the destination that have to be read in order to be written.
  const BlockLines& lines() const { return lines_; }

  // Whether it streams from where the source lies.
  bool unstaged() const { return !mover_; }

  // A source that lacks the destination's runs is put in order in `stage`.
  void Write(std::byte* to, const std::byte* from, std::byte* stage, Seam& seam,
             Fetches& fetches) const {
    if (stream_ == nullptr) return mover_->Run(to, from, fetches);
    if (mover_) mover_->Run(stage, from, fetches);
    stream_(to, mover_ ? stage : from, runs_, seam, fetches);
  }

 private:
  SharedMover mover_;  // To the stage if streaming, else all the way.

  StreamFn stream_ = nullptr;
  std::vector<Offsets> offsets_;
  StreamedRuns runs_ = {};  // At `offsets_`.
  BlockLines lines_;
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_BLOCK_IO_H_
