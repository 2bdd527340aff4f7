#include "restride/cpu/tiling.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "absl/container/inlined_vector.h"
#include "absl/numeric/bits.h"
#include "absl/types/span.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/machine.h"
#include "restride/cpu/scheduler.h"

namespace restride::cpu {
namespace {

// What depends on the machine. Sizes are in bytes.
struct Pace {
  // The run of whole lines at which writes reach their full speed.
  int64_t whole_run;
  // What a block reads in one run. It may be short, since the next blocks
  // continue it.
  int64_t short_read;
  int64_t largest_block;
  // How far the prefetches run ahead: long enough for memory to answer.
  int64_t lookahead;
  int64_t least_blocks_ahead;
  int64_t free_fetches;
};
// Its blocks leave room in L1 for the sources.
constexpr Pace kUsualPace = {256, 128, 20 << 10, 16 << 10, 2, 40};
// Slow reads gain more by long runs than by that room.
constexpr Pace kPaceOfSlowReads = {512, 256, 40 << 10, 8 << 10, 1, 16};

// The run at which writes reach their full speed, with a partial line at each
// end.
constexpr int64_t kRaggedRunBytes = 512;
// The same for reads.
constexpr int64_t kReadRunBytes = 2048;

// Over this much, the cost of two partial lines is spread thin.
constexpr int64_t kBlockWithPartialLines = 16 << 10;

// A set of L2 has few ways, and so few misses under way. Rows this far apart
// share sets, and each is read in a run that spreads over several.
constexpr int64_t kConflictingStride = 16 << 10;
constexpr int64_t kConflictingRunBytes = 256;

// Cuts on the boundaries of lines make more shapes of block, each of which has
// to be planned.
constexpr int64_t kBytesWorthAligning = 1 << 20;

// With fewer blocks along a loop, those at its ends are the rule.
constexpr int64_t kManyBlocks = 4;

constexpr int64_t kMaxLookahead = 8;
// Two larger blocks leave L1 no room for the stages.
constexpr int64_t kMaxBlockFetchedToL1 = 12 << 10;

// The bytes that an operand has in one piece in a block, and the loop along
// which the next block would continue them, if any.
struct Run {
  int64_t bytes;
  int cut_loop;
};

// Chooses the length of a block along each loop.
class Sizer {
 public:
  Sizer(const PerLoop& extents, absl::Span<const Access> operands)
      : extents_(extents),
        operands_(operands),
        lengths_(extents.size(), 1),
        periods_(extents.size(), 1) {
    for (const Access& access : operands) {
      for (size_t i = 0; i < extents.size(); ++i) {
        const int64_t stride = std::abs(access.strides[i]);
        if (stride <= std::max(access.unit, kLineBytes))
          periods_[i] |=
              kLineBytes >>
              absl::countr_zero(static_cast<uint64_t>(stride | kLineBytes));
      }
    }
  }

  int64_t Points() const {
    int64_t points = 1;
    for (const int64_t length : lengths_) points *= length;
    return points;
  }

  // Follows the operand's loops by rising stride while they leave no line out,
  // and lengthens the block until the run has `goal` bytes.
  Run GrowRun(const Access& access, int64_t goal) {
    uint64_t taken = 0;
    for (int64_t run = access.unit;;) {
      int next = -1;
      int64_t stride = run + kLineBytes;
      for (int i = 0; i < static_cast<int>(lengths_.size()); ++i) {
        const int64_t candidate = std::abs(access.strides[i]);
        if ((taken >> i & 1) == 0 && candidate != 0 && candidate < stride) {
          next = i;
          stride = candidate;
        }
      }
      if (next < 0) return {run, -1};
      taken |= uint64_t{1} << next;
      if (run < goal) Lengthen(next, 1 + CeilDiv(goal - run, stride));
      run += stride * (lengths_[next] - 1);
      if (lengths_[next] < extents_[next]) return {run, next};
    }
  }

  // Grows the block, innermost loops first.
  void GrowTo(int64_t points) {
    for (size_t i = 0; i < lengths_.size(); ++i) {
      const int64_t factor = (points + Points() / 2) / Points();
      if (factor < 2) return;
      Lengthen(i, lengths_[i] * factor);
    }
  }

