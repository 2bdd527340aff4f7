// A stack on which one GPU thread can wait at a barrier.

#ifndef RESTRIDE_TESTING_EMULATOR_FIBER_H_
#define RESTRIDE_TESTING_EMULATOR_FIBER_H_

#include <cstddef>

#include "boost/context/fiber.hpp"

namespace restride::gpu::on_emulator {

// A Boost.Context fiber that tells AddressSanitizer of each change of stack. It
// is made once and reused for the life of the process.
class Fiber {
 public:
  // `main` must never return. `serial` staggers the tops of the stacks, which
  // would otherwise all compete for the same few sets of the cache.
  Fiber(void (*main)(), size_t serial);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber() = delete;

  // From outside: runs the fiber until it calls Suspend().
  void Resume();
  // From inside: returns to the caller of Resume().
  void Suspend();

 private:
  struct Stack {
    const void* bottom = nullptr;
    size_t bytes = 0;
  };

  // Whichever side is not running: the fiber, or the one that resumed it.
  boost::context::fiber other_;
  Stack stack_;
  Stack caller_stack_;
};

}  // namespace restride::gpu::on_emulator

#endif  // RESTRIDE_TESTING_EMULATOR_FIBER_H_
