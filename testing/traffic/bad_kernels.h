// One good kernel and several deliberately bad ones, which show that each
// measure of the budget catches its fault.

#ifndef RESTRIDE_TESTING_TRAFFIC_BAD_KERNELS_H_
#define RESTRIDE_TESTING_TRAFFIC_BAD_KERNELS_H_

#include <cstdint>

#include "restride/gpu/kernel.h"

namespace restride::gpu {

// Each copies kSampleBlockBytes a block, with kSampleThreads threads and as
// much shared memory as it copies. The order is that of the table.
enum class Sample : uint8_t {
  kGood,
  kScalar,
  kUncoalesced,
  kBankConflicts,
  kOneLoadAtATime,
  kLocalArray,
  kWideDivision,
};

inline constexpr uint32_t kSampleThreads = 128;
inline constexpr uint32_t kSampleBlockBytes = 16384;

struct SampleArgs {
  const char* from;
  char* to;
  uint64_t one;  // Which the compiler cannot know.
};

namespace on_emulator {
KernelTable SampleKernels(Family family);
}

}  // namespace restride::gpu

#endif  // RESTRIDE_TESTING_TRAFFIC_BAD_KERNELS_H_
