#include "restride/cpu/panel.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "absl/types/span.h"
#include "restride/cpu/convert.h"
#include "restride/cpu/footprint.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/mover.h"
#include "restride/cpu/parts.h"
#include "restride/cpu/tiling.h"
#include "restride/kernels/plan/join.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {
namespace {

// In bytes of one row: the loops up to and with the joined one.
constexpr int64_t kMaxNarrowPiece = 1 << 10;
constexpr int64_t kMaxPanelRow = 1536;
constexpr size_t kMaxPanelPieces = 256;
// For a panel of all the pieces, if they are few.
constexpr int64_t kMaxWholeRow = 8 << 10;
constexpr size_t kFewPieces = 32;
constexpr int64_t kMaxInterleavedPiece = 8;
constexpr int64_t kMaxInterleavedRow = 512;
// The mean, where pieces differ and each has to be taken apart first.
constexpr int64_t kMaxUnevenPiece = 2;

// A whole of this size stays in L2 while it is visited piece by piece.
constexpr int64_t kSmallWhole = 256 << 10;

// The lines that so many rows share with the next piece stay in L1.
constexpr int64_t kRowsInL1 = 512;

// With so few, a panel takes longer to plan than plain moves take to run.
constexpr int64_t kFewRows = 128;
constexpr int64_t kMaxPieceOfFewRows = 11;

// In any cache, a piece of a few lines gains nothing from its neighbours.
constexpr int64_t kMaxCachedPiece = 255;

// With fewer rows, planning a piece costs more than moving it.
constexpr int64_t kMinRows = 16;
// So does planning a panel in cache, with fewer rows of all its pieces.
constexpr int64_t kMinRuns = 1024;

static_assert(kMaxPanelPieces <= INT64_MAX / kApart);

// Positions are along the joined loop.
int64_t RowBytesPerPosition(const plan::JoinPlan& plan) {
  int64_t bytes = SizeOf(plan.dtype);
  for (int i = 0; i < plan.axis; ++i) bytes *= plan.loops[i].extent;
  return bytes;
}

// The least step from a row of an operand to another.
uint64_t NearestRow(const plan::JoinPlan& plan, const int64_t* strides) {
  uint64_t nearest = UINT64_MAX;
  for (size_t i = plan.axis + 1; i < plan.loops.size(); ++i)
    nearest = std::min(nearest, Nearness(strides[i]));
  return nearest;
}

// Whether another row of a piece lies between the elements of one.
bool RowsInterleave(const plan::JoinPlan& plan, size_t p) {
  const int64_t* const strides = plan.Strides(p);
  const int loops = plan.axis + (plan.pieces[p].extent > 1 ? 1 : 0);
  return std::any_of(strides, strides + loops, [&](int64_t stride) {
    return stride != 0 && Nearness(stride) > NearestRow(plan, strides);
  });
}

// The pieces of a panel share their direction of travel, so none of a split's
// can be flipped.
bool CanJoinAPanel(const plan::JoinPlan& plan, size_t p) {
  const int64_t* const strides = plan.Strides(p);
  return KeepsBits(plan.pieces[p].dtype, plan.dtype) &&
         !(plan.splits && std::any_of(strides, strides + plan.loops.size(),
                                      [](int64_t s) { return s < 0; }));
}

// Whether one panel can take all the pieces, so that the whole is passed over
// once and in order. A block then has few rows, which is not enough for many
// pieces, nor for one whose rows interleave.
bool TakesWholeRows(const plan::JoinPlan& plan, int64_t position_bytes) {
  if (plan.pieces.size() < 2 || plan.pieces.size() > kFewPieces ||
      plan.loops[plan.axis].extent * position_bytes > kMaxWholeRow)
    return false;
  for (size_t p = 0; p < plan.pieces.size(); ++p) {
    // A wide piece of a join is faster without the stage.
    const bool wide = plan.pieces[p].extent * position_bytes > kMaxNarrowPiece;
    if (!CanJoinAPanel(plan, p) || RowsInterleave(plan, p) ||
        (wide && !plan.splits))
      return false;
  }
  return true;
}

// The widest piece that gains by a panel.
int64_t NarrowBytes(int64_t rows, int64_t whole_bytes, bool far) {
  if (far) return kMaxNarrowPiece;
  if (rows <= kFewRows) return kMaxPieceOfFewRows;
  return rows <= kRowsInL1 || whole_bytes <= kSmallWhole ? kLineBytes - 1
                                                         : kMaxCachedPiece;
}

}  // namespace

