#include "restride/shape/infer_join.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "restride/shape/room.h"
#include "restride/shape/status.h"

namespace restride {
namespace {

absl::StatusOr<Shape> InferJoin(std::string_view op, bool stacked,
                                absl::Span<const Shape> inputs, int64_t axis) {
  if (inputs.empty()) return InvalidArgument(op, ": there are no inputs");
  RESTRIDE_RETURN_IF_ERROR(CheckOperandCount(op, "input", inputs.size()));
  JoinInference join(op, "input", stacked);
  for (size_t i = 0; i < inputs.size(); ++i) {
    RESTRIDE_RETURN_IF_ERROR(inputs[i].Validate(op));
    RESTRIDE_RETURN_IF_ERROR(i == 0 ? join.Start(inputs[i], axis)
                                    : join.Add(inputs[i]));
  }
  return join.Finish();
}

}  // namespace

[[gnu::flatten]] absl::Status JoinInference::Start(const Shape& first,
                                                   int64_t axis) {
  const int rank = first.rank() + (stacked_ ? 1 : 0);
  if (rank > kMaxRank) {
    return InvalidArgument(op_, ": rank ", rank, " is past the limit of ",
                           kMaxRank);
  }
  RESTRIDE_ASSIGN_OR_RETURN(axis_, ResolveAxis(op_, axis, rank));
  first_ = &first;
  common_ = first;
  length_ = stacked_ ? 1 : first[axis_];
  count_ = 1;
  return absl::OkStatus();
}

absl::Status JoinInference::Merge(const Shape& piece) {
  const auto is_shared = [&](int axis) { return stacked_ || axis != axis_; };
  bool agrees = piece.rank() == common_.rank();
  for (int axis = 0; agrees && axis < piece.rank(); ++axis) {
    agrees = !is_shared(axis) || Compatible(piece[axis], common_[axis]);
  }
  if (!agrees) {
    return InvalidArgument(
        op_, ": ", role_, " ", count_, " has shape ", piece, ", but ",
        common_ == *first_ ? absl::StrCat(role_, " 0 has ")
                           : absl::StrCat("earlier ", role_, "s have "),
        common_,
        stacked_ ? "; they must be equal"
                 : absl::StrCat("; they may differ only on axis ", axis_));
  }
  for (int axis = 0; axis < piece.rank(); ++axis) {
    if (is_shared(axis) && piece[axis] != kUnknown) common_[axis] = piece[axis];
  }

  const int64_t length = stacked_ ? 1 : piece[axis_];
  if (length == kUnknown || length_ == kUnknown) {
    length_ = kUnknown;
  } else if (__builtin_add_overflow(length_, length, &length_)) {
    return InvalidArgument(op_, ": ", role_, " ", count_, " of shape ", piece,
                           " takes axis ", axis_, " to 2^63 or more");
  }
  ++count_;
  return absl::OkStatus();
}

const Shape& JoinInference::Finish() {
  if (stacked_) {
    common_.Insert(axis_, length_);
  } else {
    common_[axis_] = length_;
  }
  return common_;
}

absl::StatusOr<Shape> InferConcat(absl::Span<const Shape> inputs,
                                  int64_t axis) {
  return InferJoin("Concat", /*stacked=*/false, inputs, axis);
}

absl::StatusOr<Shape> InferStack(absl::Span<const Shape> inputs, int64_t axis) {
  return InferJoin("Stack", /*stacked=*/true, inputs, axis);
}

absl::StatusOr<std::vector<Shape>> InferSplit(const Shape& input,
                                              absl::Span<const int64_t> sizes,
                                              int64_t axis) {
  constexpr std::string_view kOp = "Split";
  RESTRIDE_ASSIGN_OR_RETURN(const int at, input.Axis(kOp, axis));
  if (sizes.empty()) return InvalidArgument(kOp, ": there are no outputs");
  RESTRIDE_RETURN_IF_ERROR(CheckOperandCount(kOp, "output", sizes.size()));

  int64_t sum = 0;
  int unknowns = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] == kUnknown) {
      ++unknowns;
    } else if (sizes[i] < 0 || __builtin_add_overflow(sum, sizes[i], &sum)) {
      return InvalidArgument(kOp, ": output ", i, " cannot have size ",
                             sizes[i]);
    }
  }
  const int64_t extent = input[at];
  if (extent != kUnknown && (unknowns == 0 ? sum != extent : sum > extent)) {
    return InvalidArgument(kOp, ": the sizes add up to ", sum, ", but axis ",
                           axis, " of shape ", input, " has extent ", extent);
  }
  const int64_t rest =
      extent != kUnknown && unknowns == 1 ? extent - sum : kUnknown;
  RESTRIDE_RETURN_IF_ERROR(internal::CheckRoom(
      kOp,
      sizes.size() * (sizeof(Shape) + internal::ShapeHeapBytes(input.rank()))));
  std::vector<Shape> pieces(sizes.size(), input);
  for (size_t i = 0; i < sizes.size(); ++i) {
    pieces[i][at] = sizes[i] == kUnknown ? rest : sizes[i];
  }
  return pieces;
}

absl::StatusOr<std::vector<int64_t>> EqualSizes(int64_t extent, int64_t parts,
                                                Uneven uneven) {
  if (parts < 1 || extent < kUnknown) {
    return InvalidArgument("Split: cannot cut ", extent, " into ", parts,
                           " parts");
  }
  RESTRIDE_RETURN_IF_ERROR(CheckOperandCount("Split", "output", parts));
  RESTRIDE_RETURN_IF_ERROR(
      internal::CheckRoom("Split", parts * sizeof(int64_t)));
  if (extent == kUnknown) return std::vector<int64_t>(parts, kUnknown);
  const int64_t left_over = extent % parts;
  std::vector<int64_t> sizes(parts, extent / parts);
  if (left_over == 0) return sizes;
  if (uneven == Uneven::kLargerFirst) {
    std::fill_n(sizes.begin(), left_over, extent / parts + 1);
  } else if (uneven == Uneven::kSmallerLast) {
    int64_t rest = extent;
    for (int64_t& size : sizes) {
      size = std::min(size + 1, rest);
      rest -= size;
    }
  } else {
    return InvalidArgument("Split: ", extent, " is not ", parts,
                           " equal parts; name an Uneven policy");
  }
  return sizes;
}

absl::StatusOr<Shape> InferUnstack(const Shape& input, int64_t axis) {
  RESTRIDE_ASSIGN_OR_RETURN(const int at, input.Axis("Unstack", axis));
  Shape piece = input;
  piece.Erase(at);
  return piece;
}

}  // namespace restride