  Cut CutOf(size_t loop, bool align) const {
    const int64_t extent = extents_[loop];
    const int64_t length = lengths_[loop];
    if (length == extent) return {1, extent, extent, extent};
    // A block shorter than the granule would be too narrow for the kernels.
    const int64_t granule = Granule(loop, length);
    int64_t first = length;
    if (const int64_t skew = align ? Skew(loop, granule) : 0; skew > 0) {
      first += length > granule ? skew - granule : skew;
    }
    if (extent - first < granule) return {1, extent, extent, extent};
    const int64_t rest = extent - first;
    int64_t middles = rest / length;
    if (rest % length < granule) --middles;
    return {middles + 2, first, length, rest - middles * length};
  }

 private:
  // Makes blocks of about `wanted` iterations, and nearly equal.
  void Lengthen(size_t loop, int64_t wanted) {
    if (wanted <= lengths_[loop]) return;
    const int64_t extent = extents_[loop];
    const int64_t blocks = (extent + wanted / 2) / wanted;
    if (blocks <= 1) {
      lengths_[loop] = extent;
      return;
    }
    const int64_t granule = Granule(loop, wanted);
    const int64_t granules = (CeilDiv(extent, blocks) + granule / 2) / granule;
    lengths_[loop] = std::max<int64_t>(1, granules) * granule;
  }

  // The iterations, if at most `limit`, that make whole lines in the operands
  // that are dense along the loop.
  int64_t Granule(size_t loop, int64_t limit) const {
    int64_t granule = kLineBytes;
    while (granule > 1 && (granule > limit || (periods_[loop] & granule) == 0))
      granule /= 2;
    return granule;
  }

  // The iterations after which the first such operand reaches a line's start.
  // Destinations come first.
  int64_t Skew(size_t loop, int64_t granule) const {
    for (const bool written : {true, false}) {
      for (const Access& access : operands_) {
        const int64_t stride = access.strides[loop];
        if (access.written != written || stride <= 0 ||
            stride > std::max(access.unit, kLineBytes))
          continue;
        const auto address = reinterpret_cast<uintptr_t>(access.address);
        for (int64_t skew = 0; skew < granule; ++skew) {
          if ((address + skew * stride) % kLineBytes == 0) return skew;
        }
      }
    }
    return 0;
  }

