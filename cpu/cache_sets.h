// Lines at a pitch near a multiple of 4 KiB evict each other from L1.

#ifndef RESTRIDE_CPU_CACHE_SETS_H_
#define RESTRIDE_CPU_CACHE_SETS_H_

#include <algorithm>
#include <cstdint>

#include "restride/cpu/loops.h"

namespace restride::cpu {

// Of the L1 of x86 cores, which have this many ways at least.
inline constexpr int64_t kL1Sets = 64;
inline constexpr int64_t kL1Ways = 8;

// How many of some offsets fall in each set of L1.
class SetCounts {
 public:
  void Add(int64_t offset) {
    const uint64_t line = static_cast<uint64_t>(offset) / kLineBytes;
    most_ = std::max(most_, ++counts_[line % kL1Sets]);
  }
  int64_t most() const { return most_; }

 private:
  int counts_[kL1Sets] = {};
  int most_ = 0;
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_CACHE_SETS_H_
