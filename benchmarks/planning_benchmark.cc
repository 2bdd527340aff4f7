// What a call costs before any data moves: making views, validating, planning.

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "benchmark/benchmark.h"
#include "restride/cpu/reference/backend.h"
#include "restride/kernels/copy.h"
#include "restride/kernels/join.h"
#include "restride/kernels/plan/join.h"
#include "restride/kernels/plan/plan.h"

namespace restride {
namespace {

// Plans the ops that are timed here, and moves nothing.
class PlanningBackend : public ReferenceBackend {
 public:
  absl::Status Copy(const ConstView& from, const View& to,
                    Overflow) const override {
    return Keep(plan::PlanCopy(from, to));
  }
  absl::Status Join(absl::Span<const ConstView> pieces, JoinAxis along,
                    const View& whole, Overflow) const override {
    return Keep(plan::PlanJoin(pieces, along, whole));
  }
  absl::Status Split(const ConstView& whole, JoinAxis along,
                     absl::Span<const View> pieces) const override {
    return Keep(plan::PlanSplit(whole, along, pieces));
  }

 private:
  template <typename Plan>
  static absl::Status Keep(Plan plan) {
    benchmark::DoNotOptimize(&plan);
    return absl::OkStatus();
  }
};

template <typename Call>
void Time(benchmark::State& state, int64_t operands, Call call) {
  const PlanningBackend on;
  for ([[maybe_unused]] auto iteration : state) {
    const absl::Status status = call(on);
    if (!status.ok()) return state.SkipWithError(status.ToString());
  }
  state.SetItemsProcessed(state.iterations() * operands);
}

// Slices all four axes, validates the copy and plans it.
void SliceOfRank4(benchmark::State& state) {
  std::vector<float> input(8 * 16 * 32 * 64);
  std::vector<float> output(6 * 12 * 15 * 40);
  const View from = ViewOf(input).Reshape({8, 16, 32, 64});
  const View to = ViewOf(output).Reshape({6, 12, 15, 40});
  Time(state, 1, [&](const Backend& on) {
    return Copy(
        on, from.Slice({{1, 2, 0, 8}, {7, -2, 30, 48}, {}, {1, 1, 2, 1}}), to);
  });
}
BENCHMARK(SliceOfRank4);

// Where many operands lie in memory.
enum class Pieces : uint8_t {
  kInOrder,   // One after another.
  kShuffled,  // Apart, in no order: outputs must be sorted to rule out overlap.
  kColumns,   // Shuffled columns of one matrix: all their spans meet.
};

struct ManyOperands {
  static constexpr int64_t kLength = 16;

  ManyOperands(int64_t count, Pieces where)
      : apart(count * kLength),
        joined(count * kLength),
        whole(ViewOf(joined).Reshape({kLength, count})) {
    const View rows =
        where == Pieces::kColumns
            ? ViewOf(apart).Reshape({kLength, count}).Permute({1, 0})
            : ViewOf(apart).Reshape({count, kLength});
    for (int64_t i = 0; i < count; ++i) outputs.push_back(rows.Select(0, i));
    if (where != Pieces::kInOrder)
      std::shuffle(outputs.begin(), outputs.end(), std::mt19937(1));
    inputs.assign(outputs.begin(), outputs.end());
  }

  std::vector<float> apart;
  std::vector<float> joined;
  View whole;
  std::vector<ConstView> inputs;
  std::vector<View> outputs;
};

void StackOf(benchmark::State& state) {
  const ManyOperands many(state.range(0), Pieces::kInOrder);
  Time(state, state.range(0), [&](const Backend& on) {
    return Stack(on, many.inputs, 1, many.whole);
  });
}

void UnstackInto(benchmark::State& state, Pieces where) {
  const ManyOperands many(state.range(0), where);
  Time(state, state.range(0), [&](const Backend& on) {
    return Unstack(on, many.whole, 1, many.outputs);
  });
}

std::vector<std::vector<int64_t>> Counts() { return {{2, 500, 10000, 100000}}; }

BENCHMARK(StackOf)->ArgsProduct(Counts());
BENCHMARK_CAPTURE(UnstackInto, in_order, Pieces::kInOrder)
    ->ArgsProduct(Counts());
BENCHMARK_CAPTURE(UnstackInto, shuffled, Pieces::kShuffled)
    ->ArgsProduct(Counts());
BENCHMARK_CAPTURE(UnstackInto, columns, Pieces::kColumns)
    ->ArgsProduct(Counts());

}  // namespace
}  // namespace restride