  const PerLoop& extents_;
  absl::Span<const Access> operands_;
  PerLoop lengths_;
  // A bit for each number of iterations that makes whole lines in some operand.
  PerLoop periods_;
};

int64_t ReadRunGoal(const Access& source, const PerLoop& extents,
                    int64_t least) {
  const bool conflicts = !source.strides.empty() && source.strides[0] != 0 &&
                         source.strides[0] % kConflictingStride == 0;
  int64_t goal = std::max(least, conflicts ? kConflictingRunBytes : 0);
  // An element that is repeated along the destination's run goes further, as
  // does a row that is repeated anywhere.
  const bool has_rows = !extents.empty() && source.strides[0] == source.unit;
  for (size_t i = 0; i < extents.size() && (has_rows || source.strides[i] == 0);
       ++i) {
    if (source.strides[i] == 0) goal /= extents[i];
  }
  return goal;
}

// Whether an operand has so many adjacent bytes along the innermost loop.
bool HasRow(const Access& access, const PerLoop& extents, int64_t bytes) {
  return !extents.empty() && access.strides[0] == access.unit &&
         extents[0] * access.unit >= bytes;
}

// Whether most runs of a destination that is cut along `loop` are whole lines.
bool CutsWholeLines(const Access& to, int loop, const Cut& cut) {
  const auto whole = [](uintptr_t bytes) { return bytes % kLineBytes == 0; };
  const auto address = reinterpret_cast<uintptr_t>(to.address);
  const int64_t stride = to.strides[loop];
  return (cut.count >= kManyBlocks || whole(address)) &&
         whole(address + cut.first * stride) && whole(cut.middle * stride) &&
         std::all_of(to.strides.begin(), to.strides.end(),
                     [&](int64_t s) { return s <= stride || whole(s); });
}

// The iterations of a halo along `loop`, or 0 if there can be none or it would
// not pay.
int64_t HaloFor(const Access& to, const PerLoop& extents, int loop,
                const Cut& cut) {
  int64_t dense = to.unit;
  for (int i = 0; i <= loop; dense *= extents[i++]) {
    if (to.strides[i] != dense) return 0;
  }
  const int64_t halo = CeilDiv(kLineBytes, to.strides[loop]);
  return cut.count >= kManyBlocks && 2 * halo <= cut.middle && halo <= cut.last
             ? halo
             : 0;
}

// The source with the shortest run, if that is short.
const Access* LeadingSource(Sizer& shape, const PerLoop& extents,
                            absl::Span<const Access> operands) {
  const Access* lead = nullptr;
  int64_t lead_run = kReadRunBytes;
  for (const Access& access : operands) {
    if (access.written ||
        access.Bytes(extents) <
            kResidentBytes / static_cast<int64_t>(operands.size()))
      continue;
    const Run read = shape.GrowRun(access, 0);
    if (read.cut_loop < 0 || read.bytes >= lead_run) continue;
    lead = &access;
    lead_run = read.bytes;
  }
  return lead;
}

// Moves to the front a loop that repeats a source, if that source would
// otherwise be fetched or put in order again each time.
void RepeatFirst(const PerLoop& extents, absl::Span<const Access> operands,
                 absl::Span<int> order) {
  for (const Access& source : operands) {
    if (source.written || order.empty() || source.strides[order[0]] == 0)
      continue;
    int64_t between = source.Bytes(extents);
    int* loop = std::find_if(order.begin(), order.end(),
                             [&](int i) { return source.strides[i] == 0; });
    if (loop == order.end()) continue;
    for (const int* outer = loop; outer != order.end(); ++outer) {
      if (source.strides[*outer] != 0) between /= extents[*outer];
    }
    const bool in_order = source.strides[0] == source.unit;
    if (in_order && between < 2 * kResidentBytes) continue;
    std::rotate(order.begin(), loop, loop + 1);
    return;
  }
}

// In cache the walk follows the destination, so that threads share none of its
// lines.
absl::InlinedVector<int, 8> OrderOfWalk(Sizer& shape, const PerLoop& extents,
                                        absl::Span<const Access> operands,
                                        const Access& to,
                                        absl::Span<const Cut> cuts, bool far) {
  absl::InlinedVector<int, 8> order;
  for (size_t i = 0; i < cuts.size(); ++i) {
    if (cuts[i].count > 1) order.push_back(static_cast<int>(i));
  }
  const Access* const lead =
      far ? LeadingSource(shape, extents, operands) : nullptr;
  const absl::Span<const int64_t> followed =
      (lead != nullptr ? *lead : to).strides;
  std::sort(order.begin(), order.end(), [&](int a, int b) {
    return Nearness(followed[a]) < Nearness(followed[b]);
  });
  RepeatFirst(extents,
              lead != nullptr ? absl::MakeConstSpan(lead, 1) : operands,
              absl::MakeSpan(order));
  return order;
}

// Leaves out the operands that are copies of an earlier one, but for their
// address. A panel may have hundreds.
absl::InlinedVector<Access, 4> OneOfEachKind(absl::Span<const Access> all) {
  absl::InlinedVector<Access, 4> kinds;
  for (const Access& access : all) {
    const auto copied = [&](const Access& a) {
      return a.strides.data() == access.strides.data() &&
             a.unit == access.unit && a.written == access.written;
    };
    if (std::none_of(kinds.begin(), kinds.end(), copied))
      kinds.push_back(access);
  }
  return kinds;
}

}  // namespace

int64_t Access::BytesPerPoint() const {
  int64_t nearest = 0;
  for (const int64_t stride : strides) {
    if (stride != 0 && (nearest == 0 || std::abs(stride) < nearest))
      nearest = std::abs(stride);
  }
  return std::max(unit, std::min(nearest, kLineBytes));
}

int64_t Access::Bytes(const PerLoop& extents) const {
  int64_t bytes = BytesPerPoint();
  for (size_t i = 0; i < extents.size(); ++i) {
    if (strides[i] != 0) bytes *= extents[i];
  }
  return bytes;
}

Tiling::Tiling(const PerLoop& extents, absl::Span<const Access> operands,
               const BlockGoals& goals, const Worker& worker)
    : cuts(extents.size()) {
  const absl::InlinedVector<Access, 4> kinds = OneOfEachKind(operands);
  int64_t traffic = goals.point_bytes;
  for (const Access& access : kinds)
    traffic = std::max(traffic, access.BytesPerPoint());
  const bool align =
      worker.far || kinds[0].Bytes(extents) >= kBytesWorthAligning;
  const Access& to = *std::find_if(kinds.begin(), kinds.end(),
                                   [](const Access& a) { return a.written; });

  const bool slow_reads = ThisMachine().slow_reads;
  const Pace pace = slow_reads ? kPaceOfSlowReads : kUsualPace;
  const int64_t largest = std::max(goals.largest, pace.largest_block);

  // Ever shorter runs are tried until a block fits. If its runs turn out
  // ragged, that starts again from longer ones.
  bool ragged = false;
  // A block may be larger if the next one leaves its last line partial.
  bool may_grow = slow_reads && worker.stream && goals.halos;
  int64_t bytes = worker.far ? goals.far_bytes : goals.near_bytes;
  for (int64_t run = pace.whole_run;; run /= 2) {
    Sizer shape(extents, kinds);
    for (const Access& access : kinds) {
      // Ragged runs leave no room for long reads.
      const int64_t read = ragged ? kLineBytes : pace.short_read;
      // A source with far more bytes at each point, as that of a cast or a
      // split may have, would be left with very few points in a run.
      const int64_t most = access.unit > 2 * to.unit ? 2 * run : run;
      shape.GrowRun(
          access,
          access.written
              ? run
              : std::min(most, ReadRunGoal(access, extents,
                                           std::max(goals.call_run, read))));
    }
    if (shape.Points() * goals.point_bytes > largest &&
        run > (ragged ? 4 : 2) * kLineBytes)
      continue;
    // With room to spare, slow reads get runs as long as the writes.
    for (const Access& access : kinds) {
      if (!slow_reads || ragged ||
          4 * shape.Points() * goals.point_bytes > largest)
        break;
      if (!access.written && !HasRow(access, extents, pace.short_read))
        shape.GrowRun(access, std::min(run, ReadRunGoal(access, extents, run)));
    }
    if (run > 0) shape.GrowTo(bytes / traffic);
    int64_t longest = goals.point_bytes;
    for (size_t i = 0; i < cuts.size(); ++i) {
      cuts[i] = shape.CutOf(i, align && run > 0);
      longest *= std::max({cuts[i].first, cuts[i].middle, cuts[i].last});
    }
    if (longest > kMaxBlockBytes) {
      bytes /= 2;
      continue;
    }

    const auto [written, loop] = shape.GrowRun(to, 0);
    if (worker.stream && !ragged && loop >= 0 && written < kRaggedRunBytes &&
        !CutsWholeLines(to, loop, cuts[loop])) {
      if (goals.halos && 2 * longest <= kMaxBlockBytes)
        halo = HaloFor(to, extents, loop, cuts[loop]);
      if (halo == 0) {
        ragged = true;
        run = 2 * kRaggedRunBytes;
        continue;
      }
      halo_loop = loop;
    }

    order = OrderOfWalk(shape, extents, operands, to, cuts, worker.far);
    if (may_grow && loop >= 0 && halo == 0 && cuts[loop].count > 1 &&
        order[0] != loop && !CutsWholeLines(to, loop, cuts[loop])) {
      may_grow = false;
      bytes = std::max(bytes, kBlockWithPartialLines);
      run *= 2;  // To try the same again.
      continue;
    }
    const int64_t block_bytes = shape.Points() * traffic;
    lookahead = std::clamp<int64_t>(pace.lookahead / block_bytes,
                                    pace.least_blocks_ahead, kMaxLookahead);
    free_fetches = pace.free_fetches;
    if (block_bytes <= kMaxBlockFetchedToL1)
      fetch_into = ThisMachine().fetch_into;
    return;
  }
}

int64_t Tiling::NumBlocks() const {
  int64_t blocks = 1;
  for (const Cut& cut : cuts) blocks *= cut.count;
  return blocks;
}

}  // namespace restride::cpu
