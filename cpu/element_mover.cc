#include "restride/cpu/element_mover.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "absl/base/optimization.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/index_op.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/machine.h"
#include "restride/cpu/scheduler.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {
namespace {

// Longer slices gain more by streaming than they lose by a list.
constexpr int64_t kMaxBytes = 32;

// A slice takes one move of kBytes, or two that may overlap.
template <typename Index, bool kScatters, int64_t kBytes, bool kTwo>
struct Elements {
  // With `kFetches`, the indices go on for kLinesAhead after the positions.
  template <bool kFetches>
  static int64_t Move(const IndexOp& op, int64_t bytes, Range positions) {
    // Copies, which the stores through byte pointers cannot alias.
    const Loop row = op.plan.positions.axes[0];
    const std::byte* const indices = op.plan.positions.from[0];
    std::byte* const to = op.plan.slice.to;
    const std::byte* const from = op.plan.slice.from[0];
    const auto extent = static_cast<uint64_t>(op.plan.extent);
    const auto stride = static_cast<uint64_t>(op.plan.stride);
    const Level into = ThisMachine().fetch_into;
    const auto index_at = [=](int64_t i) {
      return static_cast<uint64_t>(LoadIndex<Index>(indices + i * row.from[0]));
    };
    for (int64_t i = positions.begin; i < positions.end; ++i) {
      if constexpr (kFetches) {
        // As an integer, since the index may be bad.
        const uintptr_t ahead =
            reinterpret_cast<uintptr_t>(kScatters ? to : from) +
            index_at(i + kLinesAhead) * stride;
        PrefetchLine(reinterpret_cast<const std::byte*>(ahead), into);
        // One element seldom straddles two lines.
        if (kTwo)
          PrefetchLine(reinterpret_cast<const std::byte*>(ahead + bytes - 1),
                       into);
      }
      const uint64_t place = index_at(i);
      if (ABSL_PREDICT_FALSE(place >= extent)) return i;
      const auto in_table = static_cast<int64_t>(place * stride);
      std::byte* const out = to + (kScatters ? in_table : i * row.to);
      const std::byte* const in = from + (kScatters ? i * row.to : in_table);
      std::memcpy(out, in, kBytes);
      if (kTwo) std::memcpy(out + bytes - kBytes, in + bytes - kBytes, kBytes);
    }
    return positions.end;
  }

  static int64_t Run(const IndexOp& op, int64_t bytes, Range positions) {
    if (op.plan.extent * std::abs(op.plan.stride) > kNearTable) {
      const int64_t end =
          std::clamp(op.plan.positions.axes[0].extent - kLinesAhead,
                     positions.begin, positions.end);
      positions.begin = Move<true>(op, bytes, {positions.begin, end});
    }
    return Move<false>(op, bytes, positions);
  }
};

template <typename Index, bool kScatters, int64_t kBytes = kMaxBytes / 2>
auto RunFor(int64_t bytes) {
  if constexpr (kBytes > 1) {
    if (bytes > kBytes) return &Elements<Index, kScatters, kBytes, true>::Run;
    if (bytes < kBytes) return RunFor<Index, kScatters, kBytes / 2>(bytes);
  }
  return &Elements<Index, kScatters, kBytes, false>::Run;
}

template <typename Index>
auto RunFor(bool scatters, int64_t bytes) {
  return scatters ? RunFor<Index, true>(bytes) : RunFor<Index, false>(bytes);
}

}  // namespace

bool SuitsElements(const IndexOp& op) {
  const plan::Nest<1>& slice = op.plan.slice;
  const int64_t width = SizeOf(op.dtype);
  return !op.mode.add && op.plan.positions.rank == 1 &&
         IsDense(LoopsOf(slice), width) &&
         slice.NumElements() * width <= kMaxBytes;
}

int64_t MoveElements(const IndexOp& op, Range positions) {
  const int64_t bytes = op.plan.slice.NumElements() * SizeOf(op.dtype);
  return (op.index_dtype == DType::kI32
              ? RunFor<int32_t>(op.scatters, bytes)
              : RunFor<int64_t>(op.scatters, bytes))(op, bytes, positions);
}

}  // namespace restride::cpu
