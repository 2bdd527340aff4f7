#include "restride/cpu/many.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "restride/cpu/casting_join.h"
#include "restride/cpu/convert.h"
#include "restride/cpu/elementwise.h"
#include "restride/cpu/footprint.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/mover.h"
#include "restride/cpu/mover_cache.h"
#include "restride/cpu/panel.h"
#include "restride/cpu/panel_programs.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/tiling.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/plan/join.h"
#include "restride/kernels/plan/nest.h"
#include "restride/kernels/plan/plan.h"
#include "restride/kernels/view.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {
namespace {

// The rows that divide evenly enough among tasks, and the pieces that each may
// copy the plan of.
constexpr int64_t kRowsPerTask = 4;
constexpr size_t kMaxCopiedPieces = 2048;

// The pieces by which the traffic of all is judged.
constexpr size_t kSampledPieces = 4;

// Neighbouring operands that are planned together.
struct Job {
  size_t first;
  size_t count;
  int64_t end;  // The bytes of this job and of all before it.
  bool panel = false;
};
using Jobs = absl::InlinedVector<Job, 8>;

int64_t TotalBytes(const Jobs& jobs) {
  return jobs.empty() ? 0 : jobs.back().end;
}

// Calls `run` for each job's part in a share of their bytes.
void RunJobs(const Jobs& jobs, Share share,
             absl::FunctionRef<void(const Job&, Share)> run) {
  const Range bytes = share.Of(TotalBytes(jobs));
  const auto* job =
      std::partition_point(jobs.begin(), jobs.end(),
                           [&](const Job& j) { return j.end <= bytes.begin; });
  int64_t start = job == jobs.begin() ? 0 : job[-1].end;
  for (; job != jobs.end() && start < bytes.end; start = (job++)->end) {
    run(*job, {std::max(start, bytes.begin) - start,
               std::min(job->end, bytes.end) - start, job->end - start});
  }
}

// Pieces that are views of one array, such as its even and its odd columns,
// take turns at slabs of about this size, so that it is read only once.
constexpr int64_t kSlabBytes = 128 << 10;

// Whether two large sources of this layout interleave.
bool Interleave(const plan::Nest<1>& nest, const std::byte* a,
                const std::byte* b) {
  int64_t span = 0;
  for (const Loop& loop : LoopsOf(nest))
    span += std::abs(loop.from[0]) * (loop.extent - 1);
  return span > kSlabBytes &&
         std::abs(reinterpret_cast<intptr_t>(a) -
                  reinterpret_cast<intptr_t>(b)) < kSlabBytes / 4;
}

// Removes and returns outer loops, so as to leave about `elements`.
Loops TakeSlabs(plan::Nest<1>& nest, int64_t elements) {
  int axis = 0;
  for (; axis < nest.rank && nest.axes[axis].extent <= elements; ++axis)
    elements /= nest.axes[axis].extent;
  if (axis == nest.rank) return {};
  Loops slabs(nest.axes + axis, nest.axes + nest.rank);
  Loop& cut = nest.axes[axis];
  const int64_t length = LargestDivisor(cut.extent, elements);
  // Slabs of a few elements would cost more than they save.
  if (axis == 0 && length < 256) return {};
  slabs[0] = {cut.extent / length, cut.to * length, {cut.from[0] * length}};
  cut.extent = length;
  nest.rank = axis + (length > 1 ? 1 : 0);
  return slabs;
}

// Runs copies that differ only in their addresses. `nest` is the plan of the
// first, and `data_of` gives the addresses from which the plan of each starts.
template <typename DataOf>
void RunAlike(plan::Nest<1> nest, const Operation& operation, size_t count,
              DataOf data_of, const Worker& worker, Share share) {
  const bool one_block =
      operation.copies() &&
      nest.NumElements() * operation.to_width <= kOneBlockBytes;
  if (one_block && count == 1) {
    if (share.Of(1).size() == 1) MoveOnce(nest, operation.to_width);
    return;
  }
  const auto [first_to, first_from] = data_of(0);
  const ptrdiff_t to_shift = nest.to - first_to;
  const ptrdiff_t from_shift = nest.from[0] - first_from;
  const auto locate = [&](int64_t i, Addresses at) {
    const auto [to, from] = data_of(i);
    at[0] = to + to_shift;
    at[1] = const_cast<std::byte*>(from) + from_shift;
    return true;
  };
  const auto places = static_cast<int64_t>(count);
  if (worker.far && count > 1 &&
      Interleave(nest, first_from, data_of(count - 1).second)) {
    const Loops slabs =
        TakeSlabs(nest, kSlabBytes / operation.from_width / places);
    RunElementwise(nest, operation,
                   {places * NumIterations(slabs),
                    [&](int64_t i, Addresses at) {
                      const Offsets slab = LoopCursor(slabs, i / places).at();
                      locate(i % places, at);
                      at[0] += slab.to;
                      at[1] += slab.from;
                      return true;
                    }},
                   worker, share);
    return;
  }
  if (!one_block || worker.far) {
    RunElementwise(nest, operation, {places, locate}, worker, share);
    return;
  }
  const Range range = share.Of(places);
  const SharedMover mover = FindMover(LoopsOf(nest), operation.to_width,
                                      Gaps::kForeign, range.size());
  for (int64_t i = range.begin; i < range.end; ++i) {
    std::byte* at[2];
    locate(i, absl::MakeSpan(at));
    mover->Run(at[0], at[1]);
  }
}

bool Alike(const ConstView& a, const ConstView& b) {
  return a.dtype() == b.dtype() && a.shape().dims() == b.shape().dims() &&
         a.strides() == b.strides();
}

// The bytes for each position along the joined loop.
int64_t PositionBytes(const plan::JoinPlan& plan) {
  int64_t bytes = SizeOf(plan.dtype);
  for (size_t i = 0; i < plan.loops.size(); ++i) {
    if (static_cast<int>(i) != plan.axis) bytes *= plan.loops[i].extent;
  }
  return bytes;
}

// About the bytes of the lines that it touches, going by a few of the pieces.
int64_t TrafficOf(const plan::JoinPlan& plan) {
  Loops loops;
  for (const auto& loop : plan.loops)
    loops.push_back({loop.extent, 0, {loop.stride}});
  const double whole = BytesRead(loops, SizeOf(plan.dtype));
  const size_t step = 1 + (plan.pieces.size() - 1) / kSampledPieces;
  double bytes = 0;
  double positions = 0;
  bool rearranges = PanelLength(plan, 0, /*far=*/false) > 0;
  for (size_t p = 0; p < plan.pieces.size(); p += step) {
    for (size_t i = 0; i < loops.size(); ++i)
      loops[i].from[0] = plan.Strides(p)[i];
    loops[plan.axis].extent = plan.pieces[p].extent;
    bytes += BytesRead(loops, SizeOf(plan.pieces[p].dtype));
    positions += static_cast<double>(plan.pieces[p].extent);
    rearranges |= Transposes(LoopsOf(plan.PieceNest(p)));
  }
  return AsTraffic(
      whole +
          bytes / positions * static_cast<double>(plan.loops[plan.axis].extent),
      rearranges);
}

// The same for copies. The largest job stands for all.
int64_t TrafficOf(const Jobs& jobs, absl::Span<const ConstView> from,
                  absl::Span<const View> to) {
  const int64_t total = TotalBytes(jobs);
  if (total < kResidentBytes) return 2 * total;
  size_t sample = 0;
  int64_t most = 0;
  int64_t start = 0;
  for (const Job& job : jobs) {
    const int64_t bytes = job.end - std::exchange(start, job.end);
    if (bytes <= most) continue;
    most = bytes;
    sample = job.first;
  }
  const int64_t width = SizeOf(to[sample].dtype());
  const auto traffic =
      static_cast<double>(Traffic(plan::PlanCopy(from[sample], to[sample]),
                                  width, SizeOf(from[sample].dtype())));
  return AsTraffic(traffic * static_cast<double>(total) /
                       static_cast<double>(to[sample].num_elements() * width),
                   /*rearranges=*/false);
}

Jobs JobsOf(const plan::JoinPlan& plan, bool far) {
  const int64_t position_bytes = PositionBytes(plan);
  const size_t pieces = plan.pieces.size();
  Jobs jobs;
  for (size_t first = 0; first < pieces; first += jobs.back().count) {
    size_t count = PanelLength(plan, first, far);
    const bool panel = count > 0;
    if (!panel) {
      do ++count;
      while (first + count < pieces && plan.Alike(first, first + count));
    }
    const plan::JoinPlan::Piece& last = plan.pieces[first + count - 1];
    jobs.push_back(
        {first, count, (last.start + last.extent) * position_bytes, panel});
  }
  return jobs;
}

void RunJoinJobs(const plan::JoinPlan& plan, const Jobs& jobs,
                 Overflow overflow, const Worker& worker, Share of_all) {
  RunJobs(jobs, of_all, [&](const Job& job, Share share) {
    if (job.panel) return RunPanel(plan, job.first, job.count, worker, share);
    const auto data_of = [&](int64_t i) {
      const plan::JoinPlan::Piece& piece = plan.pieces[job.first + i];
      std::byte* const whole =
          plan.whole + piece.start * plan.loops[plan.axis].stride;
      return plan.splits ? std::pair(piece.data, whole)
                         : std::pair(whole, piece.data);
    };
    // Only a join converts.
    RunAlike(
        plan.PieceNest(job.first),
        Operation::Convert(plan.pieces[job.first].dtype, plan.dtype, overflow),
        job.count, data_of, worker, share);
  });
}

// The part of a plan in a range of its outermost loop, which is not the joined
// one.
plan::JoinPlan RowsOf(plan::JoinPlan plan, Range rows) {
  const size_t outermost = plan.loops.size() - 1;
  plan.loops[outermost].extent = rows.size();
  plan.whole += rows.begin * plan.loops[outermost].stride;
  for (size_t p = 0; p < plan.pieces.size(); ++p)
    plan.pieces[p].data += rows.begin * plan.Strides(p)[outermost];
  return plan;
}

// The split that walks loop `i` from its other end.
void Reverse(plan::JoinPlan& plan, size_t i) {
  const size_t rank = plan.loops.size();
  const bool joined = static_cast<int>(i) == plan.axis;
  plan::JoinPlan::Loop& loop = plan.loops[i];
  plan.whole += loop.stride * (loop.extent - 1);
  loop.stride = -loop.stride;
  for (size_t p = 0; p < plan.pieces.size(); ++p) {
    plan::JoinPlan::Piece& piece = plan.pieces[p];
    if (joined) piece.start = loop.extent - piece.start - piece.extent;
    const int64_t extent = joined ? piece.extent : loop.extent;
    if (extent == 1) continue;
    int64_t& stride = plan.strides[p * rank + i];
    piece.data += stride * (extent - 1);
    stride = -stride;
  }
  if (!joined) return;
  std::reverse(plan.pieces.begin(), plan.pieces.end());
  int64_t* const strides = plan.strides.data();
  for (size_t a = 0, b = plan.pieces.size() - 1; a < b; ++a, --b)
    std::swap_ranges(&strides[a * rank], &strides[(a + 1) * rank],
                     &strides[b * rank]);
}

// A plan walks its whole upwards, so the pieces of a reversed one descend, and
// make no panel. Returns the split that walks its widest piece upwards instead,
// if that differs.
std::optional<plan::JoinPlan> WithAscendingPieces(const plan::JoinPlan& plan) {
  if (!plan.splits || plan.pieces.size() > kMaxCopiedPieces)
    return std::nullopt;
  const auto* const widest = std::max_element(
      plan.pieces.begin(), plan.pieces.end(),
      [](const auto& a, const auto& b) { return a.extent < b.extent; });
  std::optional<plan::JoinPlan> turned;
  for (size_t i = 0; i < plan.loops.size(); ++i) {
    if (plan.Strides(widest - plan.pieces.begin())[i] >= 0) continue;
    if (!turned) turned = plan;
    Reverse(*turned, i);
  }
  return turned;
}

}  // namespace

