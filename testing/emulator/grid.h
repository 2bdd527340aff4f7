// Runs the threads of one launch.

#ifndef RESTRIDE_TESTING_EMULATOR_GRID_H_
#define RESTRIDE_TESTING_EMULATOR_GRID_H_

#include <cstdint>

#include "absl/status/status.h"
#include "restride/gpu/kernel.h"
#include "restride/testing/emulator/observer.h"

namespace restride::gpu::on_emulator {

// The order of the blocks, and of a block's threads between barriers. A thread
// runs without a break from one barrier to the next, so a missing barrier gives
// a wrong result in at least one of the first two.
enum class Schedule : uint8_t { kForward, kReverse, kRandom };

// Runs a legal launch to its end or to the block of its first fault. `observer`
// may be null. The caller lets one grid run at a time in the process.
absl::Status RunGrid(const Launch& launch, const Kernel& kernel,
                     Schedule schedule, uint64_t seed, Observer* observer);

}  // namespace restride::gpu::on_emulator

#endif  // RESTRIDE_TESTING_EMULATOR_GRID_H_
