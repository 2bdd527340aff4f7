#include "restride/cpu/fetches.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace restride::cpu {

void Fetches::Make(int64_t count) {
  Fetch* next = next_;
  for (; next != end_; ++next) {
    const std::byte* const address = next->address;
    const int64_t* offset = next->offset;
    const int64_t* const stop = offset + std::min(count, next->end - offset);
    count -= stop - offset;
    for (; stop - offset >= 4; offset += 4) {
      PrefetchLine(address + offset[0]);
      PrefetchLine(address + offset[1]);
      PrefetchLine(address + offset[2]);
      PrefetchLine(address + offset[3]);
    }
    for (; offset != stop; ++offset) PrefetchLine(address + *offset);
    if (stop == next->end) continue;
    next->offset = stop;
    break;
  }
  next_ = next;
}

void Fetches::TakeTurn() {
  // In fours, which take the fewest instructions.
  const int64_t wanted =
      (static_cast<int64_t>(static_cast<float>(work_) * rate_) + 3) & -4;
  Make(wanted - made_);
  made_ = wanted;
  due_ = next_ == end_ ? INT64_MAX : work_ + gap_;
}

}  // namespace restride::cpu