absl::Status RunJoin(const plan::JoinPlan& plan, Overflow overflow,
                     const Scheduler& scheduler) {
  const int64_t bytes = PositionBytes(plan) * plan.loops[plan.axis].extent;
  if (bytes <= kOneBlockBytes &&
      std::all_of(plan.pieces.begin(), plan.pieces.end(),
                  [&](const auto& piece) {
                    return KeepsBits(piece.dtype, plan.dtype);
                  })) {
    for (size_t p = 0; p < plan.pieces.size(); ++p) {
      plan::Nest<1> nest = plan.PieceNest(p);
      MoveOnce(nest, SizeOf(plan.dtype));
    }
    return absl::OkStatus();
  }

  const Load load = {bytes < kResidentBytes ? 2 * bytes : TrafficOf(plan),
                     plan.splits ? plan.pieces[0].data : plan.whole};
  if (const std::optional<plan::JoinPlan> turned = WithAscendingPieces(plan)) {
    return scheduler.Run(load, [&](Worker worker, Share share) {
      RunJoin(*turned, worker, share);
    });
  }

  if (SuitsCastingJoin(plan)) {
    return scheduler.Run(load, [&](Worker worker, Share share) {
      RunCastingJoin(plan, overflow, worker, share);
    });
  }

  const Jobs jobs = JobsOf(plan, scheduler.IsFar(load));
  const int64_t rows = plan.axis + 1 < static_cast<int>(plan.loops.size())
                           ? plan.loops.back().extent
                           : 1;
  return scheduler.Run(load, [&](Worker worker, Share share) {
    // Threads that write neighbouring pieces in cache pass a line to and fro in
    // every row, so they share by rows instead.
    if (plan.splits || worker.far || share.whole() ||
        rows < kRowsPerTask * share.total ||
        plan.pieces.size() > kMaxCopiedPieces) {
      return RunJoinJobs(plan, jobs, overflow, worker, share);
    }
    const plan::JoinPlan part = RowsOf(plan, share.Of(rows));
    RunJoinJobs(part, JobsOf(part, worker.far), overflow, worker, {});
  });
}

