// How a tool watches the kernels that the emulator runs.

#ifndef RESTRIDE_TESTING_EMULATOR_OBSERVER_H_
#define RESTRIDE_TESTING_EMULATOR_OBSERVER_H_

#include <cstddef>
#include <cstdint>

#include "restride/gpu/kernel.h"
#include "restride/testing/emulator/machine.h"

namespace restride::gpu::on_emulator {

struct Access {
  Operation operation;
  uint32_t thread;
  uintptr_t address;
  size_t bytes;
  Site site;
};

class Observer {
 public:
  enum class Interest : uint8_t {
    kSkip,   // Do not run the block, and so leave the result incomplete.
    kRun,    // Run it at full speed.
    kWatch,  // Run it, with the three calls below.
  };

  virtual ~Observer() = default;

  virtual void BeginLaunch(const Launch& launch, const Kernel& kernel) = 0;
  virtual Interest BeginBlock(uint32_t block) = 0;

  virtual void OnAccess(const Access& access) = 0;
  // Every thread of the block has arrived.
  virtual void OnBarrier() = 0;
  virtual void EndBlock() = 0;
};

}  // namespace restride::gpu::on_emulator

#endif  // RESTRIDE_TESTING_EMULATOR_OBSERVER_H_
