#include "restride/gpu/select/tile_groups.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>

#include "absl/types/span.h"
#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/tiles.h"
#include "restride/gpu/select/tile_operand.h"
#include "restride/gpu/select/tile_problem.h"

namespace restride::gpu {
namespace {

// The width of equal shares of `extent`, as few as are at most `most` wide.
int64_t EqualShare(int64_t extent, int64_t most) {
  return CeilDiv(extent, CeilDiv(extent, most));
}

}  // namespace

std::optional<TileGroups> GroupPieces(const TileProblem& problem, int64_t width,
                                      size_t most_parts) {
  TileGroups result;
  std::map<std::tuple<int64_t, int, absl::Span<const int64_t>>, int> known;
  const auto layout_of = [&](size_t piece, int64_t extent, Address data) {
    // Only a destination's walk depends on its alignment.
    const int alignment = problem.gathers ? AlignmentOf(data) : kChunkBytes;
    const auto [found, is_new] =
        known.try_emplace({extent, alignment, problem.PieceStrides(piece)},
                          result.layouts.size());
    if (is_new) {
      result.layouts.push_back(
          {TileOperand::Piece(problem, piece, extent), alignment});
    }
    return found->second;
  };

  const int64_t enough = EqualShare(problem.extents[problem.joined], width);
  int64_t start = 0;
  for (size_t p = 0; p < problem.pieces.size(); ++p) {
    const TileProblem::Piece& piece = problem.pieces[p];
    const int64_t share = EqualShare(piece.extent, width);
    for (int64_t done = 0; done < piece.extent; done += share) {
      if (result.parts.size() == most_parts) return std::nullopt;
      const int64_t extent = std::min(share, piece.extent - done);
      if (result.groups.empty() || result.groups.back().extent >= enough ||
          result.groups.back().extent + extent > width ||
          result.groups.back().parts == kMaxTileThreads) {
        result.groups.push_back(
            {start, 0, static_cast<int>(result.parts.size()), 0});
      }
      TileGroups::Group& group = result.groups.back();
      const Address data =
          piece.data + done * problem.PieceStrides(p)[problem.joined];
      result.parts.push_back({data, group.extent, layout_of(p, extent, data),
                              static_cast<int>(p)});
      group.extent += extent;
      ++group.parts;
      start += extent;
      result.widest = std::max(result.widest, group.extent);
    }
  }
  return result;
}

}  // namespace restride::gpu
