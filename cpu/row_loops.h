// Runs a cast or arithmetic on rows where they lie.

#ifndef RESTRIDE_CPU_ROW_LOOPS_H_
#define RESTRIDE_CPU_ROW_LOOPS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/operation.h"
#include "restride/cpu/rows.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {

// From this length on, a row is better used where it lies than staged.
inline constexpr int64_t kLongRowBytes = 128;

// Whether the first loop is a row of at least `bytes` that needs no stage: the
// operands are dense along it, but one source may stand still.
template <int N>
bool HasRows(const plan::Nest<N>& nest, const Operation& operation,
             int64_t bytes) {
  if (nest.rank == 0) return true;
  const plan::Axis<N>& row = nest.axes[0];
  const auto still = std::count(row.from, row.from + N, 0);
  return row.extent * operation.row_width() >= bytes &&
         row.to == operation.to_width &&
         still <= (N == 2 || operation.copies() ? 1 : 0) &&
         still + std::count(row.from, row.from + N, operation.from_width) == N;
}

// The runs return false if they met an integer zero divisor.
template <int N>
class RowLoops {
 public:
  // The operands are dense along the first loop, if there is one, but one of
  // two sources may stand still.
  RowLoops(const Operation& operation, const plan::Nest<N>& nest)
      : operation_(operation),
        row_(nest.rank > 0 ? nest.axes[0] : plan::Axis<N>{1, 0, {}}),
        pitch_(nest.rank > 1 ? nest.axes[1] : plan::Axis<N>{1, 0, {}}),
        outer_(nest.axes + std::min(nest.rank, 2), nest.axes + nest.rank) {
    // A call takes one loop of rows, so that should not be a very short one.
    for (plan::Axis<N>& loop : outer_) {
      if (pitch_.extent * row_.extent < per_turn_ / 2 &&
          loop.extent > 2 * pitch_.extent)
        std::swap(loop, pitch_);
    }
    rows_.to_pitch = pitch_.to;
    for (int s = 0; s < N; ++s) {
      rows_.from_pitch[s] = pitch_.from[s];
      rows_.repeats[s] = row_.extent > 1 && row_.from[s] == 0;
    }
  }

  const plan::Axis<N>& row() const { return row_; }

  // Whether the results are whole lines, if the first starts one.
  bool FillsLines() const {
    const auto whole = [](const plan::Axis<N>& loop) {
      return loop.to % kLineBytes == 0;
    };
    return row_.extent * operation_.to_width % kLineBytes == 0 &&
           whole(pitch_) && std::all_of(outer_.begin(), outer_.end(), whole);
  }

  bool Run(const Pointers<N>& at, Stores stores, Fetches& fetches) {
    return Run(outer_.size(), at, stores, fetches);
  }

  // The first `length` elements of one row.
  bool RunRow(const Pointers<N>& at, int64_t length, Stores stores,
              Fetches& fetches) {
    const int64_t per_turn = TakesTurns(stores, fetches) ? per_turn_ : length;
    bool ok = true;
    for (int64_t i = 0; i < length; i += per_turn) {
      ok &= Call(Moved(at, row_, i), std::min(per_turn, length - i), 1, stores,
                 fetches);
    }
    return ok;
  }

 private:
  // What a call of a row function takes between two turns of the prefetches.
  static constexpr uint32_t kBytesPerTurn = 2048;

  static bool TakesTurns(Stores stores, const Fetches& fetches) {
    return stores == Stores::kStreamed || fetches.wants_reports();
  }

  bool Run(size_t rank, const Pointers<N>& at, Stores stores,
           Fetches& fetches) {
    if (pitch_.extent == 1) return RunRow(at, row_.extent, stores, fetches);
    bool ok = true;
    if (rank > 0) {
      const plan::Axis<N>& loop = outer_[rank - 1];
      for (int64_t i = 0; i < loop.extent; ++i)
        ok &= Run(rank - 1, Moved(at, loop, i), stores, fetches);
      return ok;
    }
    const int64_t per_turn = TakesTurns(stores, fetches)
                                 ? CeilDiv(per_turn_, row_.extent)
                                 : pitch_.extent;
    for (int64_t i = 0; i < pitch_.extent; i += per_turn) {
      ok &= Call(Moved(at, pitch_, i), row_.extent,
                 std::min(per_turn, pitch_.extent - i), stores, fetches);
    }
    return ok;
  }

  bool Call(const Pointers<N>& at, int64_t length, int64_t count, Stores stores,
            Fetches& fetches) {
    const int64_t written = length * count * operation_.to_width;
    if (stores == Stores::kStreamed) {
      fetches.ReportStreamed(written / kLineBytes);
    } else {
      fetches.Report(
          (N * length * count * operation_.from_width + 2 * written) /
          kLineBytes);
    }
    rows_.length = length;
    rows_.count = count;
    rows_.stores = stores;
    return operation_.Call<N>(at, rows_);
  }

  const Operation& operation_;
  const int64_t per_turn_ =  // Elements.
      kBytesPerTurn / static_cast<uint32_t>(
                          std::max(operation_.to_width, operation_.from_width));
  const plan::Axis<N> row_;
  plan::Axis<N> pitch_;
  absl::InlinedVector<plan::Axis<N>, 2> outer_;
  Rows rows_ = {};
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_ROW_LOOPS_H_
