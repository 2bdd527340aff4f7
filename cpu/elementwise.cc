#include "restride/cpu/elementwise.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "restride/cpu/block_io.h"
#include "restride/cpu/footprint.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/mover.h"
#include "restride/cpu/runs.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/shuffle.h"
#include "restride/cpu/stream.h"
#include "restride/cpu/tiling.h"
#include "restride/cpu/walk.h"
#include "restride/kernels/data_errors.h"
#include "restride/kernels/plan/nest.h"
#include "restride/shape/status.h"

namespace restride::cpu {
namespace {

// From this length on, a row repays a call of its own.
constexpr int64_t kLongRowBytes = 256;
constexpr int64_t kFewRows = 32;

constexpr int64_t kStackStageBytes = 8 << 10;

// A stream of this length that is read at an even pace is best left to the
// hardware's prefetch, which ours would crowd out.
constexpr int64_t kLongStreamBytes = 32 << 10;

// This many places divide evenly enough among threads.
constexpr int64_t kManyPlaces = 64;

// The address of the destination, and then those of the sources.
template <int N>
using Pointers = std::array<std::byte*, N + 1>;

template <int N>
Pointers<N> PointersOf(const plan::Nest<N>& nest) {
  Pointers<N> pointers = {nest.to};
  for (int s = 0; s < N; ++s)
    pointers[s + 1] = const_cast<std::byte*>(nest.from[s]);
  return pointers;
}

template <int N>
bool Apply(const Operation& operation, const Pointers<N>& at, int64_t count) {
  if constexpr (N == 2) {
    return operation.binary(at[1], at[2], at[0], count);
  } else {
    operation.convert(at[1], at[0], count);
    return true;
  }
}

// A nest as the tiling wants it: by operand, the destination first.
template <int N>
struct Space {
  Space(const plan::Nest<N>& nest, const Operation& operation) {
    for (int i = 0; i < nest.rank; ++i) {
      extents.push_back(nest.axes[i].extent);
      strides[0].push_back(nest.axes[i].to);
      for (int s = 0; s < N; ++s)
        strides[s + 1].push_back(nest.axes[i].from[s]);
    }
    accesses[0] = {nest.to, strides[0], operation.to_width, /*written=*/true};
    for (int s = 0; s < N; ++s) {
      accesses[s + 1] = {nest.from[s], strides[s + 1], operation.from_width,
                         /*written=*/false};
    }
  }
  Space(const Space&) = delete;
  Space& operator=(const Space&) = delete;

  // The copy of one block from an operand to the destination.
  Loops BlockLoops(const PerLoop& lengths, int operand) const {
    Loops loops;
    for (size_t i = 0; i < extents.size(); ++i) {
      if (lengths[i] > 1)
        loops.push_back({lengths[i], strides[0][i], {strides[operand][i]}});
    }
    return loops;
  }

  // The bytes of the first source that lie in the destination's order with no
  // gap.
  int64_t FirstSourceStream() const {
    int64_t bytes = accesses[1].unit;
    for (size_t i = 0; i < extents.size() && strides[1][i] == bytes; ++i)
      bytes *= extents[i];
    return bytes;
  }

  int64_t Bytes() const {
    int64_t traffic = 0;
    for (int i = 0; i <= N; ++i)
      traffic += Footprint(BlockLoops(extents, i), accesses[i].unit).Bytes();
    return traffic;
  }

  PerLoop extents;
  std::array<PerLoop, N + 1> strides;
  std::array<Access, N + 1> accesses;
};

// What the programs of one walk share.
template <int N>
struct WalkState {
  const Space<N>& space;
  const Operation& operation;
  const Worker& worker;
  bool one_place;
  bool ok = true;
  // What is in each source's stage: by which program, and from where.
  std::array<std::pair<const void*, const std::byte*>, N> staged = {};
  Seam seam = {};
};

template <int N>
class ElementwiseProgram : public BlockProgram {
 public:
  ElementwiseProgram(WalkState<N>& state, const BlockShape& shape)
      : state_(state) {
    const Operation& operation = state.operation;
    const Worker& worker = state.worker;
    Loops loops;
    for (int s = 0; s < N; ++s) {
      loops = state.space.BlockLoops(shape.lengths, s + 1);
      const Access& access = state.space.accesses[s + 1];
      const bool resident =
          state.one_place && access.Bytes(state.space.extents) < kResidentBytes;
      if (!resident)
        source_lines_[s] = LinesToFetch(loops, operation.from_width,
                                        shape.Step(access.strides), worker);
      if (operation.copies()) continue;
      const Loops staged = ToStage(loops, operation.from_width);
      if (IsDense(staged, operation.from_width)) continue;
      readers_[s].emplace(staged, operation.from_width, Gaps::kOurs, shape.uses,
                          absl::MakeSpan(worker.scratch.spare));
    }
    points_ = NumIterations(loops);
    if (!operation.copies()) loops = FromStage(loops, operation.to_width);
    computes_in_destination_ =
        !worker.stream && IsDense(loops, operation.to_width);
    writer_.emplace(loops, operation.to_width,
                    shape.Step(state.space.strides[0]), shape, worker);
    Prefetch(0, writer_->lines());
    if (operation.copies() && writer_->unstaged() &&
        state.space.FirstSourceStream() >= kLongStreamBytes)
      return;
    for (int s = 0; s < N; ++s) Prefetch(s + 1, source_lines_[s]);
  }

