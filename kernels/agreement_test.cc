// Seeded properties: views agree with an index map, and inference agrees with
// execution, also when any of the extents are replaced by unknowns.

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "restride/cpu/reference/backend.h"
#include "restride/kernels/allocating.h"
#include "restride/shape/broadcast.h"
#include "restride/shape/infer_join.h"
#include "restride/shape/infer_view.h"
#include "restride/shape/test_helpers.h"
#include "restride/testing/layouts.h"
#include "restride/testing/view_steps.h"

namespace restride::test {
namespace {

using Shapes = std::vector<Shape>;
using Tensors = std::vector<Tensor>;

Shape WithUnknowns(Random& random, Shape shape) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (random.Percent(35)) shape[axis] = kUnknown;
  }
  return shape;
}

// What was inferred from less may say less, but nothing else.
bool Admits(const absl::StatusOr<Shape>& partial, const Shape& actual) {
  return partial.ok() && partial->IsCompatibleWith(actual);
}

void ExpectAgreement(Random& random, const ViewStep& step, const View& from) {
  const View view = step.apply(from);
  const absl::StatusOr<Shape> inferred = step.infer(from.shape());
  ASSERT_EQ(inferred.ok(), step.result.has_value()) << inferred.status();
  ASSERT_EQ(view.ok(), step.result && !step.needs_copy) << view.status();
  if (!view.ok()) return;

  ASSERT_EQ(view.shape(), Shape(step.result->shape));
  ASSERT_EQ(*inferred, view.shape());
  const Shape partial = WithUnknowns(random, from.shape());
  ASSERT_TRUE(Admits(step.infer(partial), view.shape())) << partial;

  const std::vector<int64_t>& positions = step.result->positions;
  ASSERT_EQ(Positions(view.layout()), positions);
  ASSERT_EQ(view.num_elements(), positions.size());
  if (positions.empty()) return;
  const auto [lowest, highest] =
      std::minmax_element(positions.begin(), positions.end());
  ASSERT_EQ(view.data(), view.storage() + positions[0]);
  ASSERT_EQ(view.span_begin(), view.storage() + *lowest);
  ASSERT_EQ(view.span_end(), view.storage() + *highest + 1);
  const auto jumps = [](int64_t a, int64_t b) { return b != a + 1; };
  ASSERT_EQ(view.is_contiguous(),
            std::adjacent_find(positions.begin(), positions.end(), jumps) ==
                positions.end());
}

TEST(Agreement, ViewsFollowTheIndexMap) {
  Random random(1);
  std::map<std::string, int> moved_data;
  for (int chain = 0; chain < 2000; ++chain) {
    const Shape base =
        DrawShape(random, random.LogUniform(1, 200), /*max_rank=*/5);
    IndexMap map = IndexMap::Dense(base);
    std::vector<uint8_t> storage(map.positions.size());
    View view = ViewOf(storage).Reshape(base.dims());
    for (int i = 0; i < 6; ++i) {
      const ViewStep step = DrawViewStep(random, map);
      ASSERT_NO_FATAL_FAILURE(ExpectAgreement(random, step, view))
          << step.name << " of " << Text(view.layout());
      if (!step.result || step.needs_copy) continue;
      view = step.apply(view);
      map = *step.result;
      moved_data[step.name.substr(0, step.name.find(' '))] +=
          view.num_elements() > 1;
    }
  }
  EXPECT_EQ(moved_data.size(), 10);
  for (const auto& [name, count] : moved_data) EXPECT_GT(count, 50) << name;
}

// A call whose arguments are drawn with no care for whether they suit.
struct Call {
  Shapes inputs;
  std::function<absl::StatusOr<Shapes>(const Shapes&)> infer;
  std::function<absl::Status(const Backend&, const Tensors& in,
                             const Tensors& out)>
      run;
};

absl::StatusOr<Shapes> One(const absl::StatusOr<Shape>& shape) {
  if (!shape.ok()) return shape.status();
  return Shapes{*shape};
}

Dims DrawList(Random& random, int size, int64_t low, int64_t high) {
  Dims list(size);
  for (int64_t& value : list) value = random.Uniform(low, high);
  return list;
}

// Differs from `shape` in one extent, or else in rank.
Shape Disturbed(Random& random, Shape shape) {
  if (shape.rank() == 0 || random.Percent(20)) {
    shape.Insert(0, 2);
  } else {
    int64_t& extent = shape[random.Below(shape.rank())];
    extent = extent == 1 ? 2 : 1;
  }
  return shape;
}

enum Kind {
  kConcat,
  kStack,
  kSplit,
  kUnstack,
  kPad,
  kRoll,
  kTile,
  kGather,
  kAdd,
  kKindsOfCall
};

