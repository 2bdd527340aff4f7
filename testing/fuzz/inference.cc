// The fuzzer of shape inference.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "absl/numeric/int128.h"
#include "absl/status/statusor.h"
#include "restride/shape/broadcast.h"
#include "restride/shape/infer_join.h"
#include "restride/shape/infer_ops.h"
#include "restride/shape/infer_view.h"
#include "restride/shape/layout.h"
#include "restride/shape/slice.h"
#include "restride/testing/fuzz/targets.h"

namespace restride::fuzz {
namespace {

using absl::int128;
using Result = absl::StatusOr<Shape>;

// Of a valid shape. Any count past the limit is 2^63.
int128 Count(const Shape& shape) {
  int128 count = 1;
  for (const int64_t extent : shape)
    count = std::min(count * std::max<int64_t>(extent, 0), int128(1) << 63);
  return count;
}

// `extent` is an `exact` result, unless one of its `terms` is unknown.
void RequireExtent(int64_t extent, int128 exact, const Shape& terms) {
  Require(terms.HasUnknown() || extent == exact, "an extent is exact");
}

Result Counts(Input& in, const Shape& shape) {
  const absl::StatusOr<int64_t> count = shape.NumElements();
  if (shape.Validate().ok() && !shape.HasUnknown()) {
    Require(count.ok() ? *count == Count(shape) : Count(shape) > INT64_MAX,
            "the count is exact, or too large");
  }
  shape.SuffixProducts().IgnoreError();
  shape.RowMajorStrides().IgnoreError();
  Dims list = in.Extents(in.Rank());
  const bool flattens = in.OneIn(2);
  if (!flattens && !list.empty() && in.OneIn(2)) list[0] = -1;
  Result result = flattens
                      ? shape.Flatten(list)
                      : shape.Reshape(list, in.UpTo(ReshapeMode::kZeroCopies));
  Require(!result.ok() || shape.HasUnknown() || result->HasUnknown() ||
              Count(*result) == Count(shape),
          "a reshape keeps the count");
  return result;
}

Result Joins(Input& in, const Shape& shape, int64_t axis) {
  const absl::StatusOr<int> at = shape.Axis("fuzz", axis);
  std::vector<Shape> pieces(1 + in.Below(4), shape);
  if (in.OneIn(4)) return InferStack(pieces, axis);
  Shape lengths;
  for (Shape& piece : pieces) {
    lengths.Append(in.Number());
    if (at.ok()) piece[*at] = lengths[lengths.rank() - 1];
  }
  if (pieces.size() > 1 && in.OneIn(8))
    pieces.back() = in.Extents(shape.rank());
  Result whole = InferConcat(pieces, axis);
  if (!whole.ok() || !at.ok()) return whole;
  lengths[lengths.rank() - 1] = pieces.back()[*at];
  RequireExtent((*whole)[*at],
                std::accumulate(lengths.begin(), lengths.end(), int128(0)),
                lengths);
  Require(lengths.HasUnknown() || InferSplit(*whole, lengths.dims(), axis).ok(),
          "a concat splits into its pieces");
  return whole;
}

Result Splits(Input& in, const Shape& shape, int64_t axis) {
  InferUnstack(shape, axis).IgnoreError();
  InferSplit(shape, in.Numbers(in.Rank()), axis).IgnoreError();
  const int64_t extent = in.Number();
  const int64_t parts = in.Number();
  // Such counts are allowed, but slow.
  if (parts > 1000 && parts <= kMaxOperands) return shape.Transpose({});
  const auto sizes = EqualSizes(extent, parts, in.UpTo(Uneven::kSmallerLast));
  if (!sizes.ok()) return sizes.status();
  RequireExtent(extent,
                std::accumulate(sizes->begin(), sizes->end(), int128(0)),
                {extent});
  return Shape{extent};
}

Result Pads(Input& in, const Shape& shape) {
  std::vector<PadWidth> widths(in.OneIn(32) ? in.Rank() : shape.rank());
  for (PadWidth& width : widths) width = {in.Number(), in.Number()};
  Result result = InferPad(shape, widths, in.UpTo(PadMode::kWrap));
  for (int i = 0; result.ok() && i < shape.rank(); ++i) {
    RequireExtent((*result)[i],
                  int128(shape[i]) + widths[i].before + widths[i].after,
                  {shape[i]});
  }
  return result;
}

// Tile and broadcast, which both align their last axes.
Result Aligns(Input& in, const Shape& shape) {
  const Shape other = in.Extents(in.Rank());
  const bool tiles = in.OneIn(2);
  Result result =
      tiles ? InferTile(shape, other.dims()) : InferBroadcast(shape, other);
  for (int i = 1; result.ok() && i <= result->rank(); ++i) {
    const auto from_end = [i](const Shape& of) {
      return i <= of.rank() ? of[of.rank() - i] : 1;
    };
    const int64_t a = from_end(shape);
    const int64_t b = from_end(other);
    RequireExtent(from_end(*result),
                  tiles ? int128(a) * b : int128(a == 1 ? b : a), {a, b});
  }
  return result;
}

Result Infer(Input& in, const Shape& shape) {
  const int64_t axis = in.Axis(shape.rank());
  const int64_t a = in.Number();
  const int64_t b = in.Number();
  const Dims list = in.Extents(in.Rank());
  switch (in.Below(16)) {
    case 0:
      return Counts(in, shape);
    case 1:
      return Joins(in, shape, axis);
    case 2:
      return Splits(in, shape, axis);
    case 3:
      return Pads(in, shape);
    case 4:
      return Aligns(in, shape);
    case 5: {
      const auto placed = InferAxisBroadcast(shape, list, axis);
      return placed.ok() ? Result(placed->result) : placed.status();
    }
    case 6:
      return InferGather(shape, list, axis);
    case 7:
      return InferRoll(shape, {a}, {axis});
    case 8: {
      const Range range = {a, b, in.Number()};
      return InferSlice(shape, axis, range, in.UpTo(SliceMode::kPaddle));
    }
    case 9:
      return InferSelect(shape, axis, a);
    case 10:
      return InferBroadcastTo(shape, list);
    case 11:
      return InferDiagonal(shape, a, axis, in.Axis(shape.rank()));
    case 12:
      return InferWindows(shape, axis, a, b);
    case 13: {
      const DType from = in.AnyDType();
      return InferReinterpret(shape, from, in.AnyDType());
    }
    case 14:
      return InferAsStrided(a, shape, in.Numbers(shape.rank()), b);
    default:
      return shape.Subshape(a, b);
  }
}

}  // namespace

bool Inference(Input& in) {
  const Result result = Infer(in, in.Extents(in.Rank()));
  Require(!result.ok() || result->Validate().ok(), "a result is a valid shape");
  return result.ok();
}

}  // namespace restride::fuzz
