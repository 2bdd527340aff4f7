// The ops that move elements to places that shapes alone decide.

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "restride/kernels/arrange.h"
#include "restride/kernels/copy.h"
#include "restride/kernels/join.h"
#include "restride/python/call.h"
#include "restride/python/errors.h"
#include "restride/python/function.h"
#include "restride/python/module.h"
#include "restride/python/values.h"
#include "restride/shape/infer_join.h"
#include "restride/shape/infer_ops.h"

namespace restride::python {
namespace {

Overflow ToOverflow(nb::handle saturate) {
  return ToBool(saturate, false) ? Overflow::kSaturate : Overflow::kIeee;
}

void CheckOutputIs(const char* op, const View& output, DType dtype) {
  if (output.dtype() == dtype) return;
  Raise(PyExc_ValueError, op, ": the output is ", output.dtype(),
        ", but dtype is ", dtype);
}

// An op of one input and one output of the same dtype. `infer()` gives the
// output's shape, and `op(backend, output)` runs it.
template <typename Infer, typename Op>
nb::object Rearrange(Call& call, const ConstView& input, nb::handle out,
                     Infer infer, Op op) {
  nb::object result;
  const View output = call.Output(out, input.dtype(), infer, result);
  call.Run([&](const Backend& on) { return op(on, output); });
  return call.Finish(std::move(result));
}

// The outputs of an op that has many: the caller's, or new ones.
class OutputList {
 public:
  OutputList(Call& call, nb::handle out) : call_(call), out_(out) {
    if (out) results_ = call.Destinations(out, views_);
  }

  const Views<View>& views() const { return views_; }

  // Allocates `count` outputs, of which `like(i)` gives the shape and the
  // dtype.
  template <typename Like>
  void Allocate(const char* op, int64_t count, Like like) {
    Check(CheckOperandCount(op, "output", count));
    nb::list results;
    views_.reserve(count);
    for (int64_t i = 0; i < count; ++i) {
      nb::object result;
      const auto [shape, dtype] = like(i);
      views_.push_back(call_.Allocate(shape, dtype, result));
      results.append(result);
    }
    results_ = std::move(results);
  }

  nb::object Finish() {
    if (out_) return nb::borrow(out_);
    for (size_t i = 0; i < views_.size(); ++i)
      results_[i] = call_.Finish(results_[i]);
    return results_;
  }

