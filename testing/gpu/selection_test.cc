// Launch selection by itself: limits, failures, Explain and the cache of plans.

#include <cstdint>
#include <numeric>
#include <ostream>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "restride/gpu/backend.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/tuning.h"
#include "restride/kernels/arithmetic.h"
#include "restride/kernels/arrange.h"
#include "restride/kernels/copy.h"
#include "restride/kernels/indexing.h"
#include "restride/kernels/join.h"
#include "restride/shape/status.h"
#include "restride/testing/emulator/emulator.h"
#include "restride/testing/gpu/dry.h"

namespace restride::test {
namespace {

using gpu::Family;
using ::testing::HasSubstr;

constexpr DType kU8 = DType::kU8;
constexpr DType kF16 = DType::kF16;
constexpr DType kF32 = DType::kF32;
constexpr DType kI64 = DType::kI64;

// An op on about n MiB, and the family that should do most of it.
struct Call {
  const char* name;
  Family family;
  absl::Status (*run)(const Backend& on, AddressSpace& m, int64_t n);

  absl::Status operator()(const Backend& on, int64_t n) const {
    AddressSpace memory;
    return run(on, memory, n);
  }
  friend void PrintTo(const Call& call, std::ostream* out) {
    *out << call.name;
  }
};

absl::Status ScatterRows(const Backend& on, AddressSpace& m, int64_t n,
                         bool add) {
  RESTRIDE_ASSIGN_OR_RETURN(const size_t scratch,
                            ScatterScratchBytes(on, n << 12));
  ScatterOptions options;
  options.scratch = m.Dense(kU8, {static_cast<int64_t>(scratch)});
  return (add ? ScatterAdd : Scatter)(on, m.Dense(kF32, {n << 12, 64}),
                                      m.Dense(kI64, {n << 12}), 0,
                                      m.Dense(kF32, {n << 10, 64}), options);
}

constexpr Call kCalls[] = {
    {"OneMisalignedRow", Family::kRows,
     [](const Backend& on, AddressSpace& m, int64_t n) {
       return Copy(on, m.Dense(kU8, {(n << 20) + 3}).Slice(0, {3, {}}),
                   m.Dense(kU8, {n << 20}));
     }},
    {"ConcatOfWidePieces", Family::kRows,
     [](const Backend& on, AddressSpace& m, int64_t n) {
       return Concat(on, m.Many(700, kF32, {n, 384}), 1,
                     m.Dense(kF32, {n, 268800}));
     }},
    {"TransposeOfBytes", Family::kTiles,
     [](const Backend& on, AddressSpace& m, int64_t n) {
       return Copy(on, m.Dense(kU8, {1024, n << 10}).Permute({1, 0}),
                   m.Dense(kU8, {n << 10, 1024}));
     }},
    {"UnstackOfColumns", Family::kTiles,
     [](const Backend& on, AddressSpace& m, int64_t n) {
       return Unstack(on, m.Dense(kF16, {n << 17, 3}), 1,
                      m.Many<View>(3, kF16, {n << 17}));
     }},
    {"StackOfManyColumns", Family::kTiles,
     [](const Backend& on, AddressSpace& m, int64_t n) {
       return Stack(on, m.Many(1024, kF32, {n << 8}), 1,
                    m.Dense(kF32, {n << 8, 1024}));
     }},
    {"FillWithGaps", Family::kFill,
     [](const Backend& on, AddressSpace& m, int64_t n) {
       return Fill(on, Scalar(),
                   m.Dense(kF32, {n << 13, 35}).Slice(1, {1, {}}));
     }},
    {"GatherOfRows", Family::kIndex,
     [](const Backend& on, AddressSpace& m, int64_t n) {
       return Gather(on, m.Dense(kF16, {n << 8, 512}), m.Dense(kI64, {n << 10}),
                     0, m.Dense(kF16, {n << 10, 512}));
     }},
    {"GatherOfBytes", Family::kIndex,
     [](const Backend& on, AddressSpace& m, int64_t n) {
       return Gather(on, m.Dense(kU8, {n << 20}), m.Dense(kI64, {n << 20}), 0,
                     m.Dense(kU8, {n << 20}));
     }},
    {"GatherAndTranspose", Family::kIndexTiles,
     [](const Backend& on, AddressSpace& m, int64_t n) {
       return Gather(on, m.Dense(kF32, {999, 256}), m.Dense(kI64, {n << 10}), 0,
                     m.Dense(kF32, {256, n << 10}).Permute({1, 0}));
     }},
    {"GatherOfColumns", Family::kIndexLines,
     [](const Backend& on, AddressSpace& m, int64_t n) {
       return Gather(on, m.Dense(kF16, {n << 10, 999}), m.Dense(kI64, {512}), 1,
                     m.Dense(kF16, {n << 10, 512}));
     }},
    {"ScatterOfColumns", Family::kIndexLines,
     [](const Backend& on, AddressSpace& m, int64_t n) {
       return Scatter(on, m.Dense(kF16, {n << 10, 512}), m.Dense(kI64, {512}),
                      1, m.Dense(kF16, {n << 10, 999}),
                      {{}, /*distinct=*/true});
     }},
    {"ScatterWithRepeats", Family::kAccumulate,
     [](const Backend& on, AddressSpace& m, int64_t n) {
       return ScatterRows(on, m, n, /*add=*/false);
     }},
    {"ScatterAddWithRepeats", Family::kAccumulate,
     [](const Backend& on, AddressSpace& m, int64_t n) {
       return ScatterRows(on, m, n, /*add=*/true);
     }},
    {"CastToMisalignedElements", Family::kMapElements,
     [](const Backend& on, AddressSpace& m, int64_t n) {
       return Cast(
           on, m.Dense(kF16, {n << 18}),
           m.Dense(kU8, {(n << 20) + 1}).Slice(0, {1, {}}).Reinterpret(kF32));
     }},
    {"AddBias", Family::kMapRows,
     [](const Backend& on, AddressSpace& m, int64_t n) {
       return Add(on, m.Dense(kF32, {n << 8, 1024}), m.Dense(kF32, {1024}),
                  m.Dense(kF32, {n << 8, 1024}));
     }},
    {"CastAndTranspose", Family::kMapTiles,
     [](const Backend& on, AddressSpace& m, int64_t n) {
       return Cast(on, m.Dense(kU8, {n << 16, 3}).Permute({1, 0}),
                   m.Dense(kF32, {3, n << 16}));
     }},
};

constexpr int64_t kUsual = 64;
constexpr int64_t kHuge = int64_t{1} << 20;

class SelectionTest : public ::testing::TestWithParam<Call> {};

// A count that wrapped would also leave the grids short.
TEST_P(SelectionTest, ATebibyteKeepsToBothVendorsLimits) {
  for (const gpu::Limits& limits : {gpu::CudaLimits(), gpu::HipLimits()}) {
    double blocks = 0;
    const GpuBackend on = DryBackend(
        [&](const gpu::Launch& launch) {
          blocks += launch.blocks;
          return absl::OkStatus();
        },
        limits);
    ASSERT_EQ(GetParam()(on, kUsual), absl::OkStatus());
    const double usual = std::exchange(blocks, 0);
    ASSERT_EQ(GetParam()(on, kHuge), absl::OkStatus());
    EXPECT_GT(blocks / kHuge, 0.7 * usual / kUsual)
        << "warps of " << limits.warp_size;
  }
}

TEST_P(SelectionTest, AFailedLaunchIsReturnedAndIsTheLast) {
  gpu::Limits limits = gpu::HipLimits();
  limits.max_blocks = 100;
  const absl::Status failure = absl::InternalError("the device is lost");
  for (const int failing : {1, 2, 3}) {
    int launches = 0;
    const GpuBackend on = DryBackend(
        [&](const gpu::Launch&) {
          return ++launches == failing ? failure : absl::OkStatus();
        },
        limits);
    EXPECT_EQ(GetParam()(on, kUsual), failure);
    EXPECT_EQ(launches, failing);
    EXPECT_EQ(GetParam()(on, kUsual), absl::OkStatus());
  }
}

TEST_P(SelectionTest, ExplainGivesTheFamilyAndLaunchesNothing) {
  const GpuBackend gpu = DryBackend(
      [](const gpu::Launch&) { return absl::InternalError("it launched"); });
  const auto notes =
      gpu.Explain([](const Backend& on) { return GetParam()(on, kUsual); });
  ASSERT_EQ(notes.status(), absl::OkStatus());
  EXPECT_THAT(*notes, HasSubstr(absl::StrCat(": ", NameOf(GetParam().family),
                                             ", since ")));
  EXPECT_THAT(*notes, HasSubstr("\nlaunch "));
}

INSTANTIATE_TEST_SUITE_P(Calls, SelectionTest, ::testing::ValuesIn(kCalls),
                         ::testing::PrintToStringParamName());

TEST(CallsTest, CoverEveryFamily) {
  std::set<Family> families;
  for (const Call& call : kCalls) families.insert(call.family);
  EXPECT_EQ(families.size(), static_cast<size_t>(Family::kCount));
}

int LaunchesOfConcat(const std::vector<ConstView>& pieces, int axis,
                     const View& whole) {
  int launches = 0;
  const GpuBackend on = DryBackend([&](const gpu::Launch&) {
    ++launches;
    return absl::OkStatus();
  });
  EXPECT_EQ(Concat(on, pieces, axis, whole), absl::OkStatus());
  return launches;
}

TEST(CallsTest, FiveHundredDensePiecesTakeOneLaunch) {
  for (const int64_t widths : {1, 7, 60, 500}) {
    AddressSpace memory;
    std::vector<ConstView> pieces;
    int64_t total = 0;
    for (int i = 0; i < 500; ++i) {
      pieces.push_back(memory.Dense(kF16, {4096, 1 + i % widths}));
      total += 1 + i % widths;
    }
    EXPECT_EQ(LaunchesOfConcat(pieces, 1, memory.Dense(kF16, {4096, total})), 1)
        << widths << " widths";
  }
}

// By themselves, the wide pieces would scatter and the narrow one gather.
TEST(CallsTest, UnlikePiecesOfATransposedWholeShareALaunch) {
  AddressSpace memory;
  std::vector<ConstView> pieces = memory.Many(2, kF16, {192, 65, 64});
  pieces.push_back(memory.Dense(kF16, {192, 65, 15}));
  const View whole =
      memory.Dense(kF16, {192, 143, 79}).Slice(2, {9, 74}).Permute({0, 2, 1});
  EXPECT_EQ(LaunchesOfConcat(pieces, 2, whole), 1);
}

GpuBackend OnHostMemory() {
  gpu::EmulatorOptions options;
  options.device = {};
  return GpuBackend(gpu::MakeEmulator(options), nullptr, gpu::EagerTiles());
}

// The layout is the same each time, but not the pieces' distances or phases.
TEST(PlanCacheTest, APlanServesItsLayoutAtOtherAddresses) {
  constexpr int64_t kRows = 300;
  const GpuBackend on = OnHostMemory();
  std::vector<uint16_t> whole(2 * kRows);
  std::iota(whole.begin(), whole.end(), 1);
  for (const int64_t first : {0, 1600, 1, 3, 1603}) {
    for (const int64_t second : {640, 320, 2000, 327}) {
      std::vector<uint16_t> memory(2400);
      std::vector<uint16_t> expected = memory;
      for (int64_t i = 0; i < kRows; ++i) {
        expected[first + i] = whole[2 * i];
        expected[second + i] = whole[2 * i + 1];
      }
      ASSERT_EQ(Unstack(on, ViewOf(whole).Reshape({kRows, 2}), 1,
                        {ViewOf(memory).Slice(0, {first, first + kRows}),
                         ViewOf(memory).Slice(0, {second, second + kRows})}),
                absl::OkStatus());
      EXPECT_EQ(memory, expected) << first << " and " << second;
    }
  }
}

// There are layouts enough for it to start afresh while they use it.
TEST(PlanCacheTest, ThreadsShareIt) {
  const GpuBackend on =
      DryBackend([](const gpu::Launch&) { return absl::OkStatus(); });
  const auto transpose_many = [&on] {
    AddressSpace memory;
    for (int64_t rows = 4096; rows < 12000; ++rows) {
      ASSERT_EQ(Copy(on, memory.Dense(kI64, {rows, 16}).Permute({1, 0}),
                     memory.Dense(kI64, {16, rows})),
                absl::OkStatus());
    }
  };
  std::thread other(transpose_many);
  transpose_many();
  other.join();
}

}  // namespace
}  // namespace restride::test
