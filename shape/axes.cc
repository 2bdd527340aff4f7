#include "restride/shape/axes.h"

#include <bitset>

namespace restride {

absl::StatusOr<Dims> ResolveAxes(std::string_view op,
                                 absl::Span<const int64_t> axes, int rank) {
  if (rank > kMaxRank) {
    return InvalidArgument(op, ": rank ", rank, " is past the limit of ",
                           kMaxRank);
  }
  Dims resolved;
  std::bitset<kMaxRank> seen;
  for (const int64_t given : axes) {
    RESTRIDE_ASSIGN_OR_RETURN(const int axis, ResolveAxis(op, given, rank));
    if (seen[axis]) {
      return InvalidArgument(op, ": axes ", Listed{axes}, " name axis ", axis,
                             " twice");
    }
    seen[axis] = true;
    resolved.push_back(axis);
  }
  return resolved;
}

}  // namespace restride
