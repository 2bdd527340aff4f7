// What a copy, a cast or arithmetic does to each element.

#ifndef RESTRIDE_CPU_OPERATION_H_
#define RESTRIDE_CPU_OPERATION_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "restride/cpu/arithmetic.h"
#include "restride/cpu/convert.h"
#include "restride/cpu/rows.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/plan/nest.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {

// The address of the destination, and then those of the sources.
template <int N>
using Pointers = std::array<std::byte*, N + 1>;

template <int N>
Pointers<N> PointersOf(const plan::Nest<N>& nest) {
  Pointers<N> pointers = {nest.to};
  for (int s = 0; s < N; ++s)
    pointers[s + 1] = const_cast<std::byte*>(nest.from[s]);
  return pointers;
}

template <int N>
Pointers<N> Moved(Pointers<N> at, const plan::Axis<N>& loop, int64_t steps) {
  at[0] += steps * loop.to;
  for (int s = 0; s < N; ++s) at[s + 1] += steps * loop.from[s];
  return at;
}

// With neither function it copies.
struct Operation {
  static Operation Copy(int64_t width) {
    return {width, width, nullptr, nullptr};
  }
  static Operation Convert(DType from, DType to, Overflow overflow) {
    return {SizeOf(to), SizeOf(from),
            KeepsBits(from, to) ? nullptr : FindConvert(from, to, overflow),
            nullptr};
  }
  static Operation Binary(BinaryOp op, DType dtype) {
    return {IsComparison(op) ? 1 : SizeOf(dtype), SizeOf(dtype), nullptr,
            FindBinary(op, dtype)};
  }

  bool copies() const { return convert == nullptr && binary == nullptr; }

  // What an element adds to the length of a row. The sources count for at most
  // four times the results, so that a long row fills a vector of those.
  int64_t row_width() const { return std::min(from_width, 4 * to_width); }

  // Returns false if it met an integer zero divisor.
  template <int N>
  bool Call(const Pointers<N>& at, const Rows& rows) const {
    if constexpr (N == 2) {
      return binary(at[1], at[2], at[0], rows);
    } else {
      convert(at[1], at[0], rows);
      return true;
    }
  }

  int64_t to_width;
  int64_t from_width;
  ConvertFn convert;
  BinaryFn binary;
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_OPERATION_H_
