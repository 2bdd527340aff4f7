#include "restride/cpu/casting_join.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "restride/cpu/convert.h"
#include "restride/cpu/elementwise.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/many.h"
#include "restride/cpu/operation.h"
#include "restride/cpu/scheduler.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/plan/join.h"
#include "restride/kernels/plan/nest.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {
namespace {

constexpr int64_t kSlabBytes = sizeof(Scratch::room);
// A slab has room for several steps of its last loop.
constexpr int64_t kMaxStepBytes = kSlabBytes / 4;

// A piece with longer rows of results is cast well enough by itself.
constexpr int64_t kMaxPieceBytes = 256;

// Each slab plans every piece again, which only many rows repay.
constexpr int64_t kMaxRowBytes = kMaxStepBytes / 16;

// Each task has a copy of their plan.
constexpr size_t kMaxPieces = 2048;

// The join into a dense slab of the pieces' dtype. It has the inner loops of
// `plan`.
plan::JoinPlan JoinIntoSlab(const plan::JoinPlan& plan, std::byte* slab) {
  plan::JoinPlan join = {
      /*splits=*/false, slab,       plan.pieces[0].dtype, {},
      plan.axis,        plan.pieces};
  int64_t bytes = SizeOf(join.dtype);
  for (const plan::JoinPlan::Loop& loop : plan.loops) {
    if (bytes > kMaxStepBytes) break;
    join.loops.push_back({loop.extent, bytes});
    bytes *= loop.extent;
  }
  for (size_t p = 0; p < plan.pieces.size(); ++p) {
    join.strides.insert(join.strides.end(), plan.Strides(p),
                        plan.Strides(p) + join.loops.size());
  }
  return join;
}

// The copy of the slab that `join` fills, into the whole of `plan` at `to`.
plan::Nest<1> FromSlab(const plan::JoinPlan& join, const plan::JoinPlan& plan,
                       std::byte* to) {
  plan::Nest<1> nest;
  nest.to = to;
  nest.from[0] = join.whole;
  for (size_t i = 0; i < join.loops.size(); ++i)
    nest.Push(
        {join.loops[i].extent, plan.loops[i].stride, {join.loops[i].stride}});
  plan::MergeNeighbours(nest);
  return nest;
}

}  // namespace

bool SuitsCastingJoin(const plan::JoinPlan& plan) {
  const DType dtype = plan.pieces[0].dtype;
  const size_t count = plan.pieces.size();
  if (KeepsBits(dtype, plan.dtype) || count < 2 || count > kMaxPieces ||
      plan.axis + 1 == static_cast<int>(plan.loops.size()))
    return false;
  int64_t row = 1;
  for (int i = 0; i <= plan.axis; ++i) row *= plan.loops[i].extent;
  return row <= kMaxRowBytes / SizeOf(dtype) &&
         row * SizeOf(plan.dtype) <=
             kMaxPieceBytes * static_cast<int64_t>(count) &&
         std::all_of(plan.pieces.begin(), plan.pieces.end(),
                     [&](const auto& piece) { return piece.dtype == dtype; });
}

void RunCastingJoin(const plan::JoinPlan& plan, Overflow overflow,
                    const Worker& worker, Share share) {
  plan::JoinPlan join = JoinIntoSlab(plan, worker.scratch.room);
  const Operation cast = Operation::Convert(join.dtype, plan.dtype, overflow);

  // The last loop is cut evenly, if it can be for the tasks too. No part has
  // just one step.
  const size_t cut = join.loops.size() - 1;
  const int64_t steps = plan.loops[cut].extent;
  const int64_t least = CeilDiv(steps, kSlabBytes / join.loops[cut].stride);
  const int64_t parts =
      std::min(CeilDiv(least, worker.tasks) * worker.tasks, steps / 2);
  int64_t slabs = parts;
  for (size_t i = cut + 1; i < plan.loops.size(); ++i)
    slabs *= plan.loops[i].extent;

  const Range range = share.Of(slabs);
  for (int64_t slab = range.begin; slab < range.end; ++slab) {
    const Range part = Share{slab % parts, slab % parts + 1, parts}.Of(steps);
    join.loops[cut].extent = part.size();
    join.pieces = plan.pieces;
    std::byte* to = plan.whole;
    const auto advance = [&](size_t loop, int64_t by) {
      to += by * plan.loops[loop].stride;
      for (size_t p = 0; p < join.pieces.size(); ++p)
        join.pieces[p].data += by * plan.Strides(p)[loop];
    };
    advance(cut, part.begin);
    int64_t outer = slab / parts;
    for (size_t i = cut + 1; outer > 0; outer /= plan.loops[i++].extent)
      advance(i, outer % plan.loops[i].extent);

    RunJoin(join, Worker{worker.scratch, worker.prefetch}, Share());
    RunElementwise(FromSlab(join, plan, to), cast, worker, Share());
  }
}

}  // namespace restride::cpu
