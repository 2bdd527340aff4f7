// The host's time for a GPU op, up to but not including the launch: validation,
// planning and launch selection.

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "benchmark/benchmark.h"
#include "restride/gpu/backend.h"
#include "restride/gpu/kernel.h"
#include "restride/kernels/arithmetic.h"
#include "restride/kernels/copy.h"
#include "restride/kernels/indexing.h"
#include "restride/kernels/join.h"
#include "restride/testing/gpu/dry.h"

namespace restride::test {
namespace {

constexpr DType kF16 = DType::kF16;

// With `first_call`, each call has a new back end, and so no plans.
template <typename Op>
void Time(benchmark::State& state, Op op, bool first_call = false) {
  const GpuBackend on =
      DryBackend([](const gpu::Launch&) { return absl::OkStatus(); });
  for (auto _ : state) {
    const absl::Status status =
        first_call ? op(GpuBackend(on.runtime())) : op(on);
    if (!status.ok()) state.SkipWithError(status.ToString());
  }
}

void SmallSlice(benchmark::State& state) {
  AddressSpace memory;
  const View from = memory.Dense(kF16, {8, 32, 128}).Slice(2, {3, 67});
  const View to = memory.Dense(kF16, {8, 32, 64});
  Time(state, [&](const Backend& on) { return Copy(on, from, to); });
}
BENCHMARK(SmallSlice);

void SmallConcat(benchmark::State& state) {
  AddressSpace memory;
  const auto count = static_cast<int>(state.range(0));
  const std::vector<ConstView> pieces = memory.Many(count, kF16, {8, 256});
  const View whole = memory.Dense(kF16, {8, int64_t{256} * count});
  Time(state, [&](const Backend& on) { return Concat(on, pieces, 1, whole); });
}
BENCHMARK(SmallConcat)->Arg(2)->Arg(4)->Arg(500);

void SmallAdd(benchmark::State& state) {
  AddressSpace memory;
  const View a = memory.Dense(kF16, {8, 128});
  const View b = memory.Dense(kF16, {128});
  const View sum = memory.Dense(kF16, {8, 128});
  Time(state, [&](const Backend& on) { return Add(on, a, b, sum); });
}
BENCHMARK(SmallAdd);

void SmallGather(benchmark::State& state) {
  AddressSpace memory;
  const View table = memory.Dense(kF16, {32000, 4096});
  const View indices = memory.Dense(DType::kI64, {8});
  const View rows = memory.Dense(kF16, {8, 4096});
  Time(state,
       [&](const Backend& on) { return Gather(on, table, indices, 0, rows); });
}
BENCHMARK(SmallGather);

void Transpose(benchmark::State& state, DType dtype, const Shape& shape) {
  AddressSpace memory;
  const View from = memory.Dense(dtype, shape).Permute({1, 0, 2});
  const View to = memory.Dense(dtype, from.shape());
  Time(
      state, [&](const Backend& on) { return Copy(on, from, to); },
      /*first_call=*/state.range(0) != 0);
}
BENCHMARK_CAPTURE(Transpose, halves, kF16, {1000, 1000, 1})
    ->ArgName("first_call")
    ->DenseRange(0, 1);
// No swizzle suits these, so the search runs to its end.
BENCHMARK_CAPTURE(Transpose, rows_of_7_bytes, DType::kU8, {500, 500, 7})
    ->ArgName("first_call")
    ->DenseRange(0, 1);

}  // namespace
}  // namespace restride::test
