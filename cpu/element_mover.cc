#include "restride/cpu/element_mover.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "absl/base/optimization.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/index_op.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/scheduler.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {
namespace {

// With `kFetches`, the indices go on for kLinesAhead after the positions.
template <typename Index, size_t kBytes, bool kScatters, bool kFetches>
int64_t Move(const IndexOp& op, Range positions) {
  // Copies, which the stores through byte pointers cannot alias.
  const Loop row = op.plan.positions.axes[0];
  const std::byte* const indices = op.plan.positions.from[0];
  std::byte* const to = op.plan.slice.to;
  const std::byte* const from = op.plan.slice.from[0];
  const auto extent = static_cast<uint64_t>(op.plan.extent);
  const auto stride = static_cast<uint64_t>(op.plan.stride);
  const auto index_at = [=](int64_t i) {
    return static_cast<uint64_t>(LoadIndex<Index>(indices + i * row.from[0]));
  };
  for (int64_t i = positions.begin; i < positions.end; ++i) {
    if constexpr (kFetches) {
      // As an integer, since the index may be bad.
      PrefetchLine(reinterpret_cast<const std::byte*>(
          reinterpret_cast<uintptr_t>(kScatters ? to : from) +
          index_at(i + kLinesAhead) * stride));
    }
    const uint64_t place = index_at(i);
    if (ABSL_PREDICT_FALSE(place >= extent)) return i;
    const auto in_table = static_cast<int64_t>(place * stride);
    std::memcpy(to + (kScatters ? in_table : i * row.to),
                from + (kScatters ? i * row.to : in_table), kBytes);
  }
  return positions.end;
}

template <typename Index, size_t kBytes, bool kScatters>
int64_t MoveAll(const IndexOp& op, Range positions, bool fetches) {
  if (fetches) {
    const int64_t end =
        std::clamp(op.plan.positions.axes[0].extent - kLinesAhead,
                   positions.begin, positions.end);
    positions.begin =
        Move<Index, kBytes, kScatters, true>(op, {positions.begin, end});
  }
  return Move<Index, kBytes, kScatters, false>(op, positions);
}

template <typename Index, size_t kBytes = 16>
int64_t MoveOfSize(const IndexOp& op, int64_t bytes, Range positions,
                   bool fetches) {
  if (bytes == kBytes) {
    return op.scatters ? MoveAll<Index, kBytes, true>(op, positions, fetches)
                       : MoveAll<Index, kBytes, false>(op, positions, fetches);
  }
  if constexpr (kBytes > 1)
    return MoveOfSize<Index, kBytes / 2>(op, bytes, positions, fetches);
  return positions.begin;
}

}  // namespace

int64_t MoveElements(const IndexOp& op, int64_t bytes, Range positions,
                     bool fetches) {
  if (op.plan.positions.rank != 1) return positions.begin;
  return op.index_dtype == DType::kI32
             ? MoveOfSize<int32_t>(op, bytes, positions, fetches)
             : MoveOfSize<int64_t>(op, bytes, positions, fetches);
}

}  // namespace restride::cpu
