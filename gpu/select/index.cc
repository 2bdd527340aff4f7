#include "restride/gpu/select/index.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/index.h"
#include "restride/gpu/args/tiles.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/select/index_job.h"
#include "restride/gpu/select/index_tiles.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/plan/nest.h"
#include "restride/kernels/plan/plan.h"
#include "restride/kernels/view.h"

namespace restride::gpu {
namespace {

constexpr int64_t kKeyBytes = sizeof(uint64_t);

// From this length a misaligned row has enough whole chunks to make up for the
// partial ones at its ends.
constexpr int64_t kLongRowBytes = 64;

// IndexLines reads about this much of the table at a time, if lines are
// shorter.
constexpr int64_t kLineBatchBytes =
    kIndexThreads * kIndexRowItems * kChunkBytes;
// It reads at least this many times as much data as indices, if there are lines
// enough.
constexpr int64_t kDataPerIndexByte = 8;

KernelId IdOf(IndexKernel kernel) {
  return {Family::kIndex, static_cast<int>(kernel)};
}

KernelId IdOf(AccumulateKernel kernel) {
  return {Family::kAccumulate, static_cast<int>(kernel)};
}

// The rows of the slice at every position, with the loops in the order that
// writes the destination most nearly from start to end.
IndexJob WalkRows(const IndexOp& op) {
  plan::Nest<1> slice = op.plan.slice;
  const plan::Nest<1>& positions = op.plan.positions;
  IndexJob job;
  IndexArgs& args = job.args;
  args.from = AddressOf(slice.from[0]);
  args.to = AddressOf(slice.to);
  args.index = AddressOf(positions.from[0]);
  args.row_bytes = plan::FoldRun(slice, op.to->element_bytes());
  args.rule = op.rule;
  args.scatters = op.scatters;
  (op.scatters ? args.rule.to_step : args.rule.from_step) = op.plan.stride;
  args.from_begin = AddressOf(op.from->span_begin());
  args.from_end = AddressOf(op.from->span_end());

  int k = 0;
  const auto push_slice_below = [&](int64_t stride) {
    for (; k < slice.rank && slice.axes[k].to < stride; ++k) {
      const plan::Axis<1>& axis = slice.axes[k];
      job.loops.Push({axis.extent, axis.to, {axis.from[0], 0}});
    }
  };
  // A scatter's positions have no stride in the destination but the index's.
  if (op.scatters) push_slice_below(std::abs(op.plan.stride));
  for (int i = 0; i < positions.rank; ++i) {
    const plan::Axis<1>& axis = positions.axes[i];
    job.loops.Push({axis.extent,
                    op.scatters ? 0 : axis.to,
                    {op.scatters ? axis.to : 0, axis.from[0]}});
  }
  push_slice_below(INT64_MAX);
  if (!op.scatters) {
    // Walking backwards keeps the rows of a flipped output dense.
    for (int i = 0; i < job.loops.rank; ++i) {
      plan::Axis<2>& axis = job.loops.axes[i];
      if (axis.to > 0) continue;
      args.to += axis.to * (axis.extent - 1);
      args.index += axis.from[1] * (axis.extent - 1);
      axis = {axis.extent, -axis.to, {0, -axis.from[1]}};
    }
    plan::SortByDestination(job.loops);
  }
  return job;
}

// Every stride of one side, ored together.
Address FromStrides(const IndexJob& job) {
  Address bits = job.args.rule.from_step;
  for (int i = 0; i < job.loops.rank; ++i) bits |= job.loops.axes[i].from[0];
  return bits;
}

Address ToStrides(const IndexJob& job) {
  Address bits = job.args.rule.to_step;
  for (int i = 0; i < job.loops.rank; ++i) bits |= job.loops.axes[i].to;
  return bits;
}

// The furthest that a row of the destination can start into a chunk.
int LeadBytes(const IndexJob& job) {
  const int alignment = AlignmentOf(ToStrides(job));
  return kChunkBytes - alignment + static_cast<int>(job.args.to % alignment);
}

// Whether the rows of the side that is not indexed follow on one another.
bool IsDense(const IndexJob& job) {
  int64_t bytes = job.args.row_bytes;
  for (int i = 0; i < job.loops.rank; ++i) {
    const plan::Axis<2>& axis = job.loops.axes[i];
    if ((job.args.scatters ? axis.from[0] : axis.to) != bytes) return false;
    bytes *= axis.extent;
  }
  return true;
}

void UsePackedKernel(IndexJob& job, int unit) {
  job.kernel = IdOf(IndexKernel::kPacked1);
  job.kernel.variant += CeilLog2(unit);
  job.block_slots = kIndexThreads * PackedItems(unit);
  job.slot_bytes = unit;
  job.lead_slots = kChunkBytes / unit - 1;
  if (!job.args.scatters) return;
  std::swap(job.args.from, job.args.to);
  std::swap(job.args.rule.from_step, job.args.rule.to_step);
  for (int i = 0; i < job.loops.rank; ++i) {
    std::swap(job.loops.axes[i].from[0], job.loops.axes[i].to);
  }
}

// For rows of one element: the loop along which the indices lie, if that is
// only one and the side that is not indexed is contiguous along it. Else -1.
int FindLine(const IndexJob& job, int unit) {
  int found = -1;
  for (int i = 0; i < job.loops.rank; ++i) {
    const plan::Axis<2>& axis = job.loops.axes[i];
    if (axis.from[1] == 0) continue;
    if (found >= 0 || (job.args.scatters ? axis.from[0] : axis.to) != unit) {
      return -1;
    }
    found = i;
  }
  return job.args.row_bytes == unit && unit < kChunkBytes ? found : -1;
}

// The lines for a block, so that it reads little of the indices by comparison.
int64_t EnoughLines(const IndexRule& rule, int64_t positions, int unit) {
  return CeilDiv(
      kDataPerIndexByte * positions * rule.bytes,
      (std::min(rule.extent, kSectorBytes / unit * positions) + positions) *
          unit);
}

// Makes the other loops a walk of lines.
void UseLines(IndexJob& job, int line, int unit, int64_t per_batch,
              int64_t per_block) {
  IndexLines& lines = job.args.lines;
  lines.index_step = job.loops.axes[line].from[1];
  lines.positions = job.loops.axes[line].extent;
  lines.per_batch = per_batch;
  lines.per_block = per_block;
  job.loops.Erase(line);
  job.kernel = {Family::kIndexLines, IndexVariant(job.args.scatters, unit)};
  job.reason = "many lines of the table take the same indices";
  job.block_slots = static_cast<int>(per_block);
}

// Takes the kernel that stages whole lines, if there are many, they fit, and
// the indices leave few of their sectors out.
bool TryGatheringLines(IndexJob& job, int unit, const Limits& limits) {
  const IndexRule& rule = job.args.rule;
  const int line = FindLine(job, unit);
  if (line < 0 || rule.from_step != static_cast<Address>(unit)) return false;
  const int64_t positions = job.loops.axes[line].extent;
  const int64_t count = job.loops.NumElements() / positions;
  const int64_t most_bytes =
      std::min<int64_t>(limits.max_shared_bytes, kMaxImageBytes);
  const int64_t table_bytes = rule.extent * unit;
  if (job.loops.rank < 2 || count < limits.multiprocessors ||
      positions * unit < kLongRowBytes || positions > most_bytes ||
      table_bytes == 0 || positions * kSectorBytes / 2 < table_bytes) {
    return false;
  }

  const int units = kChunkBytes / unit;
  // A warp may pick at one offset from several lines, so they start in
  // different banks. So do the offsets of each unit.
  const int64_t line_bytes =
      (CeilDiv(table_bytes, kChunkBytes) | 1) * kChunkBytes;
  const int64_t pitch = RoundUp(CeilDiv(positions, units) * 2, kBankLineBytes) +
                        kBankLineBytes / units;
  const int64_t room = most_bytes - units * pitch;
  if (line_bytes > room) return false;
  const int64_t fair_share =
      std::max<int64_t>(count / limits.multiprocessors / 2, 1);
  const int64_t per_batch = std::clamp<int64_t>(
      std::min((kLineBatchBytes + line_bytes / 2) / line_bytes,
               room / line_bytes),
      1, fair_share);
  const int64_t per_block = std::min(
      RoundUp(EnoughLines(rule, positions, unit), per_batch), fair_share);

  UseLines(job, line, unit, per_batch, per_block);
  IndexLines& lines = job.args.lines;
  lines.columns =
      Divisor::By(CeilDiv(LeadBytes(job) + positions * unit, kChunkBytes));
  lines.table_bytes = table_bytes;
  lines.table_columns = Divisor::By(line_bytes / kChunkBytes);
  lines.offsets = per_batch * line_bytes;
  lines.offsets_pitch = pitch;
  job.shared_bytes = static_cast<int>(lines.offsets + units * pitch);
  return true;
}

// Takes the kernel that keeps its indices from line to line, if each
// multiprocessor gets several, and offsets within a line have 32 bits.
bool TryScatteringLines(IndexJob& job, int unit, const Limits& limits) {
  const IndexRule& rule = job.args.rule;
  const int line = FindLine(job, unit);
  if (line < 0 || !job.args.scatters || rule.extent == 0) return false;
  const int64_t positions = job.loops.axes[line].extent;
  const int64_t fair_share =
      CeilDiv(job.loops.NumElements() / positions, limits.multiprocessors);
  const int64_t reach =
      std::abs(static_cast<int64_t>(rule.to_step)) * (rule.extent - 1);
  if (fair_share < kIndexRowItems || positions * unit < kSectorBytes ||
      std::max(reach, positions * unit) >
          limits.max_narrow_index - kChunkBytes) {
    return false;
  }
  const int64_t slots = CeilDiv(positions * unit, kChunkBytes);
  const int64_t per_batch = std::clamp<int64_t>(kIndexThreads / slots, 1,
                                                fair_share / kIndexRowItems);
  // Each thread reads its own indices, however many lines the block has.
  const int64_t turn = per_batch * kIndexRowItems;
  const int64_t per_block =
      RoundUp(per_batch * EnoughLines(rule, positions, unit), turn);
  UseLines(job, line, unit, per_batch, std::min(per_block, fair_share));
  job.args.lines.columns = Divisor::By(slots);
  return true;
}

// The rule for keys, which have been resolved and their errors reported.
IndexRule RuleForKeys(const IndexOp& op) {
  IndexRule rule = op.rule;
  rule.bad_index = BadIndex::kSkip;
  rule.bytes = kKeyBytes;
  rule.aligned = true;
  return rule;
}

void SetSortedKeys(IndexArgs& args, const PairSort& sort) {
  args.keys_begin = AddressOf(sort.sorted_keys);
  args.keys_end = AddressOf(sort.sorted_keys + sort.count);
  args.key_to_value = AddressOf(sort.sorted_values) - args.keys_begin;
}

}  // namespace

IndexJob SelectMove(const IndexOp& op, const ElementBits& fill) {
  IndexJob job = WalkRows(op);
  IndexArgs& args = job.args;
  const auto fill_chunk = [&](Address element) {
    if (op.rule.bad_index != BadIndex::kFill) return;
    unsigned char bytes[kChunkBytes];
    for (Address i = 0; i < kChunkBytes; ++i) {
      bytes[i] = fill.bytes[(i - element) % op.to->element_bytes()];
    }
    std::memcpy(args.fill, bytes, kChunkBytes);
  };

  const int unit = AlignmentOf(args.from | args.to | args.row_bytes |
                               FromStrides(job) | ToStrides(job));
  job.block_slots = kIndexThreads * kIndexRowItems;
  fill_chunk(args.to);
  if (TryGatheringLines(job, unit, *op.limits)) return job;
  if (TryTiles(job, unit, *op.limits, *op.tuning, *op.plans)) {
    fill_chunk(args.from);  // It fills the table's image.
    return job;
  }
  if (TryScatteringLines(job, unit, *op.limits)) return job;
  if (unit == kChunkBytes) {
    job.kernel = IdOf(IndexKernel::kAligned);
    job.reason = "the rows are whole aligned chunks";
  } else if (args.row_bytes < kLongRowBytes && IsDense(job)) {
    UsePackedKernel(job, unit);
    job.reason = "short rows lie packed on one side";
  } else if (args.row_bytes == unit) {
    job.kernel = IdOf(IndexKernel::kElements);
    job.reason = "single elements have gaps on both sides";
  } else {
    job.kernel = IdOf(IndexKernel::kShifted);
    job.reason = "the rows are misaligned";
    job.lead_bytes = LeadBytes(job);
  }
  return job;
}

IndexJob SelectAdd(const IndexOp& op) {
  IndexJob job = WalkRows(op);
  job.kernel = IdOf(AccumulateKernel::kAdd);
  job.reason = "it adds";
  job.lead_bytes = LeadBytes(job);
  job.args.to_begin = AddressOf(op.to->span_begin());
  job.args.to_end = AddressOf(op.to->span_end());
  job.args.dtype = op.to->dtype();
  job.args.element_bytes = op.to->element_bytes();
  return job;
}

IndexJob SelectKeys(const IndexOp& op, const PairSort& sort, bool adds) {
  IndexJob job;
  job.kernel = IdOf(AccumulateKernel::kKeys);
  job.reason = "indices that may repeat must be sorted";
  IndexArgs& args = job.args;
  args.rule = op.rule;
  args.row_bytes = kKeyBytes;
  args.index = AddressOf(op.plan.positions.from[0]);
  args.to = AddressOf(sort.keys);
  args.key_to_value = AddressOf(sort.values) - args.to;
  // A pair's value is the offset of its slice among the terms, or else the
  // address of its key, which the winners will overwrite.
  args.from = adds ? 0 : args.to;
  int64_t stride = kKeyBytes;
  for (int i = 0; i < op.plan.positions.rank; ++i) {
    const plan::Axis<1>& axis = op.plan.positions.axes[i];
    job.loops.Push(
        {axis.extent, stride, {adds ? axis.to : stride, axis.from[0]}});
    stride *= axis.extent;
  }
  return job;
}

IndexJob SelectSortedAdd(const IndexOp& op, const PairSort& sort) {
  IndexOp sorted = op;
  sorted.rule = RuleForKeys(op);
  sorted.plan.positions.rank = 0;
  sorted.plan.positions.Push({sort.count, 0, {kKeyBytes}});
  sorted.plan.positions.from[0] =
      reinterpret_cast<std::byte*>(sort.sorted_keys);
  IndexJob job = SelectAdd(sorted);
  SetSortedKeys(job.args, sort);
  return job;
}

IndexJob SelectWinners(const IndexOp& op, const PairSort& sort) {
  IndexJob job;
  job.kernel = IdOf(AccumulateKernel::kWinners);
  job.reason = "the last use of an index wins";
  job.args.rule = RuleForKeys(op);
  job.args.row_bytes = kKeyBytes;
  job.args.index = AddressOf(sort.sorted_keys);
  job.loops.Push({sort.count, 0, {0, kKeyBytes}});
  SetSortedKeys(job.args, sort);
  return job;
}

IndexJob SelectMoveOfWinners(const IndexOp& op, const PairSort& sort) {
  IndexOp winners = op;
  winners.rule = RuleForKeys(op);
  plan::Nest<1>& positions = winners.plan.positions;
  positions.from[0] = reinterpret_cast<const std::byte*>(sort.keys);
  int64_t stride = kKeyBytes;
  for (int i = 0; i < positions.rank; ++i) {
    positions.axes[i].from[0] = stride;
    stride *= positions.axes[i].extent;
  }
  return SelectMove(winners, {});
}

}  // namespace restride::gpu
