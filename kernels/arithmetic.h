// Elementwise arithmetic and comparisons, with broadcasting.
//
// The inputs have one dtype: an integer of 8 to 64 bits, f16, bf16, f32 or f64.
// They broadcast to the output's shape by NumPy's rule. Integers wrap; f16 and
// bf16 compute in f32 and round once. The output shares no byte with an input,
// or is the same view.

#ifndef RESTRIDE_KERNELS_ARITHMETIC_H_
#define RESTRIDE_KERNELS_ARITHMETIC_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/view.h"
#include "restride/shape/dtype.h"
#include "restride/shape/shape.h"

namespace restride {

// The name of the op's function, such as "DivFloor".
std::string_view OpName(BinaryOp op);

// Whether `op` takes inputs of this dtype, and what it then writes.
bool Takes(BinaryOp op, DType dtype);
constexpr DType ResultDType(BinaryOp op, DType dtype) {
  return IsComparison(op) ? DType::kBool : dtype;
}

// Paddle's broadcasting: `b`, less its trailing extents of 1, placed at `axis`
// of a first input of shape `a`. An axis of -1 aligns the last axes.
//
//   Add(on, nchw, PlaceAtAxis(bias, nchw.shape(), 1), out);
ConstView PlaceAtAxis(const ConstView& b, const Shape& a, int64_t axis);

// Any of the ops below, chosen at run time.
absl::Status Binary(const Backend& on, BinaryOp op, const ConstView& a,
                    const ConstView& b, const View& output);

inline absl::Status Add(const Backend& on, const ConstView& a,
                        const ConstView& b, const View& output) {
  return Binary(on, BinaryOp::kAdd, a, b, output);
}
inline absl::Status Sub(const Backend& on, const ConstView& a,
                        const ConstView& b, const View& output) {
  return Binary(on, BinaryOp::kSub, a, b, output);
}
inline absl::Status Mul(const Backend& on, const ConstView& a,
                        const ConstView& b, const View& output) {
  return Binary(on, BinaryOp::kMul, a, b, output);
}

// Floating point only.
inline absl::Status Div(const Backend& on, const ConstView& a,
                        const ConstView& b, const View& output) {
  return Binary(on, BinaryOp::kDiv, a, b, output);
}

// The quotient rounded toward zero. An integer divisor of zero, here and in
// DivFloor, gives 0 and is a data error.
inline absl::Status DivTrunc(const Backend& on, const ConstView& a,
                             const ConstView& b, const View& output) {
  return Binary(on, BinaryOp::kDivTrunc, a, b, output);
}

// The quotient rounded down, as NumPy's floor_divide.
inline absl::Status DivFloor(const Backend& on, const ConstView& a,
                             const ConstView& b, const View& output) {
  return Binary(on, BinaryOp::kDivFloor, a, b, output);
}

// A NaN on either side wins, and -0 is less than +0.
inline absl::Status Minimum(const Backend& on, const ConstView& a,
                            const ConstView& b, const View& output) {
  return Binary(on, BinaryOp::kMinimum, a, b, output);
}
inline absl::Status Maximum(const Backend& on, const ConstView& a,
                            const ConstView& b, const View& output) {
  return Binary(on, BinaryOp::kMaximum, a, b, output);
}

// The comparisons write bool.
inline absl::Status Equal(const Backend& on, const ConstView& a,
                          const ConstView& b, const View& output) {
  return Binary(on, BinaryOp::kEqual, a, b, output);
}
inline absl::Status NotEqual(const Backend& on, const ConstView& a,
                             const ConstView& b, const View& output) {
  return Binary(on, BinaryOp::kNotEqual, a, b, output);
}
inline absl::Status Less(const Backend& on, const ConstView& a,
                         const ConstView& b, const View& output) {
  return Binary(on, BinaryOp::kLess, a, b, output);
}
inline absl::Status LessEqual(const Backend& on, const ConstView& a,
                              const ConstView& b, const View& output) {
  return Binary(on, BinaryOp::kLessEqual, a, b, output);
}
inline absl::Status Greater(const Backend& on, const ConstView& a,
                            const ConstView& b, const View& output) {
  return Binary(on, BinaryOp::kGreater, a, b, output);
}
inline absl::Status GreaterEqual(const Backend& on, const ConstView& a,
                                 const ConstView& b, const View& output) {
  return Binary(on, BinaryOp::kGreaterEqual, a, b, output);
}

}  // namespace restride

#endif  // RESTRIDE_KERNELS_ARITHMETIC_H_
