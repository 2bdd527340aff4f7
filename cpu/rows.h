// What one call of a row function works on.

#ifndef RESTRIDE_CPU_ROWS_H_
#define RESTRIDE_CPU_ROWS_H_

#include <cstddef>
#include <cstdint>

namespace restride::cpu {

enum class Stores : bool {
  kCached,
  kStreamed,  // Past the cache. The results must be whole lines.
};

// Dense rows of elements.
struct Rows {
  size_t length;
  Stores stores = Stores::kCached;
  int64_t count = 1;
  // The bytes from each row to the next.
  int64_t to_pitch = 0;
  int64_t from_pitch[2] = {};
  // Of a binary op: whether a source has just one element for each row. At most
  // one of them may.
  bool repeats[2] = {};
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_ROWS_H_
