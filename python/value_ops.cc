// Arithmetic, comparisons and indexing: the ops whose data can be in error.

#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "restride/kernels/arithmetic.h"
#include "restride/kernels/indexing.h"
#include "restride/python/call.h"
#include "restride/python/errors.h"
#include "restride/python/function.h"
#include "restride/python/module.h"
#include "restride/python/values.h"
#include "restride/shape/broadcast.h"
#include "restride/shape/infer_ops.h"
#include "restride/shape/status.h"

namespace restride::python {
namespace {

DataErrors ToDataErrors(bool possible, nb::handle check) {
  if (!possible) return DataErrors::kNone;
  return ToBool(check, true) ? DataErrors::kRaised : DataErrors::kDeferred;
}

constexpr bool RoundsQuotient(BinaryOp op) {
  return op == BinaryOp::kDivTrunc || op == BinaryOp::kDivFloor;
}

nb::object RunBinary(BinaryOp op, const Arguments& arguments) {
  const auto [first, second, out, axis, check] = First<5>(arguments);
  const std::string_view name = OpName(op);
  Call call(name);
  const ConstView a = call.Source(first, {"the first input"});
  ConstView b = call.Source(second, {"the second input"});
  if (axis) {
    b = PlaceAtAxis(b, a.shape(), ToInt(axis, "axis"));
    Check(b.status());
  }
  const auto infer = [&] {
    return a.shape() == b.shape()
               ? a.shape()
               : Unwrap(InferBroadcast(a.shape(), b.shape(), name));
  };
  nb::object result;
  const View output =
      call.Output(out, ResultDType(op, a.dtype()), infer, result);
  call.Run([&](const Backend& on) { return Binary(on, op, a, b, output); },
           ToDataErrors(RoundsQuotient(op) && a.dtype() <= DType::kU64, check));
  return call.Finish(std::move(result));
}

template <BinaryOp kOp>
nb::object BinaryFunction(const Arguments& arguments) {
  return RunBinary(kOp, arguments);
}

template <BinaryOp kOp>
void DefineBinary(nb::module_& module, const char* name, const char* doc) {
  Define<BinaryFunction<kOp>>(
      module,
      absl::StrCat(name, "(a, b, *, out=None, axis=None",
                   RoundsQuotient(kOp) ? ", check=True)" : ")"),
      absl::StrCat(doc,
                   " The inputs have one dtype, and broadcast as in NumPy, or "
                   "with axis as in Paddle."));
}

IndexPolicy ToPolicy(nb::handle bad_index, nb::handle wrap_negative) {
  return {ToEnum<BadIndex>(bad_index, "bad_index",
                           {"error", "clamp", "skip", "fill"}),
          ToBool(wrap_negative, true)};
}

constexpr Operand kTheIndices = {"the index tensor"};

nb::object GatherOp(const Arguments& arguments) {
  const auto [x, positions, along, out, bad_index, wrap_negative, value,
              check] = arguments;
  const int64_t axis = ToInt(along, "axis", 0);
  Call call("Gather");
  const ConstView table = call.Source(x, {"the table"});
  const ConstView indices = call.Source(positions, kTheIndices);
  GatherOptions options = {ToPolicy(bad_index, wrap_negative),
                           ToScalar(value, table.dtype())};
  // A new array has nothing to keep where an index is skipped.
  if (!out && options.bad_index == BadIndex::kSkip)
    options.bad_index = BadIndex::kFill;
  nb::object result;
  const View output = call.Output(
      out, table.dtype(),
      [&] { return Unwrap(InferGather(table.shape(), indices.shape(), axis)); },
      result);
  call.Run(
      [&](const Backend& on) {
        return Gather(on, table, indices, axis, output, options);
      },
      ToDataErrors(options.bad_index == BadIndex::kError, check));
  return call.Finish(std::move(result));
}

template <bool kAdds>
nb::object ScatterOp(const Arguments& arguments) {
  const auto [x, positions, along, out, distinct, bad_index, wrap_negative,
              check] = arguments;
  const int64_t axis = ToInt(along, "axis", 0);
  ScatterOptions options = {
      ToPolicy(bad_index, wrap_negative), ToBool(distinct, false), {}};
  Call call(kAdds ? "ScatterAdd" : "Scatter");
  const ConstView values = call.Source(x, {"the value tensor"});
  const ConstView indices = call.Source(positions, kTheIndices);
  const View table = call.Destination(out, {"the table"});
  // The framework's allocator knows its streams and its graphs' memory.
  nb::object scratch;
  if (!options.distinct) {
    int64_t bytes = 0;
    call.Ask([&](const Backend& on) -> absl::Status {
      RESTRIDE_ASSIGN_OR_RETURN(
          bytes, ScatterScratchBytes(on, indices.num_elements()));
      return absl::OkStatus();
    });
    if (bytes > 0)
      options.scratch = call.Allocate({bytes}, DType::kU8, scratch);
  }
  call.Run(
      [&](const Backend& on) {
        return (kAdds ? ScatterAdd : Scatter)(on, values, indices, axis, table,
                                              options);
      },
      ToDataErrors(options.bad_index == BadIndex::kError, check));
  return nb::borrow(out);
}

}  // namespace

void DefineValueOps(nb::module_& module) {
  using Op = BinaryOp;
  DefineBinary<Op::kAdd>(module, "add", "a + b.");
  DefineBinary<Op::kSub>(module, "sub", "a - b.");
  DefineBinary<Op::kMul>(module, "mul", "a * b.");
  DefineBinary<Op::kDiv>(module, "div", "a / b, for floats.");
  DefineBinary<Op::kDivTrunc>(module, "div_trunc",
                              "a / b, rounded toward zero.");
  DefineBinary<Op::kDivFloor>(module, "div_floor", "a // b.");
  DefineBinary<Op::kMinimum>(module, "minimum",
                             "The lesser, or a NaN on either side.");
  DefineBinary<Op::kMaximum>(module, "maximum",
                             "The greater, or a NaN on either side.");
  DefineBinary<Op::kEqual>(module, "equal", "a == b.");
  DefineBinary<Op::kNotEqual>(module, "not_equal", "a != b.");
  DefineBinary<Op::kLess>(module, "less", "a < b.");
  DefineBinary<Op::kLessEqual>(module, "less_equal", "a <= b.");
  DefineBinary<Op::kGreater>(module, "greater", "a > b.");
  DefineBinary<Op::kGreaterEqual>(module, "greater_equal", "a >= b.");

  Define<GatherOp>(module,
                   "gather(x, indices, axis=0, *, out=None, bad_index='error', "
                   "wrap_negative=True, value=0, check=True)",
                   "As numpy.take. bad_index may be 'clamp', 'skip', or "
                   "'fill', which writes value.");
  constexpr const char* kScatter =
      "(x, indices, axis=0, *, out, distinct=False, bad_index='error', "
      "wrap_negative=True, check=True)";
  Define<ScatterOp<false>>(module, absl::StrCat("scatter", kScatter),
                           "out[..., indices, ...] = x. The last of a repeated "
                           "index wins; distinct promises that there is none.");
  Define<ScatterOp<true>>(module, absl::StrCat("scatter_add", kScatter),
                          "out[..., indices, ...] += x, in the order of the "
                          "indices, so every run gives the same bits.");
}

}  // namespace restride::python