 private:
  Call& call_;
  nb::handle out_;
  nb::object results_;
  Views<View> views_;
};

using Like = std::pair<const Shape&, DType>;

nb::object CopyOp(const Arguments& arguments) {
  Call call("Copy");
  const ConstView x = call.Source(arguments[0]);
  return Rearrange(
      call, x, arguments[1], [&]() -> const Shape& { return x.shape(); },
      [&](const Backend& on, const View& output) {
        return Copy(on, x, output);
      });
}

nb::object CastOp(const Arguments& arguments) {
  const auto [object, dtype, out, saturate] = First<4>(arguments);
  if (!dtype && !out) Raise(PyExc_TypeError, "cast() needs dtype or out");
  const Overflow overflow = ToOverflow(saturate);
  Call call("Cast");
  const ConstView x = call.Source(object);
  const DType wanted = dtype ? ToDType(dtype) : x.dtype();
  nb::object result;
  const View output = call.Output(
      out, wanted, [&]() -> const Shape& { return x.shape(); }, result);
  if (dtype) CheckOutputIs("Cast", output, wanted);
  call.Run([&](const Backend& on) { return Cast(on, x, output, overflow); });
  return call.Finish(std::move(result));
}

nb::object CopyManyOp(const Arguments& arguments) {
  const auto [xs, out, convert, saturate] = First<4>(arguments);
  Conversion conversion;
  if (ToBool(convert, false)) conversion = {ToOverflow(saturate)};
  Call call("CopyMany");
  Views<ConstView> inputs;
  call.Sources(xs, inputs);
  OutputList outputs(call, out);
  if (!out) {
    outputs.Allocate("CopyMany", inputs.size(), [&](int64_t i) {
      return Like(inputs[i].shape(), inputs[i].dtype());
    });
  }
  call.Run([&](const Backend& on) {
    return CopyMany(on, inputs, outputs.views(), conversion);
  });
  return outputs.Finish();
}

template <bool kStacked>
nb::object JoinOp(const Arguments& arguments) {
  constexpr const char* kOp = kStacked ? "Stack" : "Concat";
  const auto [xs, along, out, dtype, saturate] = First<5>(arguments);
  const int64_t axis = ToInt(along, "axis", 0);
  Conversion conversion;
  if (dtype) conversion = {ToOverflow(saturate)};
  Call call(kOp);
  Views<ConstView> inputs;
  call.Sources(xs, inputs);
  if (inputs.empty()) Raise(PyExc_ValueError, kOp, ": there are no inputs");
  const DType wanted = dtype ? ToDType(dtype) : inputs[0].dtype();
  const auto infer = [&] {
    JoinInference whole(kOp, "input", kStacked);
    Check(whole.Start(inputs[0].shape(), axis));
    for (size_t i = 1; i < inputs.size(); ++i)
      Check(whole.Add(inputs[i].shape()));
    return whole.Finish();
  };
  nb::object result;
  const View output = call.Output(out, wanted, infer, result);
  if (dtype) CheckOutputIs(kOp, output, wanted);
  call.Run([&](const Backend& on) {
    return kStacked ? Stack(on, inputs, axis, output, conversion)
                    : Concat(on, inputs, axis, output, conversion);
  });
  return call.Finish(std::move(result));
}

// `sizes` is a list of them, or a number of equal parts.
std::vector<Shape> PieceShapes(const Shape& whole, nb::handle sizes,
                               int64_t axis, Uneven uneven) {
  if (!IsInt(sizes))
    return Unwrap(InferSplit(whole, ToInts(sizes, "sizes"), axis));
  const int64_t extent = whole[Unwrap(whole.Axis("Split", axis))];
  return Unwrap(InferSplit(
      whole, Unwrap(EqualSizes(extent, ToInt(sizes, "sizes"), uneven)), axis));
}

nb::object SplitOp(const Arguments& arguments) {
  const auto [object, sizes, along, out, uneven] = First<5>(arguments);
  if (!sizes && !out) Raise(PyExc_TypeError, "split() needs sizes or out");
  const int64_t axis = ToInt(along, "axis", 0);
  const auto policy = ToEnum<Uneven>(
      uneven, "uneven", {"refuse", "larger_first", "smaller_last"});
  Call call("Split");
  const ConstView x = call.Source(object);
  OutputList outputs(call, out);
  if (sizes) {
    const std::vector<Shape> shapes =
        PieceShapes(x.shape(), sizes, axis, policy);
    if (!out)
      outputs.Allocate("Split", shapes.size(),
                       [&](int64_t i) { return Like(shapes[i], x.dtype()); });
    if (outputs.views().size() != shapes.size()) {
      Raise(PyExc_ValueError, "Split: there are ", shapes.size(), " sizes but ",
            outputs.views().size(), " outputs");
    }
    for (int64_t i = 0; i < static_cast<int64_t>(shapes.size()); ++i) {
      Check(CheckShape("Split", outputs.views()[i], {"output", i}, shapes[i]));
    }
  }
  call.Run(
      [&](const Backend& on) { return Split(on, x, axis, outputs.views()); });
  return outputs.Finish();
}

nb::object UnstackOp(const Arguments& arguments) {
  const auto [object, along, out] = First<3>(arguments);
  const int64_t axis = ToInt(along, "axis", 0);
  Call call("Unstack");
  const ConstView x = call.Source(object);
  OutputList outputs(call, out);
  if (!out) {
    const Shape piece = Unwrap(InferUnstack(x.shape(), axis));
    outputs.Allocate("Unstack",
                     x.shape()[Unwrap(x.shape().Axis("Unstack", axis))],
                     [&](int64_t) { return Like(piece, x.dtype()); });
  }
  call.Run(
      [&](const Backend& on) { return Unstack(on, x, axis, outputs.views()); });
  return outputs.Finish();
}

nb::object FillOp(const Arguments& arguments) {
  const auto [value, out] = First<2>(arguments);
  Call call("Fill");
  const View output = call.Destination(out);
  const Scalar scalar = ToScalar(value, output.dtype());
  call.Run([&](const Backend& on) { return Fill(on, scalar, output); });
  return nb::borrow(out);
}

using PadWidths = absl::InlinedVector<PadWidth, kInlineRank>;

// As numpy.pad takes them: one width or one pair for all axes, or a pair each.
PadWidths ToPadWidths(nb::handle value, int rank) {
  const auto pair = [](nb::handle ends) {
    const Dims widths = ToInts(ends, "widths");
    if (widths.empty() || widths.size() > 2)
      Raise(PyExc_ValueError, "Pad: ", Listed{widths}, " is no pair of widths");
    return PadWidth{widths.front(), widths.back()};
  };
  if (IsInt(value)) return PadWidths(rank, pair(value));
  const nb::tuple items = ToTuple(value, "widths");
  if (!items.empty() && IsInt(items[0])) return PadWidths(rank, pair(items));
  if (items.size() == 1) return PadWidths(rank, pair(items[0]));
  PadWidths widths;
  for (const nb::handle item : items) widths.push_back(pair(item));
  return widths;
}

nb::object PadOp(const Arguments& arguments) {
  const auto [object, ends, mode, value, out] = First<5>(arguments);
  Call call("Pad");
  const ConstView x = call.Source(object);
  const PadWidths widths = ToPadWidths(ends, x.rank());
  Padding padding = ToScalar(value, x.dtype());
  padding.mode =
      ToEnum<PadMode>(mode, "mode", {"constant", "edge", "reflect", "wrap"});
  return Rearrange(
      call, x, out,
      [&] { return Unwrap(InferPad(x.shape(), widths, padding.mode)); },
      [&](const Backend& on, const View& output) {
        return Pad(on, x, widths, padding, output);
      });
}

nb::object RollOp(const Arguments& arguments) {
  Call call("Roll");
  const ConstView x = call.Source(arguments[0]);
  const Dims shifts = ToInts(arguments[1], "shifts");
  const Dims axes = ToInts(arguments[2], "axes");
  return Rearrange(
      call, x, arguments[3], [&]() -> const Shape& { return x.shape(); },
      [&](const Backend& on, const View& output) {
        return Roll(on, x, shifts, axes, output);
      });
}

nb::object TileOp(const Arguments& arguments) {
  Call call("Tile");
  const ConstView x = call.Source(arguments[0]);
  const Dims repeats = ToInts(arguments[1], "repeats");
  return Rearrange(
      call, x, arguments[2],
      [&] {
        // Inference takes -1 for an unknown count, which an allocator would
        // word badly.
        Shape shape = Unwrap(InferTile(x.shape(), repeats));
        if (shape.HasUnknown() || !shape.NumElements().ok()) {
          Raise(PyExc_ValueError, "Tile: repeats ", Listed{repeats},
                " are negative, or make 2^63 elements or more");
        }
        return shape;
      },
      [&](const Backend& on, const View& output) {
        return Tile(on, x, repeats, output);
      });
}

}  // namespace

void DefineMovementOps(nb::module_& module) {
  Define<CopyOp>(module, "copy(x, *, out=None)",
                 "Copies x, which broadcasts to out, bit for bit.");
  Define<CastOp>(module, "cast(x, dtype=None, *, out=None, saturate=False)",
                 "Copies x to another real dtype. With saturate, a value too "
                 "large for an fp8 dtype becomes its largest.");
  Define<CopyManyOp>(
      module, "copy_many(xs, *, out=None, convert=False, saturate=False)",
      "Copies each of xs to its own output, in one pass. With convert, as "
      "cast() does.");
  Define<JoinOp<false>>(
      module, "concat(xs, axis=0, *, out=None, dtype=None, saturate=False)",
      "Joins xs along an axis that they have. With dtype, each is cast on the "
      "way.");
  Define<JoinOp<true>>(
      module, "stack(xs, axis=0, *, out=None, dtype=None, saturate=False)",
      "Joins xs along a new axis. With dtype, each is cast on the way.");
  Define<SplitOp>(module,
                  "split(x, sizes=None, axis=0, *, out=None, uneven='refuse')",
                  "Copies x into pieces. sizes is a list, in which one -1 "
                  "takes the rest, or a number of "
                  "equal parts; without it, out gives the sizes. uneven may be "
                  "'larger_first' or 'smaller_last'.");
  Define<UnstackOp>(module, "unstack(x, axis=0, *, out=None)",
                    "Copies each position of an axis to an array of its own.");
  Define<FillOp>(module, "fill(value, *, out)", "Sets every element of out.");
  Define<PadOp>(
      module, "pad(x, widths, mode='constant', value=0, *, out=None)",
      "As numpy.pad, in the modes 'constant', 'edge', 'reflect' and 'wrap'.");
  Define<RollOp>(module, "roll(x, shifts, axes, *, out=None)",
                 "As numpy.roll, with one shift for each of axes.");
  Define<TileOp>(module, "tile(x, repeats, *, out=None)", "As numpy.tile.");
}

}  // namespace restride::python
