#include "restride/gpu/select/tile_walk.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/tiles.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/select/batch.h"
#include "restride/gpu/select/tile_operand.h"
#include "restride/gpu/select/tile_problem.h"

namespace restride::gpu {
namespace {

// Each axis in a piece's run costs instructions for every unit, so a run of
// this length takes no more of them.
constexpr int kLongRunBytes = 512;

// A chunk then has parts of two stretches at most.
constexpr int kLeastStretch = kChunkBytes - 1;

// One digit of a slot's number.
struct SlotAxis {
  int64_t extent;
  SlotStep step;
};
using SlotAxes = absl::InlinedVector<SlotAxis, 12>;

class WalkWriter {
 public:
  WalkWriter(const TileGeometry& geometry, const TileOperand& operand,
             WalkOf role)
      : geometry_(geometry),
        operand_(operand),
        is_whole_(role != WalkOf::kPiece),
        of_indices_(role == WalkOf::kIndices),
        run_(operand.FindRun(geometry.tile,
                             is_whole_ ? INT64_MAX : kLongRunBytes)) {
    if (!is_whole_ && operand.is_source()) TryRepeating();
  }

  WalkSummary Append(int alignment, int lanes, Records& records) {
    const auto offset =
        static_cast<uint32_t>(records.Reserve(sizeof(TileWalk)));
    DescribeRun();
    const int64_t slots = SlotsPerRun(alignment);
    SlotAxes axes = RunSelectors();
    int64_t runs = 1;
    int64_t reach = run_.bytes;
    bool irregular = walk_.period != 0 || walk_.repeats;
    for (const SlotAxis& axis : axes) {
      runs *= axis.extent;
      reach +=
          std::abs(static_cast<int64_t>(axis.step.global)) * (axis.extent - 1);
      irregular |= axis.step.global % kChunkBytes != 0;
    }
    // Slots reach a little past their run.
    const bool far = reach > geometry_.max_narrow_offset - kChunkBytes;
    walk_.far = far ? 1 : 0;
    walk_.irregular = irregular || far ? 1 : 0;
    const int64_t near =
        lanes == 0 || runs == 1 ? slots : std::min<int64_t>(lanes, slots);
    const auto along_run = [&](uint32_t bytes) {
      return SlotStep{of_indices_ || walk_.repeats ? 0 : bytes, bytes, 0};
    };
    axes.insert(axes.begin(), {near, along_run(kChunkBytes)});
    axes.push_back({CeilDiv(slots, near), along_run(near * kChunkBytes)});
    AppendSlotLevels(axes, records);
    if (!is_whole_) AppendRunLevels(records);
    for (const int a : geometry_.grid) {
      records.Append(static_cast<Address>(Stride(a) * Count(a)));
    }
    records.Write(offset, walk_);
    return {offset, static_cast<uint32_t>(slots * runs), walk_.slots};
  }

 private:
  int64_t Count(int axis) const {
    return std::min(geometry_.tile[axis], operand_.extent(axis));
  }

  int64_t Stride(int axis) const {
    return of_indices_ ? geometry_.index_strides[axis] : operand_.stride(axis);
  }

  // A broadcast source's runs may leave half of a slot empty. Copies of one
  // unit then make a run, if there are enough of them to make a longer one.
  void TryRepeating() {
    if (run_.bytes > kChunkBytes / 2) return;
    for (int a = 0; a < static_cast<int>(geometry_.tile.size()); ++a) {
      const int64_t bytes = Count(a) * geometry_.unit;
      if (!operand_.Repeats(a) || geometry_.image_strides[a] == 0 ||
          bytes <= run_.bytes) {
        continue;
      }
      run_ = {{a}, bytes};
      if (Count(a) < operand_.extent(a)) run_.next = a;
      walk_.repeats = 1;
    }
  }

  // Of the position in a run, along one of its axes.
  int64_t RunStride(int axis) const {
    return walk_.repeats ? geometry_.unit : operand_.stride(axis);
  }

