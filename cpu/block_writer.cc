#include "restride/cpu/block_writer.h"

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/mover.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/shuffle.h"
#include "restride/cpu/stream.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {
namespace {

// A shorter run may not hold even one whole line.
constexpr int64_t kMinStreamedRun = 2 * kLineBytes;

}  // namespace

Loops ToStage(LoopSpan loops, int64_t width) {
  Loops staged(loops.begin(), loops.end());
  for (Loop& loop : staged) {
    loop.to = width;
    width *= loop.extent;
  }
  return staged;
}

Loops FromStage(LoopSpan loops, int64_t width) {
  Loops staged = ToStage(loops, width);
  for (size_t i = 0; i < staged.size(); ++i) {
    staged[i] = {loops[i].extent, loops[i].to, {staged[i].to}};
  }
  return staged;
}

BlockWriter::BlockWriter(LoopSpan loops, int64_t width, const Worker& worker,
                         int64_t uses) {
  plan::Nest<1> direct = CanonicalNest(loops);
  plan::Nest<1> staged = CanonicalNest(FromStage(LoopsOf(direct), width));
  const int64_t run = plan::FoldRun(staged, width);
  if (!worker.stream || run < kMinStreamedRun) {
    mover_.emplace(loops, width, Gaps::kForeign, uses);
    if (!worker.prefetch) return;
    for (int i = 0; i < direct.rank; ++i)
      direct.axes[i].from[0] = direct.axes[i].to;
    lines_ = ListSourceLines(LoopsOf(direct), width);
    return;
  }

  const Loops to_stage = ToStage(LoopsOf(direct), width);
  if (plan::FoldRun(direct, width) < run) {
    mover_.emplace(to_stage, width, Gaps::kOurs, uses);
    stage_ = worker.scratch.result.bytes;
    direct = staged;
  }
  run_ = run;
  runs_ = ListOffsets(LoopsOf(direct));
  misalignment_ = run;
  for (const Loop& loop : LoopsOf(direct)) misalignment_ |= loop.to;
}

void BlockWriter::Foresee(const std::byte* to, Lookahead& lookahead) const {
  if (run_ == 0) return lookahead.Add(to, lines_);
  const auto address = static_cast<int64_t>(reinterpret_cast<uintptr_t>(to));
  if ((address | misalignment_) % kLineBytes == 0) return;
  for (const Offsets at : runs_) {
    const int64_t end = at.to + run_;
    if ((address + at.to) % kLineBytes != 0) lookahead.Add(to + at.to);
    if ((address + end) % kLineBytes != 0) lookahead.Add(to + end - 1);
  }
}

void BlockWriter::Write(std::byte* to, const std::byte* from,
                        absl::Span<const std::byte* const> lines) const {
  if (run_ == 0) {
    Prefetch(lines);
    return mover_->Run(to, from);
  }
  if (mover_) {
    mover_->Run(stage_, from);
    from = stage_;
  }
  StreamRuns(to, from, run_, runs_, lines);
}

}  // namespace restride::cpu
