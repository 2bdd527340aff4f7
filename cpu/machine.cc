#include "restride/cpu/machine.h"

#include <unistd.h>

#include <algorithm>
#include <cstdint>

#include "restride/cpu/fetches.h"

namespace restride::cpu {
namespace {

int64_t UsableCacheBytes() {
  // A larger cache than this is split among groups of cores or shared by many.
  int64_t bytes = 32 << 20;
#ifdef _SC_LEVEL3_CACHE_SIZE
  const int64_t reported = sysconf(_SC_LEVEL3_CACHE_SIZE);
  if (reported > 0) bytes = std::min(bytes, reported);
#endif
  // Other cores fill it too. Results that are wrongly left in it cost two to
  // four times as much, and those wrongly streamed far less.
  return bytes / 8 * 5;
}

// Zen 5 is AMD's first core with 48 KiB of L1.
bool IsZen5OrLater() {
#if defined(__x86_64__) && defined(_SC_LEVEL1_DCACHE_SIZE)
  __builtin_cpu_init();
  return __builtin_cpu_is("amd") && sysconf(_SC_LEVEL1_DCACHE_SIZE) >= 48 << 10;
#else
  return false;
#endif
}

Machine Examine() {
  const bool zen5 = IsZen5OrLater();
  return {UsableCacheBytes(), zen5 ? Level::kL1 : Level::kL2,
          /*fast_strings=*/zen5};
}

}  // namespace

const Machine& ThisMachine() {
  static const Machine machine = Examine();
  return machine;
}

}  // namespace restride::cpu
