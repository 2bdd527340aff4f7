// What the CPU back end needs to know of the processor, beyond its SIMD target.

#ifndef RESTRIDE_CPU_MACHINE_H_
#define RESTRIDE_CPU_MACHINE_H_

#include <cstdint>
#include <optional>

#include "restride/cpu/fetches.h"

namespace restride::cpu {

struct Machine {
  // The part of the last-level cache that an op can count on.
  int64_t cache_bytes;
  // Most cores can have far more prefetches into L2 under way than into L1.
  Level fetch_into;
  // Whether the string instructions behind memcpy are fast at any alignment.
  // They do not read the lines that they overwrite.
  bool fast_strings;
  // Whether a core reads memory hardly faster than it streams to it. A prefetch
  // then has no wait to hide in, and it is the reads that must never pause.
  bool slow_reads;
  // Whether a core streams more slowly than it writes through the cache.
  bool slow_streams;
};

const Machine& ThisMachine();

// Zen 4 stands for any core that is not one of the others.
enum class Core { kUpToZen3, kZen4, kFromZen5, kSkylakeServer };
inline constexpr Core kCores[] = {Core::kUpToZen3, Core::kZen4, Core::kFromZen5,
                                  Core::kSkylakeServer};

// Makes this machine count as another, or as itself again. No op may be
// running.
void SetCoreForTest(std::optional<Core> core);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_MACHINE_H_
