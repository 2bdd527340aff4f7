// What ThreadSanitizer runs: the walks on several threads, for several callers.

#include <cstdint>
#include <numeric>
#include <thread>
#include <vector>

#include "gtest/gtest.h"
#include "restride/cpu/backend.h"
#include "restride/kernels/copy.h"
#include "restride/kernels/indexing.h"
#include "restride/kernels/join.h"
#include "restride/kernels/view.h"

namespace restride {
namespace {

constexpr int kRows = 301;
constexpr int kColumns = 203;

void TransposeStackAndAdd(const Backend& on, int32_t first) {
  std::vector<int32_t> source(kRows * kColumns);
  std::iota(source.begin(), source.end(), first);
  const View matrix = ViewOf(source).Reshape({kRows, kColumns});

  std::vector<int32_t> transposed(source.size());
  const View turned = ViewOf(transposed).Reshape({kColumns, kRows});
  ASSERT_TRUE(Copy(on, matrix.Permute({1, 0}), turned).ok());

  std::vector<int32_t> pairs(2 * source.size());
  ASSERT_TRUE(Stack(on, {matrix, turned.Permute({1, 0})}, 2,
                    ViewOf(pairs).Reshape({kRows, kColumns, 2}))
                  .ok());
  for (size_t i = 0; i < pairs.size(); ++i) ASSERT_EQ(pairs[i], source[i / 2]);

  std::vector<int32_t> indices(kRows);
  std::vector<int32_t> expected(5 * kColumns);
  for (int i = 0; i < kRows; ++i) indices[i] = i % 5;
  for (size_t i = 0; i < source.size(); ++i)
    expected[i % expected.size()] += source[i];
  std::vector<int32_t> sums(expected.size());
  ASSERT_TRUE(ScatterAdd(on, matrix, ViewOf(indices), 0,
                         ViewOf(sums).Reshape({5, kColumns}))
                  .ok());
  EXPECT_EQ(sums, expected);
}

TEST(ConcurrencyTest, ManyCallersShareOneBackEnd) {
  CpuOptions options;
  options.threads = 3;
  options.cache_bytes = 1;
  options.bytes_per_thread = 1024;
  const CpuBackend cpu(options);
  std::vector<std::thread> callers(4);
  int32_t first = 0;
  for (std::thread& caller : callers) {
    caller = std::thread([&cpu, first = ++first] {
      for (int i = 0; i < 5; ++i) TransposeStackAndAdd(cpu, first * 1000 + i);
    });
  }
  for (std::thread& caller : callers) caller.join();
}

// ThreadSanitizer sees a gap that is read and written back, though no value
// changes.
TEST(ConcurrencyTest, CallersFillEachOthersGaps) {
  constexpr int64_t kPixels = 50000;
  const CpuBackend cpu;
  std::vector<uint8_t> pixels(kPixels * 3);
  std::vector<std::thread> callers;
  callers.reserve(3);
  for (uint8_t channel = 0; channel < 3; ++channel) {
    callers.emplace_back([&, channel] {
      const std::vector<uint8_t> plane(kPixels, channel + 1);
      EXPECT_TRUE(
          Copy(cpu, ViewOf(plane), ViewOf(pixels).Slice(0, {channel, {}, 3}))
              .ok());
    });
  }
  for (std::thread& caller : callers) caller.join();
  for (size_t i = 0; i < pixels.size(); ++i) ASSERT_EQ(pixels[i], i % 3 + 1);
}

}  // namespace
}  // namespace restride
