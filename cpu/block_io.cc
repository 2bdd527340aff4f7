#include "restride/cpu/block_io.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "restride/cpu/cache_sets.h"
#include "restride/cpu/footprint.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/machine.h"
#include "restride/cpu/mover.h"
#include "restride/cpu/mover_cache.h"
#include "restride/cpu/parts.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/shuffle.h"
#include "restride/cpu/stream.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {
namespace {

// A shorter run may not hold even one whole line.
constexpr int64_t kMinStreamedRun = 2 * kLineBytes;

constexpr int64_t kFollowedStretches = 8;

// The stores of a smaller block fit in the core's queue, and so overlap the
// next block as it is.
constexpr int64_t kMinPostedBytes = 6 << 10;

// Whether many of the destination's runs start in one set of L1, as they do at
// a pitch of 2 or 4 KiB. A kernel that takes turns at them is several times
// slower there.
bool RunsCrowd(LoopSpan runs) {
  const int64_t count = NumIterations(runs);
  if (count < kL1Ways || std::any_of(runs.begin(), runs.end(), JoinsParts))
    return false;
  SetCounts sets;
  LoopCursor start(runs);
  do sets.Add(start.at().to);
  while (start.Next());
  return sets.most() >= std::max(kL1Ways, count / 3);
}

}  // namespace

BlockLines LinesToFetch(LoopSpan loops, int64_t width, int64_t step,
                        const Worker& worker) {
  if (!worker.prefetch) return {};
  const Footprint footprint(loops, width);
  if (!worker.far && (footprint.stretch() >= kFollowedStretch ||
                      footprint.stretches() <= kFollowedStretches))
    return {};
  // Slow reads of short stretches are best left to the hardware too, if they go
  // on at one pitch.
  if (ThisMachine().slow_reads && footprint.stretch() < kLineBytes &&
      footprint.KeepsItsPitch(step))
    return {};
  return {footprint.Lines(step)};
}

BlockWriter::BlockWriter(LoopSpan loops, int64_t width, int64_t step,
                         const BlockShape& shape, const Worker& worker)
    : stages_(worker.scratch.results) {
  const auto spare = absl::MakeSpan(worker.scratch.spare);
  plan::Nest<1> direct = CanonicalNest(loops);
  plan::Nest<1> staged = CanonicalNest(FromStage(LoopsOf(direct), width));
  const Loops to_stage = ToStage(LoopsOf(direct), width);
  const int64_t run = plan::FoldRun(staged, width);
  const int64_t source_run = plan::FoldRun(direct, width);
  const bool overlaps = shape.overlap.follows || shape.overlap.halo_bytes > 0;
  if (!worker.stream || (run < kMinStreamedRun && !overlaps &&
                         (step != run || run < kLineBytes))) {
    if (run >= kMinStreamedRun && source_run < kLineBytes &&
        RunsCrowd(LoopsOf(staged))) {
      mover_ = FindMover(to_stage, width, Gaps::kOurs, shape.uses, spare);
      from_stage_ = FindMover(LoopsOf(staged), run, Gaps::kForeign, shape.uses);
    } else {
      mover_ = FindMover(loops, width, Gaps::kForeign, shape.uses, spare);
    }
    lines_ = LinesToFetch(Reversed(loops), width, step, worker);
    return;
  }

  stream_ = FindStream();
  // The seam joins the source's runs, if they are long enough.
  if (source_run < run && (overlaps || source_run < kMinStreamedRun))
    mover_ = FindMover(to_stage, width, Gaps::kOurs, shape.uses, spare);
  if (mover_ && !overlaps && mover_->CanStream()) {
    direct_ = staged.rank == 0
                  ? mover_
                  : FindMover(loops, width, Gaps::kForeign, shape.uses);
    if (!direct_->CanStream()) direct_.reset();
  }
  const int64_t length = mover_ ? run : source_run;
  offsets_ = ListOffsets(LoopsOf(mover_ ? staged : direct));
  runs_ = {length - shape.overlap.halo_bytes, length, !shape.overlap.follows,
           offsets_};
  // Narrow elements that are transposed into short runs lose by the backlog,
  // unless their kernel waits for L2 in any case.
  posts_ = !ThisMachine().slow_reads &&
           length * static_cast<int64_t>(offsets_.size()) >= kMinPostedBytes &&
           (!mover_ || source_run >= 4 || length >= kFollowedStretch * 2 ||
            RunsCrowd(Reversed(LoopsOf(direct).subspan(0, 1))));

  // A single run that the next block continues leaves no partial line.
  if (staged.rank == 0 && step == run) return;
  lines_.if_misaligned = run % kLineBytes == 0;
  LoopCursor start(LoopsOf(staged));
  do {
    const int64_t to = start.at().to;
    lines_.if_misaligned &= to % kLineBytes == 0;
    if (runs_.leads) lines_.offsets.push_back(to);
    if (runs_.own == length) lines_.offsets.push_back(to + run - 1);
  } while (start.Next());
}

bool BlockWriter::Place(const Parts& parts) {
  if (mover_ != nullptr) mover_ = mover_->Placed(parts);
  if (direct_) direct_ = direct_->Placed(parts);
  if (direct_ && !direct_->CanStream()) direct_.reset();
  for (Offsets& run : offsets_) run.to = parts.Place(run.to);
  return mover_ != nullptr;
}

}  // namespace restride::cpu
