// What the Map families compute, on elements packed in registers. The op and
// the dtypes are picked once a vector, among those of the kernel's widths.

#ifndef RESTRIDE_GPU_WALK_MAP_H_
#define RESTRIDE_GPU_WALK_MAP_H_

#include <cstdint>
#include <type_traits>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/map.h"
#include "restride/gpu/device.h"
#include "restride/gpu/walk/chunks.h"
#include "restride/kernels/numeric/arithmetic.h"
#include "restride/kernels/numeric/convert.h"
#include "restride/kernels/numeric/element_types.h"

namespace restride::gpu::RESTRIDE_VENDOR {

// The first kCount elements of `source`, converted.
template <int kFrom, int kTo, int kCount>
__device__ __forceinline__ Chunk CastElements(const MapPlan& plan,
                                              const Chunk& source) {
  Chunk result = {};
  const auto convert_all = [&](const auto& read) {
    numeric::VisitReal(plan.to, [&](auto target) {
      using To = decltype(target);
      if constexpr (sizeof(To) == kTo) {
        result = Collect<kCount>([&](int i) {
          return numeric::Convert<To>(read(i), plan.overflow);
        });
      }
    });
  };
  if constexpr (kFrom > 2) {
    numeric::VisitReal(plan.from, [&](auto element) {
      using From = decltype(element);
      if constexpr (sizeof(From) == kFrom) {
        convert_all([&](int i) { return ElementOf<From>(source, i); });
      }
    });
  } else {
    // The nine narrow dtypes all fit an i32 or an f32, and so share two sets of
    // conversions.
    uint32_t wide[kCount] = {};
    bool floats = false;
    numeric::VisitReal(plan.from, [&](auto element) {
      using From = decltype(element);
      if constexpr (sizeof(From) == kFrom) {
        floats = numeric::kIsNarrowFloat<From>;
        using Wide =
            std::conditional_t<numeric::kIsNarrowFloat<From>, float, int32_t>;
        RESTRIDE_UNROLL
        for (int i = 0; i < kCount; ++i) {
          wide[i] = numeric::BitCast<uint32_t>(
              numeric::Convert<Wide>(ElementOf<From>(source, i)));
        }
      }
    });
    // An integer must stay one only to wrap.
    if (!floats && IsInteger(plan.to)) {
      return Collect<kCount>([&](int i) {
        return static_cast<numeric::Unsigned<kTo>>(
            static_cast<int32_t>(wide[i]));
      });
    }
    if (!floats) {
      RESTRIDE_UNROLL
      for (uint32_t& bits : wide) {
        bits = numeric::BitCast<uint32_t>(
            static_cast<float>(static_cast<int32_t>(bits)));
      }
    }
    convert_all([&](int i) { return numeric::BitCast<float>(wide[i]); });
  }
  return result;
}

template <BinaryOp kOp, typename T, int kCount>
__device__ __forceinline__ Chunk ApplyToAll(const Chunk& a, const Chunk& b,
                                            uint32_t& zero_divisors) {
  if constexpr (numeric::kDividesIntegers<kOp, T>) {
    RESTRIDE_UNROLL
    for (int i = 0; i < kCount; ++i) {
      zero_divisors |= (ElementOf<T>(b, i) == 0 ? 1U : 0U) << i;
    }
  }
  return Collect<kCount>([&](int i) {
    return numeric::Apply<kOp>(ElementOf<T>(a, i), ElementOf<T>(b, i));
  });
}

// The op on the first kCount elements of `a` and `b`. Those without a bit in
// `wanted` may be garbage, and so raise no error.
template <int kFrom, int kTo, int kCount>
__device__ __forceinline__ Chunk CombineElements(const MapPlan& plan,
                                                 const Chunk& a, const Chunk& b,
                                                 uint32_t wanted) {
  Chunk result = {};
  uint32_t zero_divisors = 0;
  numeric::VisitArithmetic(plan.from, [&](auto element) {
    using T = decltype(element);
    if constexpr (sizeof(T) == kFrom) {
      numeric::VisitOp(plan.op, [&](auto op) {
        constexpr BinaryOp kOp = decltype(op)::value;
        if constexpr (numeric::kTakes<kOp, T> &&
                      sizeof(numeric::Result<kOp, T>) == kTo) {
          result = ApplyToAll<kOp, T, kCount>(a, b, zero_divisors);
        }
      });
    }
  });
  if ((zero_divisors & wanted) != 0) {
    ReportDataError(plan.second().errors, DataError::kZeroDivisor);
  }
  return result;
}

// How a kernel of one MapShape makes a chunk of the destination.
template <int kSourceCount, int kFromBytes, int kToBytes>
struct Mapping {
  static constexpr int kSources = kSourceCount;
  static constexpr int kFrom = kFromBytes;
  static constexpr int kTo = kToBytes;
  // A chunk is made in parts, each from at most one chunk of a source.
  static constexpr int kParts = kFrom > kTo ? kFrom / kTo : 1;
  static constexpr int kPartElements = kChunkBytes / kTo / kParts;

  // `sources` are in the op's order.
  template <int kCount>
  static __device__ __forceinline__ Chunk Compute(
      const MapPlan& plan, const Chunk (&sources)[kSources], uint32_t wanted) {
    if constexpr (kSources == 1) {
      return CastElements<kFrom, kTo, kCount>(plan, sources[0]);
    } else {
      return CombineElements<kFrom, kTo, kCount>(plan, sources[0], sources[1],
                                                 wanted);
    }
  }

  // read(part, sources) supplies each part in turn. The loop stays rolled, so
  // that the kernel holds one copy of the arithmetic.
  template <typename Read>
  static __device__ __forceinline__ Chunk MakeChunk(const MapPlan& plan,
                                                    uint32_t wanted,
                                                    Read read) {
    Chunk chunk = {};
    RESTRIDE_NO_UNROLL
    for (int part = 0; part < kParts; ++part) {
      Chunk sources[kSources];
      read(part, sources);
      const Chunk made = Compute<kPartElements>(plan, sources, wanted);
      chunk = kParts == 1 ? made : Realign(chunk, made, kChunkBytes / kParts);
    }
    return chunk;
  }
};

}  // namespace restride::gpu::RESTRIDE_VENDOR

// A row of a table, for the kernel template `Kernel` and one MapShape.
// NOLINTBEGIN(bugprone-macro-parentheses): a template's name cannot take them.
#define RESTRIDE_MAP_KERNEL(name, Kernel, sources, from, to) \
  RESTRIDE_KERNEL(name "/" #sources "x" #from ">" #to,       \
                  Kernel<Mapping<sources, from, to>>)
// NOLINTEND(bugprone-macro-parentheses)

#endif  // RESTRIDE_GPU_WALK_MAP_H_
