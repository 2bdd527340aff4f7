// What a running kernel sees of the emulator.

#ifndef RESTRIDE_TESTING_EMULATOR_MACHINE_H_
#define RESTRIDE_TESTING_EMULATOR_MACHINE_H_

#include <cstddef>
#include <cstdint>

namespace restride::gpu::on_emulator {

// What Kernel::entry points to.
struct Entry {
  void (*run_thread)(const void* args);
  // Mangled; it leads to the same kernel in the device code.
  const char* symbol;
};

// A line of kernel source. Unlike a return address, it is the same for every
// thread however the host compiler has cloned the code.
struct Site {
  static constexpr Site Here(const char* file = __builtin_FILE(),
                             int line = __builtin_LINE()) {
    return {file, line};
  }

  const char* file;
  int line;
};

enum class Operation : uint8_t {
  kGlobalLoad,
  kGlobalStore,
  kSharedLoad,
  kSharedStore,
};

constexpr bool IsShared(Operation operation) {
  return operation == Operation::kSharedLoad ||
         operation == Operation::kSharedStore;
}

// Grids are one-dimensional, so a kernel that names y or z does not compile.
struct Coordinate {
  uint32_t x;
};

struct Machine {
  Coordinate thread;
  Coordinate block;
  Coordinate threads;
  Coordinate blocks;
  char* shared;
  size_t shared_bytes;
  bool observed;  // Whether every access must go through Inspect().
};

// The process has one emulated device, and launches take turns on it. That
// keeps thread-local lookups out of every access.
extern Machine machine;

// Suspends the running thread until its whole block has reached `site`.
// Returns whether any of its threads raised `flag` there.
bool WaitAtBarrier(Site site, bool flag);

// Records an illegal access as a fault, or shows a legal one to the observer.
// Returns whether to perform it.
bool Inspect(Operation operation, uintptr_t address, size_t bytes, Site site,
             bool legal);

}  // namespace restride::gpu::on_emulator

#endif  // RESTRIDE_TESTING_EMULATOR_MACHINE_H_
