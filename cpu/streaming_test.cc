// The paths of data that outgrows the cache which random layouts seldom reach.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "gtest/gtest.h"
#include "restride/cpu/backend.h"
#include "restride/cpu/reference/backend.h"
#include "restride/kernels/copy.h"
#include "restride/kernels/indexing.h"
#include "restride/kernels/join.h"
#include "restride/kernels/view.h"

namespace restride {
namespace {

template <typename T>
std::vector<T> Pattern(size_t size) {
  std::vector<T> values(size);
  for (size_t i = 0; i < size; ++i) values[i] = static_cast<T>(i * 7 + i / 251);
  return values;
}

CpuBackend Streaming() {
  CpuOptions options;
  options.threads = 3;
  options.cache_bytes = 1;
  options.bytes_per_thread = 1024;
  return CpuBackend(options);
}

// Runs `op` into `size` elements that start `shift` bytes into a buffer.
template <typename T>
void ExpectAsReference(
    int64_t size, int64_t shift,
    absl::FunctionRef<absl::Status(const Backend&, const View&)> op) {
  const auto run = [&](const Backend& on) {
    const int64_t bytes = size * int64_t{sizeof(T)};
    std::vector<uint8_t> buffer(shift + bytes + 64, 0xA5);
    const absl::Status status = op(on, View(&buffer[shift], bytes, DTypeOf<T>(),
                                            Layout::RowMajor({size})));
    EXPECT_TRUE(status.ok()) << status;
    return buffer;
  };
  EXPECT_TRUE(run(Streaming()) == run(ReferenceBackend()))
      << size << " elements, shifted by " << shift;
}

TEST(StreamingTest, TransposesToRowsOfOddLengthWithHalos) {
  for (int64_t shift = 0; shift < 64; shift += 7) {
    const int64_t rows = 601 + 3 * shift;
    const auto source = Pattern<uint16_t>(rows * 70);
    ExpectAsReference<uint16_t>(
        rows * 70, shift, [&](const Backend& on, const View& out) {
          return Copy(on, ViewOf(source).Reshape({rows, 70}).Permute({1, 0}),
                      out.Reshape({70, rows}));
        });
  }
}

// At these lengths the last block is shorter than a halo.
TEST(StreamingTest, AHaloNeverPassesTheEndOfItsRow) {
  for (const int64_t length : {289, 307, 325, 343}) {
    const int64_t size = length * 12 * 15;
    const auto source = Pattern<uint8_t>(size);
    for (const int64_t shift : {3, 35}) {
      ExpectAsReference<uint8_t>(
          size, shift, [&](const Backend& on, const View& out) {
            return Copy(
                on, ViewOf(source).Reshape({length, 12, 15}).Permute({1, 0, 2}),
                out.Reshape({12, length, 15}));
          });
    }
  }
}

// The wide pieces leave a block so few rows that the narrow one gets less than
// a line.
TEST(StreamingTest, SplitsAColumnOfBytesFromWideRows) {
  constexpr int64_t kRows = 192;
  const auto source = Pattern<uint8_t>(kRows * 1531);
  std::vector<uint8_t> rest(kRows * 1530);
  const View wide = ViewOf(rest).Reshape({kRows, 1530});
  const CpuBackend cpu = Streaming();
  for (int64_t shift = 0; shift < 64; ++shift) {
    std::vector<uint8_t> column(kRows + 128, 0xA5);
    std::vector<uint8_t> expected = column;
    for (int64_t i = 0; i < kRows; ++i) expected[shift + i] = source[i * 1531];
    ASSERT_EQ(
        Split(cpu, ViewOf(source).Reshape({kRows, 1531}), 1,
              {ViewOf(column).Slice(0, {shift, shift + kRows}).Unsqueeze(1),
               wide.Slice(1, {0, 1000}), wide.Slice(1, {1000})}),
        absl::OkStatus());
    ASSERT_EQ(column, expected) << "shifted by " << shift;
  }
}

TEST(StreamingTest, JoinsViewsOfOneArraySlabBySlab) {
  for (const int64_t rows : {360, 358}) {
    const auto source = Pattern<uint32_t>(2 * rows * 400);
    const ConstView image = ViewOf(source).Reshape({2, rows / 2, 2, 200, 2});
    const auto phase = [&](int64_t y, int64_t x) {
      return image.Select(4, x).Select(2, y);
    };
    ExpectAsReference<uint32_t>(
        2 * rows * 400, 4, [&](const Backend& on, const View& out) {
          return Stack(on, {phase(0, 0), phase(1, 0), phase(0, 1), phase(1, 1)},
                       1, out.Reshape({2, 4, rows / 2, 200}));
        });
  }
}

TEST(StreamingTest, GathersOverlappingWindowsOfAnyLength) {
  const std::vector<int32_t> starts = {5, 0, 9, 3, 3};
  for (const int64_t length : {7, 100, 3000, 200000}) {
    const auto signal = Pattern<uint32_t>(length + 10);
    ExpectAsReference<uint32_t>(
        5 * length, 20, [&](const Backend& on, const View& out) {
          return Gather(on, ViewOf(signal).Windows(0, length), ViewOf(starts),
                        0, out.Reshape({5, length}));
        });
  }
}

TEST(StreamingTest, InterleavedSlicesMoveAsAStack) {
  constexpr int32_t kCount = 1030;
  std::vector<int32_t> places(kCount);
  for (int32_t i = 0; i < kCount; ++i)
    places[i] = i * 7 % kCount - (i % 2) * kCount;
  const auto values = Pattern<uint32_t>(int64_t{kCount} * 130);
  ExpectAsReference<uint32_t>(
      int64_t{kCount} * 130, 4, [&](const Backend& on, const View& out) {
        return Gather(on, ViewOf(values).Reshape({kCount, 130}), ViewOf(places),
                      0, out.Reshape({130, kCount}).Permute({1, 0}));
      });
  ExpectAsReference<uint32_t>(
      int64_t{kCount} * 130, 4, [&](const Backend& on, const View& out) {
        ScatterOptions options;
        options.distinct = true;
        return Scatter(on,
                       ViewOf(values).Reshape({130, kCount}).Permute({1, 0}),
                       ViewOf(places), 0, out.Reshape({kCount, 130}), options);
      });
}

TEST(StreamingTest, TheLastOfRepeatedRowsWinsToItsLastByte) {
  const std::vector<int32_t> places = {1, 2, 1, 0, 1, 3, 2, 2};
  const auto values = Pattern<uint8_t>(size_t{8} * 2101);
  ExpectAsReference<uint8_t>(
      int64_t{4} * 2101, 3, [&](const Backend& on, const View& out) {
        return Scatter(on, ViewOf(values).Reshape({8, 2101}), ViewOf(places), 0,
                       out.Reshape({4, 2101}));
      });
}

}  // namespace
}  // namespace restride