size_t PanelLength(const plan::JoinPlan& plan, size_t first, bool far) {
  int64_t rows = 1;
  for (size_t i = plan.axis + 1; i < plan.loops.size(); ++i)
    rows *= plan.loops[i].extent;
  if (rows < kMinRows) return 0;

  const int64_t position_bytes = RowBytesPerPosition(plan);
  if (far && TakesWholeRows(plan, position_bytes))
    return plan.pieces.size() - first;

  const int64_t narrow = NarrowBytes(
      rows, rows * plan.loops[plan.axis].extent * position_bytes, far);
  int64_t row = 0;
  int64_t widest = 0;
  size_t end = first;
  for (; end < plan.pieces.size() && end - first < kMaxPanelPieces; ++end) {
    const int64_t bytes = plan.pieces[end].extent * position_bytes;
    row += bytes;
    widest = std::max(widest, bytes);
    if (bytes > narrow ||
        row > (widest > kMaxInterleavedPiece ? kMaxPanelRow
                                             : kMaxInterleavedRow) ||
        !CanJoinAPanel(plan, end))
      break;
  }
  const size_t count = end - first;
  if (count < 2) return 0;
  return far || rows >= kMinRuns / static_cast<int64_t>(count) ? count : 0;
}

Panel::Panel(const plan::JoinPlan& plan, size_t first, size_t count)
    : plan(plan),
      first(first),
      pieces(absl::MakeConstSpan(plan.pieces).subspan(first, count)),
      row_rank(plan.axis + 1),
      width(SizeOf(plan.dtype)),
      position_bytes(RowBytesPerPosition(plan)),
      seams(plan.splits ? count : 1) {
  for (const auto& loop : plan.loops) whole_strides.push_back(loop.stride);
  for (const auto& piece : pieces) {
    positions += piece.extent;
    if (piece.extent != plane) plane = std::gcd(plane, piece.extent);
  }
  const auto n = static_cast<int64_t>(count);
  const int64_t widest = plane * n == positions ? kMaxInterleavedPiece
                         : plan.splits          ? 0
                                                : kMaxUnevenPiece;
  interleaves = positions * position_bytes <= widest * n;
  kinds.reserve(count);
  std::vector<size_t> examples;
  for (size_t p = first; p < first + count; ++p) {
    const auto like = std::find_if(examples.begin(), examples.end(),
                                   [&](size_t e) { return plan.Alike(e, p); });
    kinds.push_back(like - examples.begin());
    if (like == examples.end()) examples.push_back(p);
  }
  if (examples.size() > 1 || plane * position_bytes >= Mover::kLongRun) return;
  parts.starts.reserve(count);
  for (const auto& piece : pieces) {
    parts.starts.push_back(reinterpret_cast<intptr_t>(piece.data) -
                           reinterpret_cast<intptr_t>(pieces[0].data));
  }
}

Access Panel::AccessOf(const std::byte* address, const int64_t* strides,
                       int64_t extent, bool written) const {
  // If the next row lies between the elements of one, a block needs several.
  const uint64_t nearest = NearestRow(plan, strides);
  Loops loops = BlockLoops({}, extent, strides, strides);
  for (Loop& loop : loops) {
    if (Nearness(loop.from[0]) > nearest) loop.extent = 1;
  }
  const Footprint row(loops, width);
  return {address, RowStrides(strides), std::min(row.stretch(), kMaxWholeRow),
          written};
}

}  // namespace restride::cpu
