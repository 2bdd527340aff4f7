// The paths of large gathers and scatters which random layouts seldom reach.

#include "restride/kernels/indexing.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "gtest/gtest.h"
#include "restride/cpu/as_reference.h"
#include "restride/kernels/copy.h"
#include "restride/kernels/view.h"

namespace restride {
namespace {

TEST(IndexingTest, GathersOverlappingWindowsOfAnyLength) {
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

TEST(IndexingTest, InterleavedSlicesMoveAsAStack) {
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

TEST(IndexingTest, TheLastOfRepeatedRowsWinsToItsLastByte) {
  const std::vector<int32_t> places = {1, 2, 1, 0, 1, 3, 2, 2};
  const auto values = Pattern<uint8_t>(size_t{8} * 2101);
  ExpectAsReference<uint8_t>(
      int64_t{4} * 2101, 3, [&](const Backend& on, const View& out) {
        return Scatter(on, ViewOf(values).Reshape({8, 2101}), ViewOf(places), 0,
                       out.Reshape({4, 2101}));
      });
}

// The table is large enough to be prefetched, and the indices that have to be
// resolved come late.
TEST(IndexingTest, IndexesSingleElementsOfALargeTable) {
  constexpr int64_t kExtent = 1100000;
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

// The second half of the indices lies on either side of the axis.
TEST(IndexingTest, WrapsAndClampsTheIndicesOfSingleElements) {
  for (const int64_t extent : {100, 2200000}) {
    const auto values = Pattern<uint32_t>(std::max<int64_t>(extent, 3000));
    std::vector<int64_t> places(3000);
    for (int64_t i = 0; i < 3000; ++i)
      places[i] = i * i * 31 % extent + (i < 1500 ? 0 : i % 4 - 2) * extent;
    places[2000] = INT64_MIN;
    places[2001] = INT64_MAX;
    for (const bool wrap : {false, true}) {
      ExpectAsReference<uint32_t>(
          3000, 1, [&](const Backend& on, const View& out) {
            return Gather(on, ViewOf(values).Slice(0, {0, extent}),
                          ViewOf(places), 0, out, {{BadIndex::kClamp, wrap}});
          });
      ExpectAsReference<uint32_t>(
          extent, 1, [&](const Backend& on, const View& out) {
            return ScatterAdd(on, ViewOf(values).Slice(0, {0, 3000}),
                              ViewOf(places), 0, out,
                              {{BadIndex::kClamp, wrap}});
          });
    }
  }
}

TEST(IndexingTest, FillsAndSkipsShortSlicesAtManyBadIndices) {
  std::vector<int32_t> places(500);
  for (int32_t i = 0; i < 500; ++i) places[i] = i * i % 293 - 140;
  for (const int64_t length : {1, 3, 16}) {
    const auto values = Pattern<uint16_t>(500 * length);
    const ConstView rows = ViewOf(values).Reshape({500, length});
    for (const BadIndex policy : {BadIndex::kFill, BadIndex::kSkip}) {
      ExpectAsReference<uint16_t>(
          500 * length, 1, [&](const Backend& on, const View& out) {
            return Gather(on, rows.Slice(0, {0, 70}), ViewOf(places), 0,
                          out.Reshape({500, length}),
                          {{policy}, uint16_t{0x1234}});
          });
    }
    for (const bool adds : {false, true}) {
      ExpectAsReference<uint16_t>(
          70 * length, 1, [&](const Backend& on, const View& out) {
            return (adds ? ScatterAdd : Scatter)(on, rows, ViewOf(places), 0,
                                                 out.Reshape({70, length}),
                                                 {{BadIndex::kSkip}});
          });
    }
  }
}

// Each sum is rounded, so another order would give other bits.
TEST(IndexingTest, AddsRowsOfAnyLengthAndDTypeInOrder) {
  constexpr int64_t kCount = 300;
  constexpr int64_t kExtent = 23;
  std::vector<int32_t> places(kCount);
  for (int32_t i = 0; i < kCount; ++i)
    places[i] = i * i % kExtent - i % 2 * kExtent;
  const auto numbers = Pattern<int16_t>(kCount * 127);
  for (const DType dtype :
       {DType::kI8, DType::kU16, DType::kI32, DType::kU64, DType::kF16,
        DType::kBF16, DType::kF32, DType::kF64}) {
    for (const int64_t length : {1, 2, 7, 64, 127}) {
      SCOPED_TRACE(::testing::Message() << DTypeName(dtype) << " " << length);
      const int64_t row = length * SizeOf(dtype);
      const auto typed = [&](void* data, int64_t rows) {
        return View(data, rows * row, dtype, Layout::RowMajor({rows, length}));
      };
      std::vector<std::byte> values(kCount * row);
      ASSERT_TRUE(Cast(ReferenceBackend(),
                       ViewOf(numbers)
                           .Slice(0, {0, kCount * length})
                           .Reshape({kCount, length}),
                       typed(values.data(), kCount))
                      .ok());
      ExpectAsReference<uint8_t>(
          kExtent * row, 3, [&](const Backend& on, const View& out) {
            return ScatterAdd(on, typed(values.data(), kCount), ViewOf(places),
                              0, typed(out.data(), kExtent));
          });
    }
  }
}

// The chosen columns span more than a shuffle's pattern may.
TEST(IndexingTest, ScattersAFewColumnsOfLongRows) {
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

TEST(IndexingTest, ChoosesColumnsOfShortRows) {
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

// The indexed axis is the table's innermost and the other tensor's outermost.
TEST(IndexingTest, StagesSlabsOfATransposedTensor) {
  for (const auto& [count, rows] :
       {std::pair<int64_t, int64_t>{40, 1301}, {1700, 37}, {500, 150}}) {
    const int64_t extent = count + 23;
    std::vector<int32_t> places(count);
    for (int64_t i = 0; i < count; ++i)
      places[i] = static_cast<int32_t>(i * i % extent - i % 2 * extent);
    const auto values = Pattern<uint16_t>(2 * extent * rows);
    const ConstView table = ViewOf(values).Reshape({2, rows, extent});
    const ConstView listed = ViewOf(values)
                                 .Reshape({extent, 2, rows})
                                 .Slice(0, {0, count})
                                 .Permute({1, 2, 0});
    const std::vector<int64_t> dims = {count, 2, rows};
    for (const int axis : {0, 1, 2}) {
      ExpectAsReference<uint16_t>(
          listed.num_elements(), 2, [&](const Backend& on, const View& out) {
            return Gather(on, table.Flip(1), ViewOf(places), 2,
                          out.Reshape(dims).Permute({1, 2, 0}).Flip(axis));
          });
      ExpectAsReference<uint16_t>(
          table.num_elements(), 2, [&](const Backend& on, const View& out) {
            const View to = out.Reshape(table.shape().dims());
            return axis == 0
                       ? ScatterAdd(on, listed, ViewOf(places), 2, to)
                       : Scatter(on, listed.Flip(axis), ViewOf(places), 2, to);
          });
    }
    places[count / 2] = 1 << 30;
    ExpectAsReference<uint16_t>(
        listed.num_elements(), 2, [&](const Backend& on, const View& out) {
          GatherOptions options;
          options.bad_index = BadIndex::kFill;
          return Gather(on, table, ViewOf(places), 2,
                        out.Reshape(dims).Permute({1, 2, 0}), options);
        });
  }
}

// With long rows the positions are sorted, which must not change which of two
// wins, nor the order of a sum. The most take two batches.
TEST(IndexingTest, SortsThePositionsOfATransposedTable) {
  for (const auto& sizes : {std::array<int64_t, 3>{1001, 2100, 131},
                            {903, 2500, 97},
                            {30001, 9000, 96}}) {
    const int64_t count = sizes[0];
    const int64_t extent = sizes[1];
    const int64_t rows = sizes[2];
    std::vector<int32_t> places(count);
    for (int64_t i = 0; i < count; ++i)
      places[i] = static_cast<int32_t>(i * i % extent - i % 2 * extent);
    // A whole slab has one place.
    std::fill_n(places.begin(), 400, 0);
    std::vector<float> values(2 * rows * std::max(count, extent));
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = 1 / static_cast<float>(i % 4099 + 1);
    const auto first = [&](const std::vector<int64_t>& dims) {
      return ViewOf(std::as_const(values))
          .Slice(0, {0, dims[0] * dims[1] * dims[2]})
          .Reshape(dims);
    };
    const ConstView table = first({2, rows, extent});
    const std::vector<int64_t> dims = {count, 2, rows};
    const ConstView listed = first(dims).Permute({1, 2, 0});
    const int axis = static_cast<int>(count % 3);
    ExpectAsReference<float>(
        listed.num_elements(), 4, [&](const Backend& on, const View& out) {
          return Gather(on, table.Flip(2 - axis), ViewOf(places), 2,
                        out.Reshape(dims).Permute({1, 2, 0}).Flip(axis));
        });
    for (const bool add : {false, true}) {
      ExpectAsReference<float>(
          table.num_elements(), 4, [&](const Backend& on, const View& out) {
            const View to = out.Reshape(table.shape().dims()).Flip(2 - axis);
            return add ? ScatterAdd(on, listed, ViewOf(places), 2, to)
                       : Scatter(on, listed.Flip(axis), ViewOf(places), 2, to);
          });
    }
  }
}

// And the reverse. Each slice takes two axes, which the table has in another
// order.
TEST(IndexingTest, StagesSlabsOfShortSlices) {
  constexpr int64_t kCount = 9001;
  for (const int64_t side : {2, 5, 50}) {
    const auto values = Pattern<uint16_t>(kCount * 3 * side);
    const ConstView table =
        ViewOf(values).Reshape({kCount, side, 3}).Permute({0, 2, 1});
    const ConstView listed =
        ViewOf(values).Reshape({3, side, kCount}).Permute({2, 0, 1});
    for (const bool distinct : {false, true}) {
      std::vector<int32_t> places(kCount);
      for (int64_t i = 0; i < kCount; ++i)
        places[i] = static_cast<int32_t>(i * (distinct ? 7 : i) % kCount);
      ExpectAsReference<uint16_t>(
          table.num_elements(), 2, [&](const Backend& on, const View& out) {
            return Gather(on, table.Flip(distinct ? 0 : 1), ViewOf(places), 0,
                          out.Reshape({3, side, kCount}).Permute({2, 0, 1}));
          });
      ExpectAsReference<uint16_t>(
          table.num_elements(), 2, [&](const Backend& on, const View& out) {
            ScatterOptions options;
            options.distinct = distinct;
            return Scatter(on, listed.Flip(distinct ? 0 : 2), ViewOf(places), 0,
                           out.Reshape({kCount, side, 3}).Permute({0, 2, 1}),
                           options);
          });
    }
  }
}

template <typename T>
void ExpectWordsOfManyRowsMoved() {
  constexpr int64_t kRows = 41;
  std::vector<int32_t> places(1203);
  for (size_t i = 0; i < places.size(); ++i)
    places[i] = static_cast<int32_t>((i * i + 900) % 1999);
  const auto values = Pattern<T>(kRows * 1999);
  const ConstView table = ViewOf(values).Reshape({kRows, 1999});
  ExpectAsReference<T>(kRows * 1203, 1,
                       [&](const Backend& on, const View& out) {
                         return Gather(on, table.Flip(1), ViewOf(places), 1,
                                       out.Reshape({kRows, -1}));
                       });
  ExpectAsReference<T>(
      kRows * 1999, 1, [&](const Backend& on, const View& out) {
        return Scatter(on, table.Slice(1, {0, 1203}), ViewOf(places), 1,
                       out.Reshape({kRows, -1}).Flip(1));
      });
}

TEST(IndexingTest, MovesWordsOfEachWidthAlongManyRows) {
  ExpectWordsOfManyRowsMoved<uint8_t>();
  ExpectWordsOfManyRowsMoved<uint16_t>();
  ExpectWordsOfManyRowsMoved<uint32_t>();
  ExpectWordsOfManyRowsMoved<uint64_t>();
}

// A row of the table is prefetched whole if it is short, and otherwise by a
// list that goes on into the next rows. The longest list fills its room.
TEST(IndexingTest, IndexesEachOfManyRows) {
  struct Case {
    int64_t extent;
    int64_t count;
    int64_t run;
  };
  constexpr int64_t kRows = 67;
  for (const auto [extent, count, run] :
       {Case{700, 333, 1}, Case{3000, 260, 3}, Case{40000, 300, 1},
        Case{900, 5, 9}, Case{70000, 17000, 1}}) {
    std::vector<int32_t> places(count);
    for (int64_t i = 0; i < count; ++i)
      places[i] = static_cast<int32_t>(i * i * 13 % extent);
    const auto values = Pattern<uint32_t>(kRows * extent * run);
    const ConstView table = ViewOf(values).Reshape({kRows, extent, run});
    ExpectAsReference<uint32_t>(
        kRows * count * run, 12, [&](const Backend& on, const View& out) {
          return Gather(on, table.Flip(0), ViewOf(places), 1,
                        out.Reshape({kRows, -1, table.shape()[2]}));
        });
    const ConstView listed = table.Slice(1, {0, count});
    ExpectAsReference<uint32_t>(
        table.num_elements(), 12, [&](const Backend& on, const View& out) {
          return Scatter(on, listed, ViewOf(places), 1,
                         out.Reshape(table.shape().dims()));
        });
  }
}

// A block that waits to be streamed must not land on a later slice.
TEST(IndexingTest, TheLastOfRepeatedTransposedSlicesWins) {
  const std::vector<int32_t> places = {1, 0, 1, 1};
  const auto values = Pattern<uint32_t>(size_t{4} * 128 * 128);
  for (const int64_t shift : {0, 16, 32, 48}) {
    ExpectAsReference<uint32_t>(
        int64_t{2} * 128 * 128, shift, [&](const Backend& on, const View& out) {
          return Scatter(
              on, ViewOf(values).Reshape({4, 128, 128}).Permute({0, 2, 1}),
              ViewOf(places), 0, out.Reshape({2, 128, 128}));
        });
  }
}

TEST(IndexingTest, CopiesSlicesOfShortReversedRows) {
  const std::vector<int32_t> places = {5, 0, 9, 3, 3, 8, -1};
  const auto values = Pattern<uint8_t>(size_t{300} * 10 * 57);
  const ConstView table = ViewOf(values).Reshape({300, 10, 57}).Flip(2);
  ExpectAsReference<uint8_t>(
      int64_t{300} * 7 * 57, 3, [&](const Backend& on, const View& out) {
        return Gather(on, table, ViewOf(places), 1, out.Reshape({300, 7, 57}));
      });
  ExpectAsReference<uint8_t>(
      int64_t{300} * 10 * 57, 3, [&](const Backend& on, const View& out) {
        return Scatter(on, table.Slice(1, {3}), ViewOf(places), 1,
                       out.Reshape({300, 10, 57}));
      });
}

}  // namespace
}  // namespace restride
