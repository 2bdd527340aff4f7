#include "restride/testing/emulator/fiber.h"

#include <cstddef>
#include <memory>
#include <utility>

#include "absl/base/config.h"
#include "boost/context/fiber.hpp"
#include "boost/context/protected_fixedsize_stack.hpp"

#ifdef ABSL_HAVE_ADDRESS_SANITIZER
#include <sanitizer/common_interface_defs.h>
#endif

namespace restride::gpu::on_emulator {
namespace {

// Mostly never touched: it leaves room for a sanitizer to print a report.
constexpr size_t kStackBytes = 256 * 1024;

#ifdef ABSL_HAVE_ADDRESS_SANITIZER
constexpr auto& StartSwitch = __sanitizer_start_switch_fiber;
constexpr auto& FinishSwitch = __sanitizer_finish_switch_fiber;
#else
void StartSwitch(void**, const void*, size_t) {}
void FinishSwitch(void*, const void**, size_t*) {}
#endif

}  // namespace

Fiber::Fiber(void (*main)(), size_t serial) {
  boost::context::protected_fixedsize_stack allocator(kStackBytes);
  const boost::context::stack_context stack = allocator.allocate();
  char* const top = static_cast<char*>(stack.sp);
  stack_ = {top - stack.size, stack.size};
  const size_t stagger = serial * 448 % 4096;
  other_ = boost::context::fiber(
      std::allocator_arg,
      boost::context::preallocated(top - stagger, stack.size - stagger, stack),
      allocator, [this, main](boost::context::fiber&& caller) {
        FinishSwitch(nullptr, &caller_stack_.bottom, &caller_stack_.bytes);
        other_ = std::move(caller);
        main();
        return std::move(other_);
      });
}

void Fiber::Resume() {
  void* fake_stack = nullptr;
  StartSwitch(&fake_stack, stack_.bottom, stack_.bytes);
  other_ = std::move(other_).resume();
  FinishSwitch(fake_stack, nullptr, nullptr);
}

void Fiber::Suspend() {
  void* fake_stack = nullptr;
  StartSwitch(&fake_stack, caller_stack_.bottom, caller_stack_.bytes);
  other_ = std::move(other_).resume();
  FinishSwitch(fake_stack, &caller_stack_.bottom, &caller_stack_.bytes);
}

}  // namespace restride::gpu::on_emulator
