#include "restride/cpu/tiling.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <numeric>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/scheduler.h"

namespace restride::cpu {
namespace {

int64_t Knob(const char* name, int64_t value) {
  const char* s = getenv(name);
  return s ? atol(s) : value;
}
// The runs at which memory reaches its full speed. Reads need longer ones than
// writes that bypass the cache.
const int64_t kWriteRunBytes = Knob("WR", 512);
const int64_t kReadRunBytes = Knob("RR", 1024);

// A block of this much traffic an operand hides the cost of starting it, and is
// still staged in L1.
const int64_t kMinBlockBytes = Knob("MB", 8 << 10);

// A loop as `count` blocks, and then a `tail` of another length if that is not
// 0.
struct Cut {
  int64_t Longest() const { return std::max(block, tail); }

  int64_t block;
  int64_t count;
  int64_t tail;
};

class Cutter {
 public:
  Cutter(const PerLoop& extents, absl::Span<const Access> operands)
      : extents_(extents), operands_(operands), cuts_(extents.size()) {}

  const absl::InlinedVector<Cut, 8>& cuts() const { return cuts_; }

  int64_t Points() const {
    int64_t points = 1;
    for (const Cut& cut : cuts_) points *= cut.Longest();
    return points;
  }

  // Starts over with the smallest block that has runs of these lengths.
  void CutForRuns(int64_t write_run, int64_t read_run) {
    for (size_t i = 0; i < cuts_.size(); ++i) cuts_[i] = {1, extents_[i], 0};
    for (const Access& access : operands_) {
      GrowRun(access, access.written ? write_run : read_run);
    }
  }

  // Grows the block, innermost loops first.
  void GrowTo(int64_t points) {
    for (size_t i = 0; i < cuts_.size(); ++i) {
      const int64_t factor = (points + Points() / 2) / Points();
      if (factor < 2) return;
      Widen(i, cuts_[i].block * factor);
    }
  }

 private:
  // Follows the operand's loops by rising stride while they leave no line out.
  void GrowRun(const Access& access, int64_t goal) {
    uint64_t taken = 0;
    for (int64_t run = access.unit; run < goal;) {
      size_t next = cuts_.size();
      int64_t stride = run + kLineBytes;
      for (size_t i = 0; i < cuts_.size(); ++i) {
        const int64_t candidate = std::abs(access.strides[i]);
        if ((taken >> i & 1) == 0 && candidate != 0 && candidate < stride) {
          next = i;
          stride = candidate;
        }
      }
      if (next == cuts_.size()) return;
      taken |= uint64_t{1} << next;
      Widen(next, 1 + CeilDiv(goal - run, stride));
      if (cuts_[next].block < extents_[next]) return;
      run += stride * (extents_[next] - 1);
    }
  }

  // Cuts a loop into nearly equal blocks of about `wanted` iterations.
  void Widen(size_t loop, int64_t wanted) {
    if (wanted <= cuts_[loop].block) return;
    const int64_t extent = extents_[loop];
    const int64_t blocks = std::max<int64_t>(1, (extent + wanted / 2) / wanted);
    const int64_t granule = Granule(loop, wanted);
    const int64_t block =
        std::max<int64_t>(1,
                          (CeilDiv(extent, blocks) + granule / 2) / granule) *
        granule;
    Cut cut = {block, extent / block, extent % block};
    // A sliver would be too narrow for the vector kernels.
    if (cut.tail < granule && cut.tail > 0 && cut.count > 0) {
      --cut.count;
      cut.tail += block;
    }
    cuts_[loop] = blocks == 1 || cut.count == 0 ? Cut{extent, 1, 0} : cut;
  }

  // The iterations, if at most `limit`, that make whole lines in the operands
  // that are dense along the loop.
  int64_t Granule(size_t loop, int64_t limit) const {
    int64_t granule = 1;
    for (const Access& access : operands_) {
      const int64_t stride = std::abs(access.strides[loop]);
      if (stride > std::max(access.unit, kLineBytes)) continue;
      const int64_t period = kLineBytes / std::gcd(kLineBytes, stride);
      if (period <= limit) granule = std::max(granule, period);
    }
    return granule;
  }

  const PerLoop& extents_;
  absl::Span<const Access> operands_;
  absl::InlinedVector<Cut, 8> cuts_;
};

void VisitFrom(size_t loop, absl::Span<const Cut> cuts, Region& region,
               absl::FunctionRef<void(const Region&)> visit) {
  if (loop == cuts.size()) return visit(region);
  const auto visit_part = [&](int64_t origin, int64_t block, int64_t count) {
    region.origin[loop] = origin;
    region.block[loop] = block;
    region.count[loop] = count;
    VisitFrom(loop + 1, cuts, region, visit);
  };
  const Cut& cut = cuts[loop];
  visit_part(0, cut.block, cut.count);
  if (cut.tail > 0) visit_part(cut.block * cut.count, cut.tail, 1);
}

}  // namespace

int64_t TrafficPerPoint(const Access& access) {
  int64_t nearest = 0;
  for (const int64_t stride : access.strides) {
    if (stride != 0 && (nearest == 0 || std::abs(stride) < nearest)) {
      nearest = std::abs(stride);
    }
  }
  return std::max(access.unit, std::min(nearest, kLineBytes));
}

int64_t Region::NumBlocks() const {
  int64_t blocks = 1;
  for (const int64_t n : count) blocks *= n;
  return blocks;
}

void ForEachRegion(const PerLoop& extents, absl::Span<const Access> operands,
                   int64_t point_bytes,
                   absl::FunctionRef<void(const Region&)> visit) {
  for (const Access& access : operands) {
    point_bytes = std::max(point_bytes, TrafficPerPoint(access));
  }
  const int64_t max_points = kMaxBlockBytes / point_bytes;
  Cutter cutter(extents, operands);
  int64_t write_run = kWriteRunBytes;
  int64_t read_run = kReadRunBytes;
  for (;;) {
    cutter.CutForRuns(write_run, read_run);
    if (cutter.Points() <= max_points) break;
    (read_run > write_run ? read_run : write_run) /= 2;
  }
  // Rounding takes a block to less than eight times what was asked for.
  cutter.GrowTo(kMinBlockBytes / point_bytes);

  Region region = {extents, extents, extents};
  VisitFrom(0, cutter.cuts(), region, visit);
}

BlockCursor::BlockCursor(const Region& region, int64_t first)
    : region_(region), point_(region.origin), end_(region.origin) {
  for (size_t i = 0; i < point_.size(); ++i) {
    end_[i] += region.count[i] * region.block[i];
    if (first == 0) continue;
    point_[i] += first % region.count[i] * region.block[i];
    first /= region.count[i];
  }
}

}  // namespace restride::cpu
