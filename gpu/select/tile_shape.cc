#include "restride/gpu/select/tile_shape.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/tiles.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/select/tile_operand.h"
#include "restride/gpu/select/tile_problem.h"
#include "restride/gpu/tuning.h"

namespace restride::gpu {
namespace {

// Each operand with a say may leave one axis cut, and the cut fields of this
// many still fit in 32 bits.
constexpr size_t kMostVoters = 4;

// A tile may write this many times what it reads, where the source repeats.
constexpr int kMostRepeats = 4;

// An operand that has a say in the tile's shape.
struct Voter {
  TileOperand operand;
  Address address;
  bool has_image = false;
};
using Voters = absl::InlinedVector<Voter, kMostVoters>;

// The whole, and a piece of mean width for each order in which pieces lie.
Voters ChooseVoters(const TileProblem& problem) {
  Voters voters = {{TileOperand::Whole(problem), problem.whole, true}};
  const int64_t mean = CeilDiv(problem.extents[problem.joined],
                               static_cast<int64_t>(problem.pieces.size()));
  const auto distance = [&](int64_t extent) { return std::abs(extent - mean); };
  const auto without_joined = [&](AxisList order) {
    order.erase(std::remove(order.begin(), order.end(), problem.joined),
                order.end());
    return order;
  };
  for (size_t p = 0; p < problem.pieces.size(); ++p) {
    const TileProblem::Piece& piece = problem.pieces[p];
    if (p > 0 && problem.PieceStrides(p) == problem.PieceStrides(p - 1)) {
      continue;
    }
    const Voter voter = {TileOperand::Piece(problem, p, piece.extent),
                         piece.data};
    const auto alike =
        std::find_if(voters.begin() + 1, voters.end(), [&](const Voter& other) {
          return without_joined(other.operand.order()) ==
                 without_joined(voter.operand.order());
        });
    if (alike == voters.end()) {
      if (voters.size() < kMostVoters) voters.push_back(voter);
    } else if (distance(piece.extent) <
               distance(alike->operand.extent(problem.joined))) {
      *alike = voter;
    }
  }
  return voters;
}

class Grower {
 public:
  Grower(const TileProblem& problem, const TileProblem* second,
         const Limits& limits, const Tuning& tuning)
      : problem_(problem),
        tuning_(tuning),
        voters_(ChooseVoters(problem)),
        usual_bytes_(tuning.tile_bytes),
        tile_(problem.rank(), 1),
        stuck_(problem.rank(), 0) {
    if (second != nullptr) {
      voters_.push_back({TileOperand::Whole(*second), second->whole, true});
    }
    // A launch of middling size takes smaller tiles, to reach every
    // multiprocessor twice. Halves keep whole warps busy.
    const double spread =
        std::max(problem.Bytes(), static_cast<double>(problem.launch_bytes)) /
        (2.0 * limits.multiprocessors);
    while (static_cast<double>(usual_bytes_) > spread &&
           usual_bytes_ > tuning.tile_bytes / 4) {
      usual_bytes_ /= 2;
    }
  }

  PerAxis Grow() {
    while (GrowRepeats(/*is_full=*/false) || GrowNearIndices() ||
           GrowShortestRun() || GrowAnyAxis() ||
           GrowRepeats(/*is_full=*/true)) {
    }
    for (int a = 0; a < problem_.rank(); ++a) Balance(a);
    return tile_;
  }

 private:
  // The bytes of the image, or what stands for them where the source repeats.
  // A tile that was made smaller has that room for each of its images.
  int64_t Footprint(int64_t budget) const {
    int64_t images = 0;
    for (const Voter& voter : voters_) {
      if (!voter.has_image) continue;
      const int64_t bytes = ImageBytes(voter.operand);
      images = budget < tuning_.tile_bytes ? std::max(images, bytes)
                                           : images + bytes;
    }
    int64_t units = 1;
    for (const int64_t count : tile_) units *= count;
    return std::max({images, units, units * problem_.unit / kMostRepeats});
  }

  int64_t ImageBytes(const TileOperand& whole) const {
    const Run run = whole.FindRun(tile_);
    int64_t image = RoundUp(run.bytes, kChunkBytes);
    for (int a = 0; a < problem_.rank(); ++a) {
      if (whole.Repeats(a) || absl::c_linear_search(run.axes, a)) continue;
      image *= tile_[a];
    }
    return image;
  }

  // How often the tile uses each unit of an image, which is read only once.
  int64_t Uses(const Voter& voter) const {
    int64_t uses = 1;
    for (int a = 0; voter.has_image && a < problem_.rank(); ++a) {
      if (voter.operand.Repeats(a)) uses *= tile_[a];
    }
    return uses;
  }

  // Doubles the tile along an axis, or else takes what is left of `budget`.
  void GrowAlong(int axis, int64_t budget) {
    const int64_t before = tile_[axis];
    const int64_t extent = problem_.extents[axis];
    tile_[axis] = extent <= 3 * before ? extent : 2 * before;
    // No run may outgrow the 16 bits of a position.
    for (const Voter& voter : voters_) {
      const int64_t stride = std::abs(voter.operand.stride(axis));
      if (stride >= kSectorBytes || stride * tile_[axis] <= kMaxImageBytes) {
        continue;
      }
      tile_[axis] = before;
      stuck_[axis] = 1;
    }
    for (int64_t bytes = Footprint(budget);
         bytes > budget && tile_[axis] > before; bytes = Footprint(budget)) {
      tile_[axis] = std::max(before, tile_[axis] * budget / bytes);
      stuck_[axis] = 1;
    }
  }

