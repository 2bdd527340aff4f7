// How a program reads a block of a source, and writes one of a destination.

#ifndef RESTRIDE_CPU_BLOCK_IO_H_
#define RESTRIDE_CPU_BLOCK_IO_H_

#include <cstddef>
#include <cstdint>
#include <utility>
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

  bool streams_directly() const { return direct_ != nullptr; }

  // Where a program may put a block's results, in the destination's order.
  std::byte* Stage(Fetches& fetches) const {
    return stages_[fetches.backlog().free_stage()].bytes;
  }

  // A source that lacks the destination's runs is put in order in a stage. A
  // large block is left there for the backlog to stream.
  void Write(std::byte* to, const std::byte* from, Seam& seam,
             Fetches& fetches) const {
    if (stream_ == nullptr && !from_stage_)
      return mover_->Run(to, from, fetches);
    if (direct_ && reinterpret_cast<uintptr_t>(to) % kLineBytes == 0)
      return direct_->Stream(to, from, fetches);
    std::byte* const stage = Stage(fetches);
    if (mover_) mover_->Run(stage, std::exchange(from, stage), fetches);
    if (from_stage_) return from_stage_->Run(to, stage, fetches);
    if (posts_ && from == stage)
      return fetches.backlog().Post(stream_, to, stage, runs_, seam, fetches);
    stream_(to, from, runs_, seam, fetches);
  }

 private:
  cpu::Stage* stages_;
  SharedMover mover_;  // To the stage if one of the next two follows it.
  SharedMover from_stage_;

  // Streams from its registers, if the block starts on a line.
  SharedMover direct_;

  StreamFn stream_ = nullptr;
  std::vector<Offsets> offsets_;
  StreamedRuns runs_ = {};  // At `offsets_`.
  bool posts_ = false;
  BlockLines lines_;
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_BLOCK_IO_H_