  // A run is walked up through memory, and so backwards along a reversed axis.
  int64_t ImageStride(int axis) const {
    const int64_t stride = geometry_.image_strides[axis];
    return operand_.stride(axis) < 0 ? -stride : stride;
  }

  void DescribeRun() {
    int64_t image_origin = geometry_.image_origin;
    for (const int a : run_.axes) {
      if (RunStride(a) > 0) continue;
      run_origin_ += operand_.stride(a) * (Count(a) - 1);
      image_origin += geometry_.image_strides[a] * (Count(a) - 1);
    }
    walk_.origin = run_origin_ - operand_.Lowest();
    walk_.span = operand_.Span();
    walk_.image_origin = image_origin;
    walk_.run_bytes = run_.bytes;

    // A piece is never short along the joined axis: its group is.
    if (run_.next >= 0 && geometry_.cut_shifts[run_.next] >= 0 &&
        Count(run_.next) > 1) {
      walk_.cut_shift = geometry_.cut_shifts[run_.next];
      walk_.cut_mask = (1U << CeilLog2(Count(run_.next))) - 1;
      walk_.cut_bytes = RunStride(run_.next);
    }
    if (run_.period != 0) {
      walk_.period = run_.period / geometry_.unit;
      walk_.periods = SmallDivisor::By(walk_.period);
      const uint32_t kept = (1U << run_.kept / geometry_.unit) - 1;
      for (int bit = 0; bit < 32; bit += walk_.period)
        walk_.kept |= kept << bit;
    }
  }

  int64_t SlotsPerRun(int alignment) const {
    if (operand_.is_source()) return CeilDiv(run_.bytes, kChunkBytes);
    Address bits = alignment | run_origin_ | operand_.BitsOutside(run_);
    if (run_.next >= 0) bits |= operand_.stride(run_.next) * Count(run_.next);
    return SlotsOfRun(run_.bytes, AlignmentOf(bits));
  }

  // The tile's other axes, nearest in the image first.
  SlotAxes RunSelectors() const {
    AxisList order;
    for (int a = 0; a < static_cast<int>(geometry_.tile.size()); ++a) {
      if (Count(a) == 1 || absl::c_linear_search(run_.axes, a)) continue;
      if (is_whole_ && operand_.Repeats(a)) continue;  // Read only once.
      order.push_back(a);
    }
    const PerAxis& keys = is_whole_ || geometry_.piece_order.empty()
                              ? geometry_.image_strides
                              : geometry_.piece_order;
    absl::c_sort(order, [&](int a, int b) {
      return std::pair(std::abs(keys[a]), a) < std::pair(std::abs(keys[b]), b);
    });
    SlotAxes axes;
    for (const int a : order) {
      const bool is_partial = Count(a) < operand_.extent(a);
      axes.push_back({Count(a),
                      {static_cast<Address>(Stride(a)),
                       static_cast<uint32_t>(geometry_.image_strides[a]) << 16,
                       is_partial ? geometry_.InCutField(a, 1) : 0}});
    }
    return axes;
  }

  void AppendSlotLevels(const SlotAxes& axes, Records& records) {
    walk_.slots = 1;
    const SlotAxis* inner = nullptr;
    for (const SlotAxis& axis : axes) {
      if (axis.extent == 1) continue;
      if (inner == nullptr) {
        walk_.step = axis.step;
      } else {
        const auto lap = static_cast<uint32_t>(inner->extent);
        const SlotStep carry = {axis.step.global - inner->step.global * lap,
                                axis.step.place - inner->step.place * lap,
                                axis.step.cuts - inner->step.cuts * lap};
        records.Append(SlotLevel{carry, SmallDivisor::By(walk_.slots), 0});
        ++walk_.slot_rank;
      }
      walk_.slots *= axis.extent;
      inner = &axis;
    }
  }

