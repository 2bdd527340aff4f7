// The fuzzer of the ops' arguments. The operands of a call share one arena, so
// that they may overlap in any way.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "restride/cpu/reference/address.h"
#include "restride/cpu/reference/backend.h"
#include "restride/kernels/arithmetic.h"
#include "restride/kernels/arrange.h"
#include "restride/kernels/copy.h"
#include "restride/kernels/data_errors.h"
#include "restride/kernels/indexing.h"
#include "restride/kernels/join.h"
#include "restride/shape/broadcast.h"
#include "restride/shape/infer_join.h"
#include "restride/shape/odometer.h"
#include "restride/testing/fuzz/targets.h"
#include "restride/testing/random.h"

namespace restride::fuzz {
namespace {

using Arena = std::vector<std::byte>;
constexpr int64_t kArenaBytes = 64 << 10;

// A scatter takes as long as its values are many, though they be a broadcast.
constexpr int64_t kMaxScattered = 1 << 14;

// Reads one call and makes it. Two of these on the same input make the same.
class Call {
 public:
  Call(const Input& in, const Backend& on) : in_(in), on_(on) {}

  absl::Status Make() {
    absl::Status status = Dispatch();
    status.Update(on_.Synchronize());
    return status;
  }

  const Arena& before() const { return before_; }
  const Arena& after() const { return arena_; }

 private:
  static const Arena& Noise() {
    static const Arena* const noise = [] {
      auto* bytes = new Arena(kArenaBytes);
      test::Random(0).Fill(absl::MakeSpan(*bytes));
      return bytes;
    }();
    return *noise;
  }

  // Most often of this shape, and behind the operands before it.
  View Operand(DType dtype, const absl::StatusOr<Shape>& wanted) {
    const Shape shape =
        wanted.ok() && !in_.OneIn(64) ? *wanted : in_.Extents(in_.Rank());
    Dims strides = shape.RowMajorStrides().value_or(Dims(shape.rank(), 0));
    if (in_.OneIn(4)) std::reverse(strides.begin(), strides.end());
    for (int64_t& stride : strides) {
      if (in_.OneIn(6)) stride = in_.Number();
    }
    const int64_t start = std::min(
        kArenaBytes, in_.OneIn(16) ? in_.Byte() : used_ + in_.Below(4) * 5);
    const View view(arena_.data() + start, kArenaBytes - start,
                    in_.OneIn(64) ? IntegerDType() : dtype,
                    Layout::Covering(shape, strides));
    if (view.ok()) used_ = std::max(used_, view.span_end() - arena_.data());
    return view.rank() > 0 && in_.OneIn(8) ? view.Flip(in_.Below(view.rank()))
                                           : view;
  }
  View Operand(DType dtype) {
    return Operand(dtype, Shape(in_.Extents(in_.Rank())));
  }

  // Whatever computes does so on integers, since a NaN's payload may differ.
  DType IntegerDType() {
    return AllDTypes()[static_cast<int>(DType::kI8) + in_.Below(8)];
  }

  absl::Status Join(DType dtype) {
    Shape shape = in_.Extents(in_.Rank());
    const bool stacked = in_.OneIn(2);
    const int64_t axis = in_.Axis(shape.rank() + (stacked ? 1 : 0));
    const absl::StatusOr<int> at = shape.Axis("fuzz", axis);
    std::vector<Shape> shapes;
    std::vector<View> pieces;
    for (int count = in_.Below(6); count > 0; --count) {
      if (!stacked && at.ok()) shape[*at] = in_.Number();
      shapes.push_back(shape);
      pieces.push_back(Operand(dtype, shape));
    }
    const View whole =
        Operand(dtype, (stacked ? InferStack : InferConcat)(shapes, axis));
    if (in_.OneIn(2))
      return (stacked ? Unstack : Split)(on_, whole, axis, pieces);
    return (stacked ? Stack : Concat)(on_, pieces, axis, whole, {});
  }