  void Run(Addresses at, Fetches& fetches) override {
    std::byte* const result = state_.worker.scratch.result.bytes;
    const Operation& operation = state_.operation;
    if (operation.copies())
      return writer_->Write(at[0], at[1], result, state_.seam, fetches);

    Pointers<N> dense = {computes_in_destination_ ? at[0] : result};
    for (int s = 0; s < N; ++s) dense[s + 1] = Staged(s, at);
    state_.ok &= Apply<N>(operation, dense, points_);
    // The result is in the destination's order, and so needs no further stage.
    if (!computes_in_destination_)
      writer_->Write(at[0], result, nullptr, state_.seam, fetches);
  }

 private:
  // Returns where the block of a source lies dense.
  std::byte* Staged(int s, Addresses at) {
    if (!readers_[s]) return at[s + 1];
    std::byte* const stage = state_.worker.scratch.sources[s].bytes;
    // A broadcast source is staged once, unless it is also being written.
    const std::pair<const void*, const std::byte*> wanted = {this, at[s + 1]};
    if (state_.staged[s] != wanted || at[s + 1] == at[0])
      readers_[s]->Run(stage, at[s + 1]);
    state_.staged[s] = wanted;
    return stage;
  }

  WalkState<N>& state_;
  int64_t points_;

  bool computes_in_destination_;
  std::array<BlockLines, N> source_lines_;
  std::array<std::optional<Mover>, N> readers_;  // Unless dense where it lies.
  std::optional<BlockWriter> writer_;
};

// Whether the operation can run on each innermost row where it lies, and the
// rows are long enough, or few enough, for a call each.
template <int N>
bool HasDenseRows(const plan::Nest<N>& nest, const Operation& operation) {
  if (nest.rank == 0) return true;
  const plan::Axis<N>& row = nest.axes[0];
  const bool worth_calls = row.extent * operation.from_width >= kLongRowBytes ||
                           nest.NumElements() <= kFewRows * row.extent;
  return worth_calls && row.to == operation.to_width &&
         std::all_of(row.from, row.from + N,
                     [&](int64_t s) { return s == operation.from_width; });
}

template <int N>
bool ApplyToRows(const plan::Nest<N>& nest, int axis, const Pointers<N>& at,
                 const Operation& operation) {
  if (axis <= 0)
    return Apply<N>(operation, at, axis < 0 ? 1 : nest.axes[0].extent);
  const plan::Axis<N>& loop = nest.axes[axis];
  bool ok = true;
  for (int64_t i = 0; i < loop.extent; ++i) {
    Pointers<N> inner = {at[0] + i * loop.to};
    for (int s = 0; s < N; ++s) inner[s + 1] = at[s + 1] + i * loop.from[s];
    ok &= ApplyToRows(nest, axis - 1, inner, operation);
  }
  return ok;
}

// Runs an op of up to kStackStageBytes an operand as one block, with no walk.
template <int N>
bool ApplyOnce(const plan::Nest<N>& nest, const Operation& operation) {
  alignas(kLineBytes) std::byte stages[N + 1][kStackStageBytes];
  Pointers<N> dense = PointersOf(nest);
  // The copy between the stage of operand `i` and the operand itself.
  const auto copy_for = [&](int i, int64_t width) {
    plan::Nest<1> copy;
    for (int a = 0; a < nest.rank; width *= nest.axes[a++].extent) {
      const plan::Axis<N>& axis = nest.axes[a];
      copy.Push(i == 0 ? Loop{axis.extent, axis.to, {width}}
                       : Loop{axis.extent, width, {axis.from[i - 1]}});
    }
    plan::MergeNeighbours(copy);
    return copy;
  };
  for (int i = 1; i <= N; ++i) {
    plan::Nest<1> in = copy_for(i, operation.from_width);
    if (IsDense(LoopsOf(in), operation.from_width)) continue;
    in.from[0] = dense[i];
    in.to = dense[i] = stages[i];
    MoveOnce(in, operation.from_width);
  }
  plan::Nest<1> out = copy_for(0, operation.to_width);
  const bool staged = !IsDense(LoopsOf(out), operation.to_width);
  if (staged) dense[0] = stages[0];
  const bool ok = Apply<N>(operation, dense, nest.NumElements());
  out.to = nest.to;
  out.from[0] = stages[0];
  if (staged) MoveOnce(out, operation.to_width);
  return ok;
}

// Within the cache, runs of whole lines gain nothing by blocks. Returns false,
// having done nothing, for shorter runs, or if the share is not one of whole
// places.
bool CopyLongRuns(plan::Nest<1> nest, int64_t width, const Batch& batch,
                  Share share) {
  const int64_t run = plan::FoldRun(nest, width);
  if (run < kLineBytes || (!share.whole() && batch.count < kManyPlaces))
    return false;
  const RunsFn copy = FindCopyRuns(run);
  const Range places = share.Of(batch.count);
  std::byte* at[2];
  for (int64_t i = places.begin; i < places.end; ++i) {
    if (batch.locate(i, absl::MakeSpan(at)))
      copy(at[0], at[1], run, LoopsOf(nest));
  }
  return true;
}

}  // namespace

template <int N>
bool RunElementwise(const plan::Nest<N>& nest, const Operation& operation,
                    const Batch& batch, const Worker& worker, Share share) {
  if constexpr (N == 1) {
    if (operation.copies() && !worker.far &&
        CopyLongRuns(nest, operation.to_width, batch, share))
      return true;
  }
  const Space<N> space(nest, operation);
  WalkState<N> state = {space, operation, worker, batch.count == 1};
  BlockGoals goals = {std::max(operation.to_width, operation.from_width),
                      /*halos=*/true};
  // A stage has to stay in L1 while the other operands pass through.
  if (!operation.copies()) goals.near_bytes /= 2;
  Walk(space.extents, space.accesses, goals, batch, worker, share,
       [&](const BlockShape& shape) {
         return std::make_unique<ElementwiseProgram<N>>(state, shape);
       });
  return state.ok;
}

template <int N>
absl::Status RunElementwise(plan::Nest<N>& nest, const Operation& operation,
                            const Scheduler& scheduler) {
  const int64_t bytes = nest.NumElements() * operation.from_width;
  if constexpr (N == 1) {
    if (operation.copies() && bytes <= kOneBlockBytes) {
      MoveOnce(nest, operation.to_width);
      return absl::OkStatus();
    }
  }
  const Pointers<N> first = PointersOf(nest);
  if (!operation.copies() && bytes <= 4 * kOneBlockBytes &&
      HasDenseRows(nest, operation)) {
    return ApplyToRows(nest, nest.rank - 1, first, operation)
               ? absl::OkStatus()
               : ZeroDivisorError();
  }

  if (nest.NumElements() * std::max(operation.from_width, operation.to_width) <=
          kStackStageBytes &&
      !operation.copies()) {
    return ApplyOnce(nest, operation) ? absl::OkStatus() : ZeroDivisorError();
  }

  const auto locate = [&](int64_t, Addresses at) {
    std::copy(first.begin(), first.end(), at.begin());
    return true;
  };
  // In place, the lines are in cache already and streaming would save nothing.
  const bool in_place = std::count(first.begin(), first.end(), nest.to) > 1;
  std::atomic<bool> ok = true;
  RESTRIDE_RETURN_IF_ERROR(scheduler.Run(
      Space<N>(nest, operation).Bytes(), [&](Worker worker, Share share) {
        worker.stream &= !in_place;
        if (!RunElementwise(nest, operation, {1, locate}, worker, share))
          ok = false;
      }));
  return ok ? absl::OkStatus() : ZeroDivisorError();
}

template bool RunElementwise(const plan::Nest<1>&, const Operation&,
                             const Batch&, const Worker&, Share);
template bool RunElementwise(const plan::Nest<2>&, const Operation&,
                             const Batch&, const Worker&, Share);
template absl::Status RunElementwise(plan::Nest<1>&, const Operation&,
                                     const Scheduler&);
template absl::Status RunElementwise(plan::Nest<2>&, const Operation&,
                                     const Scheduler&);

}  // namespace restride::cpu
