// The shapes of concat, stack, split and unstack.

#ifndef RESTRIDE_SHAPE_INFER_JOIN_H_
#define RESTRIDE_SHAPE_INFER_JOIN_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "restride/shape/shape.h"

namespace restride {

// The most inputs, and the most outputs, of one op.
inline constexpr int64_t kMaxOperands = int64_t{1} << 20;

// Refuses more than kMaxOperands. `role` is "input" or "output".
inline absl::Status CheckOperandCount(std::string_view op,
                                      std::string_view role, uint64_t count) {
  if (count <= kMaxOperands) return absl::OkStatus();
  return InvalidArgument(op, ": ", count, " ", role, "s are past the limit of ",
                         kMaxOperands);
}

absl::StatusOr<Shape> InferConcat(absl::Span<const Shape> inputs, int64_t axis);

// `axis` is the new axis of the result.
absl::StatusOr<Shape> InferStack(absl::Span<const Shape> inputs, int64_t axis);

// Pieces with `sizes` along `axis`. A size of -1 is unknown; if it is the only
// unknown, it is what the others leave.
absl::StatusOr<std::vector<Shape>> InferSplit(const Shape& input,
                                              absl::Span<const int64_t> sizes,
                                              int64_t axis);

// What to do with an extent that the number of parts does not divide.
enum class Uneven : uint8_t {
  kRefuse,
  kLargerFirst,  // numpy.array_split: 7 in 3 is 3, 2, 2.
  kSmallerLast,  // ONNX and torch.chunk: 7 in 3 is 3, 3, 1. Some may be 0.
};

// The sizes that cut `extent` into equal parts; kUnknown if the extent is.
absl::StatusOr<std::vector<int64_t>> EqualSizes(
    int64_t extent, int64_t parts, Uneven uneven = Uneven::kRefuse);

// The shape of each piece. There are as many as `axis` has positions.
absl::StatusOr<Shape> InferUnstack(const Shape& input, int64_t axis);

// Works out the whole from its pieces, one at a time, so that an op can check
// many operands in one pass and with no list of shapes.
class JoinInference {
 public:
  // `role` is what errors call a piece. Stacked pieces lack the joined axis.
  JoinInference(std::string_view op, std::string_view role, bool stacked)
      : op_(op), role_(role), stacked_(stacked) {}

  // Takes the first piece, which must outlive this object.
  absl::Status Start(const Shape& first, int64_t axis);

  // Takes the next piece, a valid shape.
  absl::Status Add(const Shape& piece) {
    // Most pieces agree with the earlier ones and have a known length.
    bool plain = piece.rank() == common_.rank() && length_ != kUnknown;
    int64_t length = 1;
    if (plain) {
      const int64_t* const extents = piece.begin();
      const int64_t* const common = common_.begin();
      const int free_axis = stacked_ ? -1 : axis_;
      for (int axis = 0; axis < piece.rank(); ++axis) {
        plain &= extents[axis] == common[axis] || axis == free_axis;
      }
      if (!stacked_) length = extents[axis_];
    }
    if (!plain || length < 0 ||
        __builtin_add_overflow(length_, length, &length)) {
      return Merge(piece);
    }
    length_ = length;
    ++count_;
    return absl::OkStatus();
  }

  // The joined axis of the whole, in [0, rank).
  int axis() const { return axis_; }

  // The whole. Call it last, and once.
  const Shape& Finish();

 private:
  // Add, in full.
  absl::Status Merge(const Shape& piece);

  std::string_view op_;
  std::string_view role_;
  bool stacked_;
  int axis_ = 0;
  const Shape* first_ = nullptr;
  Shape common_;        // All that the pieces so far say of the other axes.
  int64_t length_ = 0;  // Their sum along the joined axis.
  size_t count_ = 0;
};

}  // namespace restride

#endif  // RESTRIDE_SHAPE_INFER_JOIN_H_
