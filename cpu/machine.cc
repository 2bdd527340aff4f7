#include "restride/cpu/machine.h"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <optional>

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

// Of AMD's cores, Zen 4 is the first with AVX-512, and Zen 5 with 48 KiB of L1.
// Of Intel's, only the servers from Skylake to Cooper Lake have it without
// VBMI.
Core ThisCore() {
#if defined(__x86_64__) && defined(_SC_LEVEL1_DCACHE_SIZE)
  __builtin_cpu_init();
  if (__builtin_cpu_is("amd")) {
    if (sysconf(_SC_LEVEL1_DCACHE_SIZE) >= 48 << 10) return Core::kFromZen5;
    if (!__builtin_cpu_supports("avx512f")) return Core::kUpToZen3;
  } else if (__builtin_cpu_supports("avx512bw") &&
             !__builtin_cpu_supports("avx512vbmi")) {
    return Core::kSkylakeServer;
  }
#endif
  return Core::kZen4;
}

Machine MachineWith(Core core) {
  const bool zen5 = core == Core::kFromZen5;
  return {UsableCacheBytes(), zen5 ? Level::kL1 : Level::kL2,
          /*fast_strings=*/zen5, /*slow_reads=*/core == Core::kUpToZen3,
          /*slow_streams=*/core == Core::kSkylakeServer};
}

Machine& Current() {
  static Machine machine = MachineWith(ThisCore());
  return machine;
}

}  // namespace

const Machine& ThisMachine() { return Current(); }

void SetCoreForTest(std::optional<Core> core) {
  Current() = MachineWith(core.value_or(ThisCore()));
}

}  // namespace restride::cpu