  void AppendRunLevels(Records& records) {
    // The level inside the one at hand: its units, and its step in the image.
    int64_t inner_units = 1;
    int64_t inner_step = 0;
    int64_t stretch = kLongRunBytes;
    for (const int a : run_.axes) {
      const int64_t units = std::abs(RunStride(a)) / geometry_.unit;
      const int64_t carry = ImageStride(a) - inner_step * (units / inner_units);
      if (units == 1) {
        walk_.unit_step = carry;
      } else if (carry != 0) {
        records.Append(
            RunLevel{SmallDivisor::By(units), static_cast<uint32_t>(carry)});
        if (++walk_.run_rank == 1) stretch = units;
      }
      inner_units = units;
      inner_step = ImageStride(a);
    }
    const auto step = static_cast<int32_t>(walk_.unit_step);
    if (geometry_.moves_bytes && walk_.period == 0 &&
        stretch >= kLeastStretch &&
        (operand_.is_source() ? step == 1 : std::abs(step) <= 1)) {
      walk_.stretch = stretch;
    }
  }

  const TileGeometry& geometry_;
  const TileOperand& operand_;
  bool is_whole_;
  bool of_indices_;
  Run run_;
  int64_t run_origin_ = 0;  // From the tile's first unit.
  TileWalk walk_ = {};
};

}  // namespace

TileGeometry::TileGeometry(const TileProblem& problem, const PerAxis& tile,
                           bool groups_differ, int padding,
                           const Limits& limits)
    : unit(problem.unit),
      moves_bytes(problem.unit == 1 && problem.whole_unit == 1),
      max_narrow_offset(limits.max_narrow_index),
      tile(tile),
      image_strides(problem.rank(), 0),
      piece_order(problem.piece_order),
      index_strides(problem.index_strides),
      cut_shifts(problem.rank(), -1) {
  const TileOperand whole = TileOperand::Whole(problem);
  const Run run = whole.FindRun(tile);
  for (const int a : run.axes) {
    image_strides[a] = whole.stride(a);
    image_origin -= std::min<int64_t>(whole.stride(a), 0) * (tile[a] - 1);
  }
  // A destination's long runs start as far into a chunk here as in memory.
  const bool in_phase = !problem.gathers && run.bytes >= kBankLineBytes;
  image_bytes = run.bytes + padding;
  for (int a = 0; a < problem.rank(); ++a) {
    if (tile[a] == 1 || whole.Repeats(a) || image_strides[a] != 0) continue;
    const int64_t phase = in_phase ? whole.stride(a) : 0;
    image_strides[a] =
        image_bytes + ((phase - image_bytes) & (kChunkBytes - 1));
    image_bytes = image_strides[a] * tile[a];
  }
  if (!problem.gathers) image_bytes += kChunkBytes;  // For PhaseOfImage.
  image_bytes = RoundUp(image_bytes, kBankLineBytes);

  int shift = 0;
  for (int a = 0; a < problem.rank(); ++a) {
    const bool is_cut =
        a == problem.joined ? groups_differ : problem.extents[a] % tile[a] != 0;
    if (!is_cut) continue;
    const int bits = CeilLog2(tile[a]);
    cut_shifts[a] = shift;
    cut_bias += InCutField(a, (int64_t{1} << bits) - tile[a]);
    cut_guards |= 1U << (shift + bits);
    shift += bits + 1;
  }

  // Tiles that meet in the middle of a run share sectors, so they come first
  // and run at about the same time.
  for (const bool within_runs : {true, false}) {
    for (int a = 0; a < problem.rank(); ++a) {
      if (a == problem.joined || tile[a] == problem.extents[a]) continue;
      if ((tile[a] > 1) == within_runs) grid.push_back(a);
    }
  }
}

WalkSummary AppendWalk(const TileGeometry& geometry, const TileOperand& operand,
                       WalkOf role, int alignment, int lanes,
                       Records& records) {
  return WalkWriter(geometry, operand, role).Append(alignment, lanes, records);
}

}  // namespace restride::gpu