  absl::Status Index(DType dtype) {
    const bool adds = in_.OneIn(3);
    const View table = Operand(adds ? IntegerDType() : dtype);
    const View indices = Operand(in_.OneIn(2) ? DType::kI32 : DType::kI64);
    int left = 64;
    for (Odometer at(indices.shape()); !at.done() && left-- > 0; at.Next()) {
      const int64_t index = in_.Number();
      std::memcpy(reference::Address(indices, at.index()), &index,
                  indices.element_bytes());
    }
    before_ = arena_;
    const int64_t axis = in_.Axis(table.rank());
    const absl::StatusOr<Shape> shape =
        InferGather(table.shape(), indices.shape(), axis);
    const View slices = Operand(table.dtype(), shape);
    const IndexPolicy policy = {in_.UpTo(BadIndex::kFill), in_.OneIn(2)};
    if (!adds && in_.OneIn(2))
      return Gather(on_, table, indices, axis, slices, {policy});

    if (indices.num_elements() > kMaxScattered ||
        (shape.ok() && shape->NumElements().value_or(0) > kMaxScattered)) {
      return absl::CancelledError();
    }
    std::vector<uint8_t> scratch(
        *ScatterScratchBytes(on_, indices.num_elements()));
    return (adds ? ScatterAdd : Scatter)(on_, slices, indices, axis, table,
                                         {policy, false, ViewOf(scratch)});
  }

  absl::Status Arrange(DType dtype) {
    const View from = Operand(dtype);
    const Shape& shape = from.shape();
    if (in_.OneIn(3)) {
      const Dims repeats = in_.Extents(in_.Rank());
      return Tile(on_, from, repeats,
                  Operand(dtype, InferTile(shape, repeats)));
    }
    if (in_.OneIn(2)) {
      const int count = in_.Below(4);
      const Dims shifts = in_.Numbers(count);
      const Dims axes = in_.Axes(count, from.rank());
      return Roll(on_, from, shifts, axes, Operand(dtype, shape));
    }
    std::vector<PadWidth> widths(from.rank());
    for (PadWidth& width : widths) width = {in_.Number(), in_.Number()};
    const PadMode mode = in_.UpTo(PadMode::kWrap);
    return Pad(on_, from, widths, mode,
               Operand(dtype, InferPad(shape, widths, mode)));
  }

  absl::Status Dispatch() {
    const DType dtype = in_.AnyDType();
    switch (in_.Below(10)) {
      case 0: {
        const View from = Operand(dtype);
        return Copy(on_, from, Operand(dtype, from.shape()));
      }
      case 1: {
        std::vector<View> from;
        std::vector<View> to;
        for (int count = in_.Below(4); count > 0; --count) {
          from.push_back(Operand(IntegerDType()));
          to.push_back(in_.OneIn(8)
                           ? from.back()
                           : Operand(IntegerDType(), from.back().shape()));
        }
        return CopyMany(on_, from, to, Converting{});
      }
      case 2:
        return Fill(on_, Scalar(), Operand(dtype));
      case 3: {
        const BinaryOp op = in_.UpTo(BinaryOp::kGreaterEqual);
        const View a = Operand(IntegerDType());
        const View b =
            in_.OneIn(2) ? Operand(a.dtype()) : Operand(a.dtype(), a.shape());
        if (in_.OneIn(4)) return Binary(on_, op, a, b, a);
        return Binary(on_, op, a, b,
                      Operand(ResultDType(op, a.dtype()),
                              InferBroadcast(a.shape(), b.shape())));
      }
      case 4:
      case 5:
        return Join(dtype);
      case 6:
      case 7:
        return Index(dtype);
      default:
        return Arrange(dtype);
    }
  }

  Input in_;
  const Backend& on_;
  Arena arena_ = Noise();
  Arena before_ = arena_;
  int64_t used_ = 0;
};

bool Same(const Arena& a, const Arena& b) {
  return std::memcmp(a.data(), b.data(), kArenaBytes) == 0;
}

}  // namespace

bool Ops(Input& in, const Backend& on) {
  const ReferenceBackend reference;
  Call expected(in, reference);
  const absl::Status status = expected.Make();
  Call actual(in, on);
  Require(actual.Make().code() == status.code(),
          "an op returns what the reference does");
  Require(Same(actual.after(), expected.after()),
          "an op writes what the reference does");
  // A data error is not a refusal.
  const bool accepted =
      status.ok() || status == ZeroDivisorError() ||
      absl::StrContains(status.message(), "for an axis of extent");
  Require(accepted || Same(actual.after(), actual.before()),
          "a refusal writes nothing");
  return status.ok();
}

}  // namespace restride::fuzz
