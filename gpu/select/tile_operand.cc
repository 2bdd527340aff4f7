#include "restride/gpu/select/tile_operand.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "absl/algorithm/container.h"
#include "absl/types/span.h"
#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/tiles.h"
#include "restride/gpu/select/tile_problem.h"

namespace restride::gpu {
namespace {

// TileWalk::kept has 32 bits, and a chunk's 16 units may start at any phase.
constexpr int kLongestPeriod = 16;

}  // namespace

TileOperand TileOperand::Whole(const TileProblem& problem) {
  return {problem, problem.whole_strides, problem.extents[problem.joined],
          /*is_whole=*/true};
}

TileOperand TileOperand::Piece(const TileProblem& problem, size_t piece,
                               int64_t extent) {
  return {problem, problem.PieceStrides(piece), extent, /*is_whole=*/false};
}

TileOperand::TileOperand(const TileProblem& problem,
                         absl::Span<const int64_t> strides,
                         int64_t joined_extent, bool is_whole)
    : problem_(&problem),
      strides_(strides),
      joined_extent_(joined_extent),
      unit_(is_whole ? problem.whole_unit : problem.unit),
      is_whole_(is_whole),
      is_source_(problem.gathers == is_whole),
      verbatim_(problem.gathers && is_whole) {
  for (int a = 0; a < problem.rank(); ++a) {
    if (extent(a) == 1 || strides[a] == 0) continue;
    order_.insert(absl::c_upper_bound(order_, a,
                                      [&](int x, int y) {
                                        return std::abs(strides[x]) <
                                               std::abs(strides[y]);
                                      }),
                  a);
  }
}

int64_t TileOperand::Lowest() const {
  int64_t lowest = is_whole_ ? std::min<int64_t>(problem_->index_reach, 0) : 0;
  for (const int a : order_) {
    lowest += std::min<int64_t>(stride(a), 0) * (extent(a) - 1);
  }
  return lowest;
}

int64_t TileOperand::Span() const {
  int64_t span = unit_ + (is_whole_ ? std::abs(problem_->index_reach) : 0);
  for (const int a : order_) span += std::abs(stride(a)) * (extent(a) - 1);
  return span;
}

Run TileOperand::FindRun(const PerAxis& tile, int64_t enough) const {
  const int unit = unit_;
  Run run = {{}, unit};
  int64_t last_stride = unit;
  int64_t continues_at = unit;  // The stride that would leave no new gap.
  for (const int a : order_) {
    if (run.bytes >= enough) break;
    const int64_t step = std::abs(stride(a));
    const bool opens_gap = !verbatim_ && step > continues_at;
    if (verbatim_) {
      // A shorter gap holds no whole sector, so reading it costs nothing.
      if (step - run.bytes >= kSectorBytes) break;
    } else if (step < continues_at) {
      continue;  // It overlaps or interleaves, and so selects among runs.
    } else if (opens_gap &&
               (run.period != 0 || step > kLongestPeriod * unit ||
                step - run.bytes >= kChunkBytes || step % last_stride != 0)) {
      break;
    }
    const int64_t count = std::min(tile[a], extent(a));
    if (count > 1) {
      if (run.bytes + step * (count - 1) > kMaxImageBytes) break;
      if (opens_gap) {
        run.period = step;
        run.kept = run.bytes;
      }
      run.axes.push_back(a);
      run.bytes += step * (count - 1);
      last_stride = step;
      continues_at = step * count;
    }
    if (count < extent(a)) {
      run.next = a;
      break;
    }
  }
  return run;
}

Address TileOperand::BitsOutside(const Run& run) const {
  Address bits = is_whole_ ? problem_->index_step : 0;
  for (const int a : order_) {
    if (!absl::c_linear_search(run.axes, a)) bits |= stride(a);
  }
  return bits;
}

}  // namespace restride::gpu