void RunJoin(const plan::JoinPlan& plan, const Worker& worker, Share share) {
  RunJoinJobs(plan, JobsOf(plan, worker.far), Overflow::kIeee, worker, share);
}

absl::Status RunCopies(absl::Span<const ConstView> from,
                       absl::Span<const View> to, Overflow overflow,
                       const Scheduler& scheduler) {
  Jobs jobs;
  for (size_t i = 0; i < to.size(); ++i) {
    if (MovesNothing(from[i], to[i])) continue;
    const bool extends = !jobs.empty() &&
                         jobs.back().first + jobs.back().count == i &&
                         Alike(from[i - 1], from[i]) && Alike(to[i - 1], to[i]);
    if (!extends) jobs.push_back({i, 0, TotalBytes(jobs)});
    ++jobs.back().count;
    jobs.back().end += to[i].num_elements() * SizeOf(to[i].dtype());
  }
  if (jobs.empty()) return absl::OkStatus();
  return scheduler.Run(
      {TrafficOf(jobs, from, to), to[0].data()},
      [&](Worker worker, Share of_all) {
        RunJobs(jobs, of_all, [&](const Job& job, Share share) {
          const auto data_of = [&](int64_t i) {
            return std::pair(to[job.first + i].data(),
                             from[job.first + i].data());
          };
          RunAlike(plan::PlanCopy(from[job.first], to[job.first]),
                   Operation::Convert(from[job.first].dtype(),
                                      to[job.first].dtype(), overflow),
                   job.count, data_of, worker, share);
        });
      });
}

}  // namespace restride::cpu
