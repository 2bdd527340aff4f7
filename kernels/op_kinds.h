// The named variants of the ops. Device code includes this file.

#ifndef RESTRIDE_KERNELS_OP_KINDS_H_
#define RESTRIDE_KERNELS_OP_KINDS_H_

#include <cstdint>

namespace restride {

enum class BinaryOp : uint8_t {
  kAdd,
  kSub,
  kMul,
  kDiv,
  kDivTrunc,
  kDivFloor,
  kMinimum,
  kMaximum,
  // The comparisons, which write bool.
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
};

inline constexpr int kNumBinaryOps =
    static_cast<int>(BinaryOp::kGreaterEqual) + 1;

constexpr bool IsComparison(BinaryOp op) { return op >= BinaryOp::kEqual; }

// What a value too large for an fp8 dtype becomes.
enum class Overflow : uint8_t {
  kIeee,      // Infinity, or NaN where the dtype has none.
  kSaturate,  // The largest finite value, as CUDA's constructors do.
};

// What an index outside [-extent, extent) does.
enum class BadIndex : uint8_t {
  kError,  // Moves nothing for that index, and is a data error.
  kClamp,  // Stands for the nearer end of the axis.
  kSkip,   // Moves nothing for that index.
  kFill,   // Gather only: writes the fill value.
};

// The bytes of one element of any dtype, from the first byte on.
struct ElementBits {
  alignas(16) unsigned char bytes[16] = {};
};

}  // namespace restride

#endif  // RESTRIDE_KERNELS_OP_KINDS_H_
