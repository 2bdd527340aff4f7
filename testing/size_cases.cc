// The suite's cases at the sizes where counters, offsets and grids
// overflow. The huge ones need up to 9 GiB on the device.

#include <cstdint>
#include <vector>

#include "restride/kernels/allocating.h"
#include "restride/kernels/transfer.h"
#include "restride/testing/contents.h"
#include "restride/testing/differential.h"
#include "restride/testing/huge.h"

namespace restride::test {
namespace {

using Views = Case::Views;

constexpr int64_t k2To31 = int64_t{1} << 31;
constexpr char kNotHuge[] = "a huge case: set RESTRIDE_HUGE=1";

// A tensor of bytes whose element i is PatternAt(i).
Tensor Patterned(const Backend& on, const Shape& shape) {
  const absl::StatusOr<Tensor> tensor = Tensor::Allocate(on, DType::kI8, shape);
  EXPECT_EQ(tensor.status(), absl::OkStatus());
  if (tensor.ok()) UploadPattern(on, *tensor);
  return tensor.value_or(Tensor());
}

// Checks that byte i of `result` is PatternAt(source(i)).
template <typename Source>
void ExpectMoved(const Backend& on, const absl::StatusOr<Tensor>& result,
                 int64_t bytes, Source source) {
  ASSERT_EQ(result.status(), absl::OkStatus());
  ASSERT_EQ(BytesOf(*result).num_elements(), bytes);
  ExpectBytes(on, *result, [&](int64_t i) { return PatternAt(source(i)); });
}

TEST_P(DifferentialTest, ColumnsThatMisalignAVector) {
  Case c(/*seed=*/1, /*bytes=*/0);
  c.Add(DType::kF16, *Layout::RowMajor({1, 3}));
  c.Add(DType::kF16, *Layout::RowMajor({1, 2}));
  c.run = [](const Backend& on, Views v) {
    return Copy(on, v[0].Slice(1, {1, 3}), v[1]);
  };
  Check(c);
}

// With a block for every 32 rows, a grid's y or z would pass 65,535.
TEST_P(DifferentialTest, TransposeOfMillionsOfRows) {
  constexpr int64_t kRows = 2100000;
  if (GetParam().max_bytes < kRows && !RunsHugeCases())
    GTEST_SKIP() << kNotHuge;
  const Tensor tall = Patterned(backend(), {kRows, 2});
  ExpectMoved(backend(), Copy(backend(), tall.Permute({1, 0})), 2 * kRows,
              [](int64_t i) { return i % kRows * 2 + i / kRows; });
  ExpectMoved(backend(),
              Copy(backend(), tall.Reshape({2, kRows}).Permute({1, 0})),
              2 * kRows, [](int64_t i) { return i % 2 * kRows + i / 2; });
}

// Offsets pass 2^31 while every extent fits.
TEST_P(DifferentialTest, HugeConcatAndSplit) {
  if (!RunsHugeCases()) GTEST_SKIP() << kNotHuge;
  constexpr int64_t kRows = 32769;
  constexpr int64_t kColumns = 32768;
  constexpr int64_t kHalf = kRows * kColumns;
  const Tensor pair = Patterned(backend(), {2, kRows, kColumns});
  const absl::StatusOr<Tensor> joined =
      Concat(backend(), {pair.Select(0, 0), pair.Select(0, 1)}, 1);
  ASSERT_NO_FATAL_FAILURE(
      ExpectMoved(backend(), joined, 2 * kHalf, [](int64_t i) {
        return i / kColumns % 2 * kHalf + i / (2 * kColumns) * kColumns +
               i % kColumns;
      }));

  // Back again, with the halves exchanged.
  ASSERT_EQ(
      Split(backend(), *joined, 1, {pair.Select(0, 1), pair.Select(0, 0)}),
      absl::OkStatus());
  ExpectMoved(backend(), pair, 2 * kHalf,
              [](int64_t i) { return i < kHalf ? i + kHalf : i - kHalf; });
}

// A 32-bit counter that is rounded up to a block overflows just below the
// limit.
TEST_P(DifferentialTest, HugeCopyJustBelow2To31) {
  if (!RunsHugeCases()) GTEST_SKIP() << kNotHuge;
  constexpr int64_t kCount = k2To31 - 2;
  const Tensor input = Patterned(backend(), {kCount});
  ExpectMoved(backend(), Copy(backend(), input), kCount,
              [](int64_t i) { return i; });
  ExpectMoved(backend(), Copy(backend(), input.Flip(0)), kCount,
              [](int64_t i) { return kCount - 1 - i; });
}

TEST_P(DifferentialTest, HugeMovesPast2To32) {
  if (!RunsHugeCases()) GTEST_SKIP() << kNotHuge;
  constexpr int64_t kRows = 65539;
  constexpr int64_t kColumns = 65536;
  constexpr int64_t kCount = kRows * kColumns;
  const Tensor input = Patterned(backend(), {kRows, kColumns});
  ExpectMoved(backend(), Copy(backend(), input.Reshape({-1}).Slice(0, {1})),
              kCount - 1, [](int64_t i) { return i + 1; });
  ExpectMoved(backend(), Copy(backend(), input.Permute({1, 0})), kCount,
              [](int64_t i) { return i % kRows * kColumns + i / kRows; });
  const Tensor halves = input.Reshape({2, -1});
  ExpectMoved(backend(),
              Stack(backend(), {halves.Select(0, 0), halves.Select(0, 1)}, 1),
              kCount, [](int64_t i) { return i % 2 * (kCount / 2) + i / 2; });

  ASSERT_EQ(Fill(backend(), int8_t{7}, input), absl::OkStatus());
  ExpectBytes(backend(), input, [](int64_t) { return 7; });
}

// A small output from a huge source, of which only two rows are ever touched.
TEST_P(DifferentialTest, HugeTableRows) {
  if (!RunsHugeCases()) GTEST_SKIP() << kNotHuge;
  constexpr int64_t kRow = 239674;
  constexpr int64_t kRowBytes = int64_t{8960} * 2;
  const absl::StatusOr<Tensor> table =
      Tensor::Allocate(backend(), DType::kBF16, {262144, 8960});
  ASSERT_EQ(table.status(), absl::OkStatus());
  UploadPattern(backend(), table->Select(0, kRow), 0);
  UploadPattern(backend(), table->Select(0, 0), kRowBytes);
  const auto same = [](int64_t i) { return i; };
  ExpectMoved(backend(), Copy(backend(), table->Select(0, kRow)), kRowBytes,
              same);
  // The step between these two rows is itself near 2^32 bytes.
  ExpectMoved(backend(),
              Copy(backend(), table->Slice(0, {kRow, std::nullopt, -kRow})),
              2 * kRowBytes, same);

  const std::vector<int32_t> rows = {kRow, 0};
  const absl::StatusOr<Tensor> indices = Upload(backend(), ViewOf(rows));
  ASSERT_EQ(indices.status(), absl::OkStatus());
  const absl::StatusOr<Tensor> taken = Gather(backend(), *table, *indices, 0);
  ASSERT_NO_FATAL_FAILURE(ExpectMoved(backend(), taken, 2 * kRowBytes, same));

  // Back again, with the rows exchanged.
  ASSERT_EQ(WithScratch(backend(), 2, /*skew=*/0,
                        [&](const View& scratch) {
                          return Scatter(backend(), taken->Flip(0), *indices, 0,
                                         *table, {{}, false, scratch});
                        }),
            absl::OkStatus());
  ExpectMoved(backend(), table->Select(0, kRow), kRowBytes,
              [](int64_t i) { return kRowBytes + i; });
}

TEST_P(DifferentialTest, HugeCastOf2To32Elements) {
  if (!RunsHugeCases()) GTEST_SKIP() << kNotHuge;
  constexpr int64_t kSide = 65536;
  const Tensor input = Patterned(backend(), {kSide, kSide});
  ExpectMoved(backend(), Cast(backend(), input, DType::kU8), kSide * kSide,
              [](int64_t i) { return i; });
  ExpectMoved(backend(), Cast(backend(), input.Permute({1, 0}), DType::kU8),
              kSide * kSide,
              [](int64_t i) { return i % kSide * kSide + i / kSide; });
}

TEST_P(DifferentialTest, HugeArithmeticPast2To32) {
  if (!RunsHugeCases()) GTEST_SKIP() << kNotHuge;
  constexpr int64_t kColumns = 65536;
  const Tensor sums = Patterned(backend(), {65539, kColumns});
  const Tensor row = Patterned(backend(), {kColumns});
  ASSERT_EQ(Add(backend(), sums, row, sums), absl::OkStatus());
  ExpectBytes(backend(), sums, [](int64_t i) {
    return static_cast<uint8_t>(PatternAt(i) + PatternAt(i % kColumns));
  });

  // All but the last two of 2^31 elements.
  const Tensor most = sums.Reshape({-1}).Slice(0, {0, k2To31 - 2});
  ASSERT_EQ(Sub(backend(), most, most, most), absl::OkStatus());
  ExpectBytes(backend(), sums, [](int64_t i) {
    return static_cast<uint8_t>(
        i < k2To31 - 2 ? 0 : PatternAt(i) + PatternAt(i % kColumns));
  });
}

}  // namespace
}  // namespace restride::test
