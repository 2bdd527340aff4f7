// The shapes of gather, pad, roll and tile.

#ifndef RESTRIDE_SHAPE_INFER_OPS_H_
#define RESTRIDE_SHAPE_INFER_OPS_H_

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "restride/shape/shape.h"

namespace restride {

// numpy.take: the shape of the indices replaces `axis` of the table. It is also
// the shape of a scatter's values. `op` names the caller in the error.
absl::StatusOr<Shape> InferGather(const Shape& table, const Shape& indices,
                                  int64_t axis, std::string_view op = "Gather");

// The elements added at each end of one axis.
struct PadWidth {
  int64_t before = 0;
  int64_t after = 0;
};

// NumPy's modes, shown padding `a b c` by two at each end.
enum class PadMode : uint8_t {
  kConstant,  // 0 0 a b c 0 0
  kEdge,      // a a a b c c c
  kReflect,   // c b a b c b a
  kWrap,      // b c a b c a b
};

// One width for each axis, none negative. Only kConstant extends an empty axis.
absl::StatusOr<Shape> InferPad(const Shape& input,
                               absl::Span<const PadWidth> widths, PadMode mode);

// One shift for each of `axes`. The shape stays as it is.
absl::StatusOr<Shape> InferRoll(const Shape& input,
                                absl::Span<const int64_t> shifts,
                                absl::Span<const int64_t> axes);

// numpy.tile: the shorter of the shape and `repeats` gains leading ones. A
// count of -1 is unknown.
absl::StatusOr<Shape> InferTile(const Shape& input,
                                absl::Span<const int64_t> repeats);

}  // namespace restride

#endif  // RESTRIDE_SHAPE_INFER_OPS_H_
