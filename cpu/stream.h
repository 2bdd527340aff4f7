// Traffic to and from main memory. While one block is written out, the lines
// that a later block will read are requested, so that reads and writes overlap
// and the kernels only ever see data that is in cache.

#ifndef RESTRIDE_CPU_STREAM_H_
#define RESTRIDE_CPU_STREAM_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "restride/cpu/loops.h"

namespace restride::cpu {

// Offsets from a block's first element that hit every line that it reads, at
// any alignment, in address order. Only the `from` strides count.
std::vector<int64_t> ListSourceLines(LoopSpan loops, int64_t width);

// Addresses that wait to be prefetched.
class Lookahead {
 public:
  // Prefetching more at once would only push it out of L2 again.
  static constexpr size_t kMaxLines = 6144;

  explicit Lookahead(const std::byte** storage) : lines_(storage) {}

  void Add(const std::byte* line) {
    if (count_ < kMaxLines) lines_[count_++] = line;
  }
  void Add(const std::byte* base, absl::Span<const int64_t> offsets);

  // Hands over the addresses, which stay valid until the next Add.
  absl::Span<const std::byte* const> Take() {
    const size_t count = count_;
    count_ = 0;
    return {lines_, count};
  }

 private:
  const std::byte** lines_;
  size_t count_ = 0;
};

void Prefetch(absl::Span<const std::byte* const> lines);

// Copies `run` bytes at each of `offsets`, with whole lines bypassing the
// cache, and prefetches `lines` along the way. A partial line at either end of
// a run is an ordinary store.
void StreamRuns(std::byte* to, const std::byte* from, int64_t run,
                absl::Span<const Offsets> offsets,
                absl::Span<const std::byte* const> lines);

// Orders this thread's streamed stores before its later ones.
void FinishStreaming();

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_STREAM_H_
