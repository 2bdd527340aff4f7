// Divides the joined axis among tiles.

#ifndef RESTRIDE_GPU_SELECT_TILE_GROUPS_H_
#define RESTRIDE_GPU_SELECT_TILE_GROUPS_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/select/tile_operand.h"
#include "restride/gpu/select/tile_problem.h"

namespace restride::gpu {

struct TileGroups {
  // Parts with the same extent, strides and alignment share one walk.
  struct Layout {
    TileOperand operand;
    int alignment;
  };
  // A piece, or some of one that is wider than a tile.
  struct Part {
    Address data;
    int64_t start;  // In its group.
    int layout;
    int piece;
  };
  struct Group {
    int64_t start;  // In the whole.
    int64_t extent;
    int first_part;
    int parts;
  };

  absl::InlinedVector<Layout, 1> layouts;
  absl::InlinedVector<Part, 4> parts;
  absl::InlinedVector<Group, 1> groups;
  int64_t widest = 0;
};

// Groups are at most `width` wide. Empty if there would be more than
// `most_parts` parts.
std::optional<TileGroups> GroupPieces(const TileProblem& problem, int64_t width,
                                      size_t most_parts);

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_SELECT_TILE_GROUPS_H_
