// A list of single words that serves many rows of a gather or scatter. It keeps
// only their places in the table, and so a quarter of the room in L1.

#ifndef RESTRIDE_CPU_WORD_LIST_H_
#define RESTRIDE_CPU_WORD_LIST_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/types/span.h"
#include "restride/cpu/loops.h"

namespace restride::cpu {

class WordList {
 public:
  // Nothing unless `run` is 1, 2, 4 or 8 bytes. Otherwise it takes over the
  // memory of `list`, whose entries must follow each other on one side, and
  // lie within 2 GiB on the other: in the destination, if it `scatters`.
  static std::optional<WordList> From(absl::Span<Offsets> list, int64_t run,
                                      bool scatters);

  // The offsets of the first entry.
  Offsets origin() const { return origin_; }

  // Moves `count` words from entry `first` on. The table's address is that of
  // the origin, and the other is that of entry `first`.
  void Move(std::byte* to, const std::byte* from, int64_t first,
            int64_t count) const {
    move_(to, from, places_ + first * sizeof(int32_t), count);
  }

 private:
  void (*move_)(std::byte* to, const std::byte* from, const std::byte* places,
                int64_t count);
  const std::byte* places_;
  Offsets origin_;
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_WORD_LIST_H_
