#include "restride/gpu/select/tile_problem.h"

#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/types/span.h"
#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/select/rows.h"
#include "restride/kernels/plan/join.h"
#include "restride/kernels/plan/nest.h"
#include "restride/shape/dtype.h"

namespace restride::gpu {
namespace {

constexpr int kWidestUnit = 8;

// Given a problem whose axis 0 counts adjacent bytes, makes it count units.
void ChooseUnit(TileProblem& problem) {
  // Sources are realigned as they are read, so their addresses do not matter.
  Address bits = problem.extents[0] | (problem.gathers ? 0 : problem.whole);
  for (int a = 1; a < problem.rank(); ++a) bits |= problem.whole_strides[a];
  for (size_t p = 0; p < problem.pieces.size(); ++p) {
    if (problem.gathers) bits |= problem.pieces[p].data;
    if (problem.joined == 0) bits |= problem.pieces[p].extent;
    for (const int64_t stride : problem.PieceStrides(p).subspan(1)) {
      bits |= stride;
    }
  }
  problem.unit = problem.whole_unit = AlignmentOf(bits, kWidestUnit);
  problem.extents[0] /= problem.unit;
  problem.whole_strides[0] = problem.unit;
  for (size_t p = 0; p < problem.pieces.size(); ++p) {
    if (problem.joined == 0) problem.pieces[p].extent /= problem.unit;
    problem.piece_strides[p * problem.rank()] = problem.unit;
  }
}

}  // namespace

double TileProblem::Bytes() const {
  double bytes = unit;
  for (const int64_t extent : extents) bytes *= static_cast<double>(extent);
  return bytes;
}

TileProblem CopyProblem(const RowNest& rows, bool gathers) {
  const plan::Nest<1>& nest = rows.nest();
  TileProblem problem;
  problem.gathers = gathers;
  problem.joined = nest.rank + 1;
  problem.whole = gathers ? rows.from() : rows.to();
  problem.pieces = {{gathers ? rows.to() : rows.from(), 1}};
  const auto add_axis = [&](int64_t extent, int64_t from, int64_t to) {
    problem.extents.push_back(extent);
    problem.whole_strides.push_back(gathers ? from : to);
    problem.piece_strides.push_back(gathers ? to : from);
  };
  add_axis(rows.row_bytes(), 1, 1);
  for (int i = 0; i < nest.rank; ++i) {
    add_axis(nest.axes[i].extent, nest.axes[i].from[0], nest.axes[i].to);
  }
  add_axis(1, 0, 0);
  ChooseUnit(problem);
  return problem;
}

TileProblem JoinProblem(const plan::JoinPlan& join, size_t first,
                        size_t count) {
  const auto width = static_cast<int64_t>(SizeOf(join.dtype));
  const int loops = static_cast<int>(join.loops.size());
  // An element's bytes become part of the first loop if every operand is
  // contiguous along that, and else an axis of their own.
  bool contiguous = join.loops[0].stride == width;
  for (size_t p = first; p < first + count; ++p) {
    contiguous = contiguous && join.Strides(p)[0] == width;
  }

  TileProblem problem;
  problem.gathers = join.splits;
  problem.joined = join.axis + (contiguous ? 0 : 1);
  problem.whole = AddressOf(join.whole) +
                  join.pieces[first].start * join.loops[join.axis].stride;
  if (!contiguous) {
    problem.extents.push_back(1);
    problem.whole_strides.push_back(1);
  }
  for (const plan::JoinPlan::Loop& loop : join.loops) {
    problem.extents.push_back(loop.extent);
    problem.whole_strides.push_back(loop.stride);
  }
  problem.extents[0] *= width;
  problem.extents[problem.joined] = 0;
  for (size_t p = first; p < first + count; ++p) {
    const plan::JoinPlan::Piece& piece = join.pieces[p];
    const int64_t extent = piece.extent * (problem.joined == 0 ? width : 1);
    problem.pieces.push_back({AddressOf(piece.data), extent});
    problem.extents[problem.joined] += extent;
    if (!contiguous) problem.piece_strides.push_back(1);
    problem.piece_strides.insert(problem.piece_strides.end(), join.Strides(p),
                                 join.Strides(p) + loops);
  }
  ChooseUnit(problem);
  return problem;
}

}  // namespace restride::gpu
