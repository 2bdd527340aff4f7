// Neighbouring narrow pieces of a join or split, which are moved together a few
// rows at a time, so that each line of the whole passes through the cache once.

#ifndef RESTRIDE_CPU_PANEL_H_
#define RESTRIDE_CPU_PANEL_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/fixed_array.h"
#include "absl/types/span.h"
#include "restride/cpu/block_io.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/parts.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/stream.h"
#include "restride/cpu/tiling.h"
#include "restride/cpu/walk.h"
#include "restride/kernels/plan/join.h"

namespace restride::cpu {

// How many pieces from `first` on make a panel. Zero if that piece is better
// copied by itself.
size_t PanelLength(const plan::JoinPlan& plan, size_t first, bool far);

// Operand 0 of its walk is the whole, and operand p + 1 is piece p.
struct Panel {
  Panel(const plan::JoinPlan& plan, size_t first, size_t count);

  const int64_t* Strides(size_t p) const { return plan.Strides(first + p); }
  // If so, one pass over the whole does better than a short one for each piece.
  bool OnlyPiecesAreDense() const {
    return whole_strides[0] != width && Strides(0)[0] == width;
  }
  int64_t Position(size_t p) const { return pieces[p].start - pieces[0].start; }

  absl::Span<const int64_t> RowStrides(const int64_t* strides) const {
    return {strides + row_rank, plan.loops.size() - row_rank};
  }

  // The loops of a block of `rows`, with `extent` along the joined loop.
  Loops BlockLoops(const PerLoop& rows, int64_t extent, const int64_t* to,
                   const int64_t* from) const {
    Loops loops;
    for (size_t i = 0; i < row_rank + rows.size(); ++i) {
      loops.push_back({i < row_rank ? plan.loops[i].extent : rows[i - row_rank],
                       to[i],
                       {from[i]}});
    }
    loops[plan.axis].extent = extent;
    return loops;
  }

  // The copy of a block of all the parts into the whole.
  Loops FromParts(const PerLoop& rows) const {
    Loops loops = BlockLoops(rows, plane, whole_strides.data(), Strides(0));
    loops.push_back({static_cast<int64_t>(pieces.size()),
                     plane * whole_strides[plan.axis],
                     {kApart}});
    return loops;
  }

  int64_t StepOfWhole(const BlockShape& shape) const {
    return shape.Step(RowStrides(whole_strides.data()));
  }
  BlockLines LinesOfWhole(const BlockShape& shape, const Worker& worker) const {
    const int64_t* const whole = whole_strides.data();
    return LinesToFetch(BlockLoops(shape.lengths, positions, whole, whole),
                        width, StepOfWhole(shape), worker);
  }

  Access AccessOf(const std::byte* address, const int64_t* strides,
                  int64_t extent, bool written) const;

  const plan::JoinPlan& plan;
  const size_t first;
  const absl::Span<const plan::JoinPlan::Piece> pieces;
  const size_t row_rank;
  const int64_t width;
  const int64_t position_bytes;
  absl::FixedArray<Seam, 4> seams;  // For each destination.
  // For each piece. Pieces of a kind are alike, and kinds are numbered as they
  // come.
  std::vector<size_t> kinds;
  Parts parts;  // None, unless the pieces are narrow and all of a kind.
  PerLoop whole_strides;
  int64_t positions = 0;
  int64_t plane = 0;  // The most positions that divide each piece.
  bool interleaves;   // Most pieces are very narrow.
};

}  // namespace restride::cpu

#endif  // RESTRIDE_CPU_PANEL_H_
