// A staged block that is streamed while the next one is being staged.

#ifndef RESTRIDE_CPU_BACKLOG_H_
#define RESTRIDE_CPU_BACKLOG_H_

#include <cstddef>
#include <cstdint>

#include "restride/cpu/stream.h"

namespace restride::cpu {

class Fetches;

// Memory takes streamed stores at a fixed rate, and few of them can wait in the
// core. So they are spread over the work on the next block, going by how much
// there was of that on the last.
class Backlog {
 public:
  // Which of two stages is free.
  int free_stage() const { return free_stage_; }

  bool empty() const { return next_ == end_; }

  // Takes on runs that lie in the free stage, and frees the other. They
  // and the seam must stay in place until they are drained.
  void Post(StreamFn stream, std::byte* to, const std::byte* from,
            const StreamedRuns& runs, Seam& seam, Fetches& fetches);

  void Report(int64_t work, Fetches& fetches) {
    work_ += work;
    if (work_ >= next_turn_) TakeTurn(fetches);
  }

  void Drain(Fetches& fetches);

 private:
  void TakeTurn(Fetches& fetches);
  // Streams about so many bytes more.
  void Stream(int64_t bytes, Fetches& fetches);

  int64_t work_ = 0;  // Since the last post.
  int64_t next_turn_ = INT64_MAX;
  int64_t work_per_turn_ = 0;
  int64_t owed_ = 0;  // The bytes by which the turns so far fell short.
  int free_stage_ = 0;

  StreamFn stream_ = nullptr;
  std::byte* to_ = nullptr;
  const std::byte* from_ = nullptr;
  Seam* seam_ = nullptr;
  const StreamedRuns* runs_ = nullptr;
  const Offsets* next_ = nullptr;  // Those that are left.
  const Offsets* end_ = nullptr;
  int64_t done_ = 0;  // Of the first of them.
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_BACKLOG_H_
