#include "restride/cpu/element_mover.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <type_traits>

#include "absl/base/optimization.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/index_op.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/machine.h"
#include "restride/cpu/scheduler.h"
#include "restride/kernels/numeric/arithmetic.h"
#include "restride/kernels/numeric/element_types.h"
#include "restride/kernels/op_kinds.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {
namespace {

// Longer slices gain more by streaming than they lose by a list.
constexpr int64_t kMaxBytes = 32;

// A slice takes one move of kBytes, or two that may overlap.
template <int64_t kBytes, bool kTwoMoves>
struct Copy {
  static constexpr bool kMayStraddle = kTwoMoves;
  static void Move(std::byte* to, const std::byte* from, int64_t bytes) {
    std::memcpy(to, from, kBytes);
    if (kTwoMoves)
      std::memcpy(to + bytes - kBytes, from + bytes - kBytes, kBytes);
  }
};

template <typename T>
struct Add {
  static constexpr bool kMayStraddle = false;
  static void Move(std::byte* to, const std::byte* from, int64_t /*bytes*/) {
    T sum;
    T term;
    std::memcpy(&sum, to, sizeof(T));
    std::memcpy(&term, from, sizeof(T));
    sum = numeric::Apply<BinaryOp::kAdd>(sum, term);
    std::memcpy(to, &sum, sizeof(T));
  }
};

// `other`, or else the address at `offset` from `base`. It has no branch, since
// bad indices cannot be foreseen.
template <typename Byte>
Byte* Either(bool takes_other, Byte* other, Byte* base, uint64_t offset) {
  const uintptr_t usual = reinterpret_cast<uintptr_t>(base) + offset;
  const uintptr_t mask = -uintptr_t{takes_other};
  return reinterpret_cast<Byte*>(
      usual ^ (mask & (usual ^ reinterpret_cast<uintptr_t>(other))));
}

template <typename Index, bool kScatters, typename Slice>
struct Elements {
  // With `kFetches`, the indices go on for kLinesAhead after the positions.
  // Without `kResolves`, it stops at any index that is not a place.
  template <bool kFetches, bool kResolves>
  static int64_t Move(const IndexOp& op, int64_t bytes, Range positions) {
    // Copies, which the stores through byte pointers cannot alias.
    const Loop row = op.plan.positions.axes[0];
    const std::byte* const indices = op.plan.positions.from[0];
    std::byte* const to = op.plan.slice.to;
    const std::byte* const from = op.plan.slice.from[0];
    const auto extent = static_cast<uint64_t>(op.plan.extent);
    const auto stride = static_cast<uint64_t>(op.plan.stride);
    const Level into = ThisMachine().fetch_into;
    const Resolver resolve(op);
    const auto index_at = [=](int64_t i) {
      const int64_t index = LoadIndex<Index>(indices + i * row.from[0]);
      return static_cast<uint64_t>(kResolves ? resolve(index) : index);
    };
    // A bad index moves the fill, and maybe to nowhere.
    const bool stops = !kResolves || op.indexing.bad_index == BadIndex::kError;
    const bool fills = !kScatters && op.indexing.bad_index == BadIndex::kFill;
    std::byte fill[kMaxBytes];
    std::byte nowhere[kMaxBytes] = {};
    if constexpr (kResolves) {
      for (int64_t i = 0; i < bytes; i += SizeOf(op.dtype))
        std::memcpy(fill + i, op.fill.bytes, SizeOf(op.dtype));
    }
    for (int64_t i = positions.begin; i < positions.end; ++i) {
      if constexpr (kFetches) {
        // As an integer, since the index may be bad.
        const uintptr_t ahead =
            reinterpret_cast<uintptr_t>(kScatters ? to : from) +
            index_at(i + kLinesAhead) * stride;
        PrefetchLine(reinterpret_cast<const std::byte*>(ahead), into);
        // One element seldom straddles two lines.
        if (Slice::kMayStraddle)
          PrefetchLine(reinterpret_cast<const std::byte*>(ahead + bytes - 1),
                       into);
      }
      const uint64_t place = index_at(i);
      const bool bad = place >= extent;
      if (ABSL_PREDICT_FALSE(bad & stops)) return i;
      const uint64_t in_table = place * stride;
      const auto listed = static_cast<uint64_t>(i * row.to);
      Slice::Move(Either(kResolves & bad & !fills, nowhere, to,
                         kScatters ? in_table : listed),
                  Either<const std::byte>(kResolves & bad, fill, from,
                                          kScatters ? listed : in_table),
                  bytes);
    }
    return positions.end;
  }

  template <bool kResolves>
  static int64_t MoveAll(const IndexOp& op, int64_t bytes, Range positions) {
    if (op.plan.extent * std::abs(op.plan.stride) > kNearTable) {
      const int64_t end =
          std::clamp(op.plan.positions.axes[0].extent - kLinesAhead,
                     positions.begin, positions.end);
      positions.begin =
          Move<true, kResolves>(op, bytes, {positions.begin, end});
    }
    return Move<false, kResolves>(op, bytes, positions);
  }

  // Most lists have no index that needs resolving.
  static int64_t Run(const IndexOp& op, int64_t bytes, Range positions) {
    positions.begin = MoveAll<false>(op, bytes, positions);
    return positions.size() > 0 ? MoveAll<true>(op, bytes, positions)
                                : positions.end;
  }
};

using RunFn = int64_t (*)(const IndexOp&, int64_t bytes, Range positions);

template <typename Index, bool kScatters, int64_t kBytes = kMaxBytes / 2>
RunFn CopyFor(int64_t bytes) {
  if constexpr (kBytes > 1) {
    if (bytes > kBytes)
      return &Elements<Index, kScatters, Copy<kBytes, true>>::Run;
    if (bytes < kBytes) return CopyFor<Index, kScatters, kBytes / 2>(bytes);
  }
  return &Elements<Index, kScatters, Copy<kBytes, false>>::Run;
}

template <typename Index>
RunFn RunFor(const IndexOp& op, int64_t bytes) {
  if (!op.mode.add)
    return op.scatters ? CopyFor<Index, true>(bytes)
                       : CopyFor<Index, false>(bytes);
  RunFn add = nullptr;
  numeric::VisitArithmetic(op.dtype, [&](auto element) {
    if constexpr (std::is_arithmetic_v<decltype(element)>)
      add = &Elements<Index, true, Add<decltype(element)>>::Run;
  });
  return add;
}

}  // namespace

bool SuitsElements(const IndexOp& op) {
  const plan::Nest<1>& slice = op.plan.slice;
  const int64_t width = SizeOf(op.dtype);
  // Narrow floats and longer runs are added in vectors.
  if (op.mode.add &&
      (slice.rank > 0 || op.dtype == DType::kF16 || op.dtype == DType::kBF16))
    return false;
  return op.plan.positions.rank == 1 && IsDense(LoopsOf(slice), width) &&
         slice.NumElements() * width <= kMaxBytes;
}

int64_t MoveElements(const IndexOp& op, Range positions) {
  const int64_t bytes = op.plan.slice.NumElements() * SizeOf(op.dtype);
  return (op.index_dtype == DType::kI32
              ? RunFor<int32_t>(op, bytes)
              : RunFor<int64_t>(op, bytes))(op, bytes, positions);
}

}  // namespace restride::cpu