Call DrawCall(Random& random, int kind) {
  const Shape a =
      DrawList(random, random.Below(4), random.Percent(15) ? 0 : 1, 3);
  const Shape b = random.Percent(50) ? a : Disturbed(random, a);
  const int64_t axis = random.Uniform(-a.rank() - 1, a.rank());
  const int length = a.rank() + random.Pick({0, 0, 0, 0, 1});
  const Dims counts = DrawList(random, length, 0, 3);
  using In = const Shapes&;
  using Operands = const Tensors&;
  switch (kind) {
    case kConcat:
      return {{a, b, a},
              [=](In s) { return One(InferConcat(s, axis)); },
              [=](const Backend& on, Operands in, Operands out) {
                return Concat(on, in, axis, out[0]);
              }};
    case kStack:
      return {{a, b},
              [=](In s) { return One(InferStack(s, axis)); },
              [=](const Backend& on, Operands in, Operands out) {
                return Stack(on, in, axis, out[0]);
              }};
    case kSplit:
      return {{a},
              [=](In s) { return InferSplit(s[0], {1, -1, 0}, axis); },
              [=](const Backend& on, Operands in, Operands out) {
                return Split(on, in[0], axis, out);
              }};
    case kUnstack: {
      const absl::StatusOr<int> at = a.Axis("test", axis);
      if (at.ok() && a[*at] == 0) return DrawCall(random, kind);
      return {{a},
              [=](In s) -> absl::StatusOr<Shapes> {
                RESTRIDE_ASSIGN_OR_RETURN(const Shape piece,
                                          InferUnstack(s[0], axis));
                return Shapes(a[*at], piece);
              },
              [=](const Backend& on, Operands in, Operands out) {
                return Unstack(on, in[0], axis, out);
              }};
    }
    case kPad: {
      std::vector<PadWidth> widths;
      for (const int64_t before : counts)
        widths.push_back({before, random.Uniform(-1, 9)});
      const auto mode = static_cast<PadMode>(random.Below(4));
      return {{a},
              [=](In s) { return One(InferPad(s[0], widths, mode)); },
              [=](const Backend& on, Operands in, Operands out) {
                return Pad(on, in[0], widths, mode, out[0]);
              }};
    }
    case kRoll:
      return {{a},
              [=](In s) { return One(InferRoll(s[0], {5}, {axis})); },
              [=](const Backend& on, Operands in, Operands out) {
                return Roll(on, in[0], {5}, {axis}, out[0]);
              }};
    case kTile:
      return {{a},
              [=](In s) { return One(InferTile(s[0], counts)); },
              [=](const Backend& on, Operands in, Operands out) {
                return Tile(on, in[0], counts, out[0]);
              }};
    case kGather:
      return {{a, counts},
              [=](In s) { return One(InferGather(s[0], s[1], axis)); },
              [=](const Backend& on, Operands in, Operands out) {
                return Gather(on, in[0], in[1], axis, out[0],
                              {{BadIndex::kSkip}});
              }};
    default:
      return {{a, counts},
              [=](In s) { return One(InferBroadcast(s[0], s[1])); },
              [=](const Backend& on, Operands in, Operands out) {
                return Add(on, in[0], in[1], out[0]);
              }};
  }
}

absl::Status Execute(const Call& call, const Shapes& outputs) {
  const ReferenceBackend on;
  const auto zeros = [&](const Shapes& shapes) {
    Tensors tensors;
    for (const Shape& shape : shapes)
      tensors.push_back(*Fill(on, {}, DType::kI32, shape));
    return tensors;
  };
  return call.run(on, zeros(call.inputs), zeros(outputs));
}

TEST(Agreement, OpsTakeExactlyTheInferredShapes) {
  Random random(2);
  int accepted[kKindsOfCall] = {};
  for (int i = 0; i < 500 * kKindsOfCall; ++i) {
    const int kind = i % kKindsOfCall;
    const Call call = DrawCall(random, kind);
    SCOPED_TRACE(
        absl::StrCat("call ", i, " of kind ", kind, ": ", Text(call.inputs)));
    const absl::StatusOr<Shapes> inferred = call.infer(call.inputs);
    if (!inferred.ok()) {
      // Split takes its sizes from its outputs, and empty ones do add up.
      const Shapes guess(kind == kSplit ? 3 : 1, call.inputs[0]);
      const bool all_empty = kind == kSplit && *guess[0].NumElements() == 0;
      ASSERT_TRUE(all_empty || !Execute(call, guess).ok());
      continue;
    }
    ++accepted[kind];
    ASSERT_EQ(Execute(call, *inferred), absl::OkStatus());
    Shapes wrong = *inferred;
    wrong.back() = Disturbed(random, wrong.back());
    // As in NumPy, arithmetic may broadcast further to fill its output.
    const bool fits =
        kind == kAdd && InferBroadcastTo(inferred->back(), wrong.back()).ok();
    ASSERT_EQ(Execute(call, wrong).ok(), fits) << Text(wrong);

    Shapes partial;
    for (const Shape& shape : call.inputs)
      partial.push_back(WithUnknowns(random, shape));
    const absl::StatusOr<Shapes> vague = call.infer(partial);
    ASSERT_EQ(vague.status(), absl::OkStatus());
    for (size_t j = 0; j < inferred->size(); ++j) {
      ASSERT_TRUE(Admits(vague->at(j), inferred->at(j)))
          << Text(partial) << " gave " << Text(*vague);
    }
  }
  for (const int count : accepted) EXPECT_GT(count, 100);
}

TEST(Agreement, PaddleBroadcastWithUnknowns) {
  Random random(3);
  int accepted = 0;
  for (int i = 0; i < 3000; ++i) {
    const Shape a = DrawList(random, random.Below(5), 1, 3);
    const Shape b = DrawList(random, random.Below(4), 1, 3);
    const int64_t axis = random.Uniform(-1, 3);
    const absl::StatusOr<AxisBroadcast> known = InferAxisBroadcast(a, b, axis);
    if (!known.ok()) continue;
    ++accepted;
    const absl::StatusOr<AxisBroadcast> vague = InferAxisBroadcast(
        WithUnknowns(random, a), WithUnknowns(random, b), axis);
    ASSERT_EQ(vague.status(), absl::OkStatus());
    ASSERT_TRUE(Admits(vague->result, known->result));
    if (vague->general) continue;
    ASSERT_FALSE(known->general);
    ASSERT_TRUE(Admits(Shape{vague->pre, vague->n, vague->post},
                       {known->pre, known->n, known->post}));
  }
  EXPECT_GT(accepted, 500);
}

}  // namespace
}  // namespace restride::test
