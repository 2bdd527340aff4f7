// Copies, casts and arithmetic: the short cuts for small and simple ones, and
// the way to the walk for the rest.

#ifndef RESTRIDE_CPU_ELEMENTWISE_H_
#define RESTRIDE_CPU_ELEMENTWISE_H_

#include "absl/status/status.h"
#include "restride/cpu/operation.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/walk.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {

// Runs a share of a canonical nest, at the places of `batch` in place of its
// own pointers: the destination's address comes first. Returns false if it met
// an integer zero divisor.
template <int N>
bool RunElementwise(const plan::Nest<N>& nest, const Operation& operation,
                    const Batch& batch, const Worker& worker, Share share);

// The same at the nest's own pointers.
template <int N>
bool RunElementwise(const plan::Nest<N>& nest, const Operation& operation,
                    const Worker& worker, Share share);

// Runs all of a canonical nest, and uses it up.
template <int N>
absl::Status RunElementwise(plan::Nest<N>& nest, const Operation& operation,
                            const Scheduler& scheduler);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_ELEMENTWISE_H_