  // A source with gaps costs more to read than it gives. Once its run is long
  // or has ended, the tile takes in the axes along which it repeats. So does
  // a full tile whose image is mostly gaps, since they take no more room.
  bool GrowRepeats(bool is_full) {
    for (const Voter& voter : voters_) {
      if (!voter.has_image || Uses(voter) >= kMostRepeats) continue;
      const Run run = voter.operand.FindRun(tile_);
      int64_t used = problem_.whole_unit;
      for (const int a : run.axes) used *= tile_[a];
      const bool is_long = run.bytes >= 2 * tuning_.run_bytes;
      const bool repays = is_full   ? run.bytes > 3 * used / 2
                          : is_long ? run.bytes > used
                                    : run.next < 0;
      if (!repays) continue;
      for (int a = 0; a < problem_.rank(); ++a) {
        if (!voter.operand.Repeats(a) || stuck_[a] != 0 ||
            tile_[a] == problem_.extents[a] || a == problem_.joined) {
          continue;
        }
        GrowAlong(
            a, std::max(usual_bytes_, is_full ? Footprint(usual_bytes_) : 0));
        return true;
      }
    }
    return false;
  }

  // Slices of a table that lie close share sectors, so a tile takes several.
  bool GrowNearIndices() {
    if (std::abs(problem_.index_reach) >= kBankLineBytes) return false;
    for (int a = 0; a < static_cast<int>(problem_.index_strides.size()); ++a) {
      if (problem_.index_strides[a] == 0 || stuck_[a] != 0 ||
          tile_[a] >= std::min<int64_t>(problem_.extents[a], kMostRepeats)) {
        continue;
      }
      GrowAlong(a, usual_bytes_);
      return true;
    }
    return false;
  }

  bool GrowShortestRun() {
    int axis = -1;
    int64_t least = INT64_MAX;
    bool cramped = false;
    runs_are_whole_ = true;
    for (const Voter& voter : voters_) {
      const Run run = voter.operand.FindRun(tile_);
      if (run.next < 0) continue;
      runs_are_whole_ = false;
      const int64_t bytes = run.bytes * Uses(voter);
      const int alignment = AlignmentOf(
          voter.address | voter.operand.BitsOutside(run) | run.bytes,
          kSectorBytes);
      // A destination pays more for the ends of a run, so it wins a tie. Where
      // they lie within words, it counts as half as long.
      const int64_t length = voter.operand.is_source() ? 2 * bytes + 1
                             : alignment < 4 && bytes < tuning_.run_bytes &&
                                     run.bytes >= tuning_.run_bytes / 4
                                 ? bytes
                                 : 2 * bytes;
      if (stuck_[run.next] != 0 || length >= least) continue;
      axis = run.next;
      least = length;
      cramped = bytes < tuning_.run_bytes / (alignment == kSectorBytes ? 2 : 1);
    }
    if (axis < 0) return false;
    GrowAlong(axis,
              cramped ? std::max<int64_t>(tuning_.max_tile_bytes, usual_bytes_)
                      : usual_bytes_);
    return true;
  }

  // Where every run ends at a gap, a tile takes more of them.
  bool GrowAnyAxis() {
    if (!runs_are_whole_) return false;
    for (int a = 0; a < problem_.rank(); ++a) {
      if (tile_[a] == problem_.extents[a]) continue;
      if (stuck_[a] != 0) return false;
      GrowAlong(a, usual_bytes_);
      return true;
    }
    return false;
  }

  // Makes the tiles along an axis about equal, so that the last is no sliver,
  // and has them start on sectors where it can.
  void Balance(int axis) {
    const int64_t most = tile_[axis];
    const int64_t extent = problem_.extents[axis];
    if (most == 1 || most == extent || axis == problem_.joined) return;
    int64_t granule = 1;
    for (const Voter& voter : voters_) {
      const int alignment =
          AlignmentOf(voter.operand.stride(axis), kSectorBytes);
      granule = std::max<int64_t>(granule, kSectorBytes / alignment);
    }
    while (granule > 1 && most % granule > most / 8) granule /= 2;
    const int64_t tiles = CeilDiv(extent, most - most % granule);
    tile_[axis] = RoundUp(CeilDiv(extent, tiles), granule);
  }

  const TileProblem& problem_;
  const Tuning& tuning_;
  Voters voters_;
  int64_t usual_bytes_;
  PerAxis tile_;
  PerAxis stuck_;  // Nonzero where the tile can grow no further.
  bool runs_are_whole_ = false;
};

}  // namespace

PerAxis ChooseTileShape(const TileProblem& problem, const Limits& limits,
                        const Tuning& tuning, const TileProblem* second) {
  return Grower(problem, second, limits, tuning).Grow();
}

}  // namespace restride::gpu
