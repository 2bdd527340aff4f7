// The paths of large data which random layouts seldom reach.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "gtest/gtest.h"
#include "hwy/highway.h"
#include "restride/cpu/backend.h"
#include "restride/cpu/reference/backend.h"
#include "restride/kernels/arithmetic.h"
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

// Runs `op` into `size` elements that start `shift` bytes into a buffer,
// streamed and in cache, on each SIMD target.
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
  const std::vector<uint8_t> expected = run(ReferenceBackend());
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(::testing::Message() << hwy::TargetName(target) << ": " << size
                                      << " elements, shifted by " << shift);
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_TRUE(run(Streaming()) == expected);
    EXPECT_TRUE(run(CpuBackend()) == expected);
    hwy::SetSupportedTargetsForTest(0);
  }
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

TEST(StreamingTest, SplitsAReversedWholeIntoNarrowPieces) {
  constexpr int64_t kRows = 700;
  for (const std::vector<int64_t>& widths :
       {std::vector<int64_t>{3, 1, 9, 2, 9, 40, 1}, {2, 2, 2, 2, 2, 2, 2, 2}}) {
    const int64_t columns =
        std::accumulate(widths.begin(), widths.end(), int64_t{0});
    const auto source = Pattern<uint16_t>(kRows * columns);
    const ConstView whole = ViewOf(source).Reshape({kRows, columns});
    for (const ConstView& flipped :
         {whole.Flip(0), whole.Flip(1), whole.Flip(0).Flip(1)}) {
      ExpectAsReference<uint16_t>(
          kRows * columns, 6, [&](const Backend& on, const View& out) {
            std::vector<View> pieces;
            int64_t start = 0;
            for (const int64_t width : widths) {
              pieces.push_back(out.Slice(0, {start, start + kRows * width})
                                   .Reshape({kRows, width}));
              start += kRows * width;
            }
            pieces[3] = pieces[3].Flip(1);
            return Split(on, flipped, 1, pieces);
          });
    }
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

TEST(StreamingTest, ComputesRowsThatStartAndEndAnywhereInALine) {
  for (const int64_t length : {256, 301, 1500}) {
    const auto a = Pattern<uint32_t>(9 * (length + 5));
    const auto b = Pattern<uint32_t>(20 * length);
    for (const int64_t shift : {0, 3, 4, 16, 32, 48, 60}) {
      // Rows that follow each other, and rows with gaps.
      for (const int64_t pitch : {length, length + 3}) {
        ExpectAsReference<uint32_t>(
            180 * pitch, shift, [&](const Backend& on, const View& out) {
              return Sub(on, ViewOf(a).Reshape({9, 1, -1}).Slice(2, {5}),
                         ViewOf(b).Reshape({20, length}),
                         out.Reshape({9, 20, pitch}).Slice(2, {0, length}));
            });
      }
    }
  }
}

TEST(StreamingTest, ComputesOnRowsWhereTheyLie) {
  constexpr int64_t kRows = 400;
  const auto scales = Pattern<uint32_t>(kRows);
  const ConstView scale = ViewOf(scales).Reshape({8, 50, 1});
  for (const int64_t length : {32, 48, 77, 3000}) {
    const auto values = Pattern<uint32_t>(kRows * (length + 9));
    const ConstView cropped =
        ViewOf(values).Reshape({8, 50, -1}).Slice(2, {9}).Flip(1);
    const ConstView transposed =
        ViewOf(values).Reshape({-1, 8, 50}).Slice(0, {9}).Permute({1, 2, 0});
    const int64_t pitch = (length / 16 + 1) * 16;
    // One of the shifts puts the rows on the boundaries of lines.
    for (const int64_t shift : {0, 16, 32, 48}) {
      for (const auto& sources :
           {std::pair(cropped, scale), std::pair(scale, transposed),
            std::pair(scale, scale.Flip(0))}) {
        if (length > 100 && shift > 0) continue;
        ExpectAsReference<uint32_t>(
            kRows * pitch, shift, [&](const Backend& on, const View& out) {
              return Sub(on, sources.first.BroadcastTo({8, 50, length}),
                         sources.second,
                         out.Reshape({8, 50, pitch}).Slice(2, {0, length}));
            });
      }
    }
  }
}

// The source is too large to expand, so each of its blocks is staged once.
TEST(StreamingTest, RepeatsABlockThatItHasPutInOrder) {
  const auto values = Pattern<uint32_t>(size_t{301} * 251);
  const ConstView transposed =
      ViewOf(values).Reshape({301, 251}).Permute({1, 0});
  const int64_t size = int64_t{3} * 251 * 301;
  ExpectAsReference<uint32_t>(size, 4, [&](const Backend& on, const View& out) {
    return Copy(on, transposed.BroadcastTo({3, 251, 301}),
                out.Reshape({3, 251, 301}));
  });
  const auto other = Pattern<uint32_t>(size);
  ExpectAsReference<uint32_t>(size, 4, [&](const Backend& on, const View& out) {
    return Sub(on, transposed, ViewOf(other).Reshape({3, 251, 301}),
               out.Reshape({3, 251, 301}));
  });
}

// Each piece is an allocation of its own, so that ASan sees a read past it.
template <typename T>
void ExpectInterleaved(int64_t count, int64_t run, int64_t step) {
  SCOPED_TRACE(::testing::Message()
               << count << " pieces of " << run << ", step " << step);
  const int64_t rows = 40000 / (count * run) + 3;
  const auto values = Pattern<T>(count * rows * run * std::abs(step));
  const auto spaced = [&](std::vector<T>& piece) {
    const View all = ViewOf(piece).Reshape({rows, -1, run}).Select(1, 0);
    return step < 0 ? all.Flip(0) : all;
  };
  const size_t size = values.size() / count;
  std::vector<std::vector<T>> pieces;
  std::vector<ConstView> sources;
  for (int64_t p = 0; p < count; ++p) {
    pieces.emplace_back(values.begin() + p * size,
                        values.begin() + (p + 1) * size);
    sources.push_back(spaced(pieces.back()));
  }
  ExpectAsReference<T>(
      count * rows * run, 8, [&](const Backend& on, const View& out) {
        return Stack(on, sources, 1, out.Reshape({rows, count, run}));
      });
  ExpectAsReference<T>(
      count * size, 0, [&](const Backend& on, const View& out) {
        std::vector<std::vector<T>> parts(count, std::vector<T>(size));
        std::vector<View> outputs;
        std::vector<ConstView> results;
        for (std::vector<T>& part : parts) {
          outputs.push_back(spaced(part));
          results.push_back(ViewOf(part));
        }
        const ConstView whole =
            ViewOf(values).Slice(0, {0, count * rows * run});
        absl::Status status =
            Unstack(on, whole.Reshape({rows, count, run}).Flip(1), 1, outputs);
        status.Update(Concat(on, results, 0, out));
        return status;
      });
}

TEST(StreamingTest, InterleavesPiecesWhereverTheyLie) {
  for (const int64_t count : {2, 3, 7, 20, 70}) {
    for (const int64_t step : {1, -1, 2}) {
      ExpectInterleaved<uint8_t>(count, 1, step);
      ExpectInterleaved<uint16_t>(count, count % 2 == 0 ? 2 : 3, step);
    }
  }
}

TEST(StreamingTest, JoinsUnevenColumnsOfBytes) {
  constexpr int64_t kRows = 5003;
  const auto values = Pattern<uint8_t>(kRows * 9);
  std::vector<ConstView> pieces;
  int64_t start = 0;
  for (const int64_t width : {1, 2, 1, 1, 3}) {
    pieces.push_back(ViewOf(values)
                         .Slice(0, {start, start + kRows * width})
                         .Reshape({kRows, width}));
    start += kRows * width;
  }
  pieces[4] = pieces[4].Flip(1);
  ExpectAsReference<uint8_t>(
      kRows * 8, 3, [&](const Backend& on, const View& out) {
        return Concat(on, pieces, 1, out.Reshape({kRows, 8}).Flip(0));
      });
}

// The table is large enough to be prefetched, and the indices that have to be
// resolved come late.
TEST(StreamingTest, IndexesSingleElementsOfALargeTable) {
  constexpr int64_t kExtent = 600000;
  const auto values = Pattern<uint64_t>(kExtent);
  std::vector<int64_t> places(3000);
  for (int64_t i = 0; i < 3000; ++i) places[i] = i * i * 31 % kExtent;
  places[1500] = -7;
  places[2990] = INT64_MAX;
  ExpectAsReference<uint64_t>(3000, 5, [&](const Backend& on, const View& out) {
    GatherOptions options;
    options.bad_index = BadIndex::kFill;
    return Gather(on, ViewOf(values).Flip(0), ViewOf(places), 0, out, options);
  });
  ExpectAsReference<uint64_t>(
      kExtent, 5, [&](const Backend& on, const View& out) {
        ScatterOptions options;
        options.bad_index = BadIndex::kSkip;
        return Scatter(on, ViewOf(values).Slice(0, {0, 3000}), ViewOf(places),
                       0, out, options);
      });
}

TEST(StreamingTest, CastsABroadcastSourceOnce) {
  const auto values = Pattern<int16_t>(size_t{2} * 90);
  const ConstView column =
      ViewOf(values).Reshape({90, 2}).Slice(1, {1}).Flip(0);
  for (const int64_t length : {3, 100, 301}) {
    ExpectAsReference<double>(
        length * 20 * 90, 8, [&](const Backend& on, const View& out) {
          return Cast(on, column.BroadcastTo({20, 90, length}),
                      out.Reshape({20, 90, length}));
        });
  }
}

TEST(StreamingTest, ExpandsSmallSourcesThatAreUsedOften) {
  const auto a = Pattern<uint16_t>(size_t{40} * 7);
  const auto b = Pattern<uint16_t>(size_t{30} * 11 * 7);
  // Over 110 channels the first source has no room for long rows.
  for (const int64_t channels : {1, 3, 110}) {
    const auto c = Pattern<uint16_t>(channels);
    const int64_t size = channels * 30 * 40 * 11 * 7;
    const ConstView transposed =
        ViewOf(a).Reshape({7, 1, 40}).Permute({2, 1, 0});
    ExpectAsReference<uint16_t>(
        size, 2, [&](const Backend& on, const View& out) {
          return Sub(on, transposed, ViewOf(b).Reshape({30, 1, 11, 7}).Flip(3),
                     out.Reshape({channels, 30, 40, 11, 7}));
        });
    ExpectAsReference<uint16_t>(
        size, 2, [&](const Backend& on, const View& out) {
          return Sub(on, ViewOf(c).Reshape({channels, 1}),
                     ViewOf(a).Slice(0, {0, 77}),
                     out.Reshape({-1, channels, 77}));
        });
  }
}

// The chosen columns span more than a shuffle's pattern may.
TEST(StreamingTest, ScattersAFewColumnsOfLongRows) {
  constexpr int64_t kRows = 8192;
  std::vector<int32_t> columns(16);
  for (int32_t i = 0; i < 16; ++i) columns[i] = 299 - i * 19;
  const auto values = Pattern<uint32_t>(kRows * 16);
  ExpectAsReference<uint32_t>(
      kRows * 300, 4, [&](const Backend& on, const View& out) {
        return Scatter(on, ViewOf(values).Reshape({kRows, 16}), ViewOf(columns),
                       1, out.Reshape({kRows, 300}));
      });
}

TEST(StreamingTest, ChoosesColumnsOfShortRows) {
  struct Columns {
    int64_t of;
    int64_t rows;
    std::vector<int32_t> chosen;
  };
  std::vector<int32_t> many(70);
  for (int32_t i = 0; i < 70; ++i) many[i] = i * i % 301;
  for (const Columns& columns :
       {Columns{3, 40001, {2, 1, 0}}, Columns{5, 40003, {3, -4, 3, 2}},
        Columns{6, 40002, {4, 9, 1, 2}}, Columns{301, 2503, many}}) {
    const int64_t rows = columns.rows;
    const auto count = static_cast<int64_t>(columns.chosen.size());
    const auto values = Pattern<uint8_t>(rows * (columns.of + 1));
    const ConstView table = ViewOf(values).Reshape({rows, -1}).Slice(1, {1});
    for (const bool flipped : {false, true}) {
      ExpectAsReference<uint8_t>(
          rows * count, 5, [&](const Backend& on, const View& out) {
            GatherOptions options;
            options.bad_index = BadIndex::kFill;
            return Gather(on, flipped ? table.Flip(0).Flip(1) : table,
                          ViewOf(columns.chosen), 1, out.Reshape({rows, count}),
                          options);
          });
      ExpectAsReference<uint8_t>(
          rows * columns.of, 5, [&](const Backend& on, const View& out) {
            ScatterOptions options;
            options.bad_index = BadIndex::kSkip;
            const View to = out.Reshape({rows, columns.of});
            return Scatter(on, table.Slice(1, {0, count}),
                           ViewOf(columns.chosen), 1, flipped ? to.Flip(1) : to,
                           options);
          });
    }
  }
}

}  // namespace
}  // namespace restride
