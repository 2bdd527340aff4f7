// A GPU runtime that runs the real kernel source on the CPU. It judges results
// and accesses, but not code generation, stream order or speed.

#ifndef RESTRIDE_TESTING_EMULATOR_EMULATOR_H_
#define RESTRIDE_TESTING_EMULATOR_EMULATOR_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/kernel_tables.h"
#include "restride/gpu/runtime.h"
#include "restride/kernels/device.h"
#include "restride/testing/emulator/grid.h"
#include "restride/testing/emulator/observer.h"

namespace restride::gpu {

using KernelSet = std::set<const Kernel*>;

struct EmulatorOptions {
  // Launch selection sees these, and a launch that breaks them fails.
  Limits limits = CudaLimits();
  on_emulator::Schedule schedule = on_emulator::Schedule::kForward;
  // For the random schedule and the garbage in shared memory.
  uint64_t seed = 0;
  // If not null, it must outlive the runtime.
  on_emulator::Observer* observer = nullptr;
  KernelLookup kernels = on_emulator::KernelsOf;
  // What it claims to be. With Device{}, it takes views of host memory.
  Device device = {DeviceKind::kCuda, 0};
  // If not null, each kernel that runs is added to it.
  KernelSet* reached = nullptr;
  // If set, it gets each legal launch, and nothing is run or sorted. Operands
  // then need no memory.
  std::function<absl::Status(const Launch&)> instead;
};

// Launches finish before they return, and fail on a misaligned access, an
// access outside shared memory, a divergent barrier or an illegal size. Device
// memory is heap memory, whose bounds are left to AddressSanitizer.
std::shared_ptr<const Runtime> MakeEmulator(
    const EmulatorOptions& options = {});

// The names of the library's kernels that are not among `reached`.
std::vector<std::string> UnreachedKernels(const KernelSet& reached);

}  // namespace restride::gpu

#endif  // RESTRIDE_TESTING_EMULATOR_EMULATOR_H_
