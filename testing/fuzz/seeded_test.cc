// The fuzzers' bodies on seeded random bytes, with any compiler.

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "gtest/gtest.h"
#include "restride/cpu/backend.h"
#include "restride/gpu/backend.h"
#include "restride/gpu/tuning.h"
#include "restride/kernels/indexing.h"
#include "restride/testing/emulator/emulator.h"
#include "restride/testing/fuzz/input.h"
#include "restride/testing/fuzz/targets.h"
#include "restride/testing/random.h"

namespace restride::fuzz {
namespace {

// A body aborts on a fault. It must also see both verdicts often.
void RunInputs(int count, absl::FunctionRef<bool(Input&)> body) {
  test::Random random(count);
  int accepted = 0;
  std::vector<uint8_t> bytes(256);
  for (int i = 0; i < count; ++i) {
    for (uint8_t& byte : bytes) byte = random.Below(256);
    Input in(bytes);
    accepted += body(in) ? 1 : 0;
  }
  EXPECT_GT(accepted, count / 10);
  EXPECT_LT(accepted, count - count / 10);
}

TEST(SeededTest, Views) { RunInputs(40000, Views); }
TEST(SeededTest, Inference) { RunInputs(60000, Inference); }
TEST(SeededTest, DLPack) { RunInputs(20000, DLPack); }

TEST(SeededTest, OpsOnTheCpu) {
  const CpuBackend cpu;
  RunInputs(20000, [&](Input& in) { return Ops(in, cpu); });
}

TEST(SeededTest, OpsOnTheEmulator) {
  gpu::EmulatorOptions options;
  options.device = {};
  const GpuBackend gpu(gpu::MakeEmulator(options), nullptr, gpu::EagerTiles());
  RunInputs(10000, [&](Input& in) { return Ops(in, gpu); });
}

// The reference would visit each index, and so the fuzzer leaves this out.
TEST(ExtremesTest, CountlessIndicesIntoAnEmptyTable) {
  const int32_t zero[1] = {};
  const ConstView zeros = ViewOf(zero).BroadcastTo({int64_t{1} << 60});
  const View table(nullptr, 0, DType::kI32, Layout::RowMajor({0}));
  EXPECT_EQ(Scatter(CpuBackend(), zeros, zeros, 0, table).code(),
            absl::StatusCode::kOutOfRange);
}

}  // namespace
}  // namespace restride::fuzz
