// The consumer's own use of Highway, with more targets than restride compiles.

#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "app/own_simd.cc"
#include "hwy/foreach_target.h"  // Must come first.
#include "hwy/highway.h"

namespace consumer::HWY_NAMESPACE {
int64_t Target() { return HWY_TARGET; }
}  // namespace consumer::HWY_NAMESPACE

#if HWY_ONCE
namespace consumer {

HWY_EXPORT(Target);

bool DispatchesToTheBestTarget() {
  // The best target has the lowest bit.
  const int64_t usable = hwy::SupportedTargets() & HWY_TARGETS;
  return HWY_DYNAMIC_DISPATCH(Target)() == (usable & -usable);
}

}  // namespace consumer
#endif
