// The walk of copies, casts and arithmetic. Block by block, the sources are put
// in the order of the destination, computed on as dense rows, and written out.

#ifndef RESTRIDE_CPU_ELEMENTWISE_H_
#define RESTRIDE_CPU_ELEMENTWISE_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "restride/cpu/arithmetic.h"
#include "restride/cpu/convert.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/walk.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/plan/nest.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {

// What is done to each element. With neither function it is copied.
struct Operation {
  static Operation Copy(DType dtype) {
    return {SizeOf(dtype), SizeOf(dtype), nullptr, nullptr};
  }
  static Operation Convert(DType from, DType to, Overflow overflow) {
    return {SizeOf(to), SizeOf(from),
            from == to ? nullptr : FindConvert(from, to, overflow), nullptr};
  }
  static Operation Binary(BinaryOp op, DType dtype) {
    return {IsComparison(op) ? 1 : SizeOf(dtype), SizeOf(dtype), nullptr,
            FindBinary(op, dtype)};
  }

  bool copies() const { return convert == nullptr && binary == nullptr; }

  int64_t to_width;
  int64_t from_width;
  ConvertFn convert;
  BinaryFn binary;
};

// Runs a share of a canonical nest, at the places of `batch` in place of its
// own pointers: the destination's address comes first. Returns false if it met
// an integer zero divisor.
template <int N>
bool RunElementwise(const plan::Nest<N>& nest, const Operation& operation,
                    const Batch& batch, const Worker& worker, Share share);

// Runs all of a canonical nest, and uses it up.
template <int N>
absl::Status RunElementwise(plan::Nest<N>& nest, const Operation& operation,
                            const Scheduler& scheduler);

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_ELEMENTWISE_H_
