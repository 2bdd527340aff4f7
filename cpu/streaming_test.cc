// The paths of large copies, casts and arithmetic which random layouts seldom
// reach.

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "gtest/gtest.h"
#include "restride/cpu/as_reference.h"
#include "restride/kernels/arithmetic.h"
#include "restride/kernels/copy.h"
#include "restride/kernels/view.h"

namespace restride {
namespace {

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

// The source fills its allocation, so a sanitizer sees a move that is too wide.
TEST(StreamingTest, TurnsImagesWhosePixelsHaveAnyLength) {
  for (const int64_t pixel : {3, 5, 7, 12, 17, 31}) {
    const auto source = Pattern<uint8_t>(pixel * 41 * 53);
    const ConstView turned =
        ViewOf(source).Reshape({41, 53, pixel}).Permute({1, 0, 2});
    for (const ConstView& image : {turned, turned.Flip(1)}) {
      // The rows' gaps must stay as they are.
      ExpectAsReference<uint8_t>(
          pixel * 53 * 42, 1, [&](const Backend& on, const View& out) {
            return Copy(on, image,
                        out.Reshape({53, 42, pixel}).Slice(1, {0, 41}));
          });
    }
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

// The tasks divide each loop in turn: evenly, unevenly, and down to one step.
TEST(StreamingTest, FillsRowsWithALittlePadding) {
  const auto values = Pattern<uint32_t>(size_t{1000} * 33);
  const ConstView rows = ViewOf(values).Reshape({1000, 33});
  for (const bool adds : {false, true}) {
    ExpectAsReference<uint32_t>(
        int64_t{1000} * 35, 4, [&](const Backend& on, const View& out) {
          const View to = out.Reshape({1000, 35}).Slice(1, {1, 34});
          return adds ? Add(on, rows, rows, to) : Copy(on, rows, to);
        });
  }
}

TEST(StreamingTest, SharesOutRowsInCache) {
  const auto values = Pattern<uint32_t>(size_t{1} << 18);
  for (const Shape& shape :
       {Shape{5, 3, 1500}, Shape{3, 5, 1500}, Shape{2, 29, 300},
        Shape{2, 5, 9001}, Shape{2, 5, 2000}}) {
    const auto cropped = [&](const auto& all) {
      return all.Slice(0, {0, shape[0] * (shape[1] + 1) * (shape[2] + 1)})
          .Reshape({shape[0], shape[1] + 1, shape[2] + 1})
          .Slice(1, {1})
          .Slice(2, {1});
    };
    ExpectAsReference<uint32_t>(
        int64_t{1} << 17, 4, [&](const Backend& on, const View& out) {
          return Sub(on, cropped(ViewOf(values)),
                     cropped(ViewOf(values).Slice(0, {77})), cropped(out));
        });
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

// There are fewer bytes of results than of sources to transpose.
TEST(StreamingTest, ComputesInTheOrderOfATransposedSource) {
  for (const auto& [rows, length] :
       {std::pair<int64_t, int64_t>{256, 192}, {171, 333}, {20, 1500}}) {
    const int64_t size = 2 * rows * length;
    const auto values = Pattern<uint32_t>(2 * size);
    const ConstView both =
        ViewOf(values).Reshape({2, 2, length, rows}).Permute({0, 1, 3, 2});
    const ConstView a = both.Select(0, 0);
    const ConstView b = both.Select(0, 1);
    for (const int64_t shift : {0, 4, 48}) {
      ExpectAsReference<uint16_t>(
          size, shift, [&](const Backend& on, const View& out) {
            return Cast(on, a, out.Reshape(a.shape().dims()));
          });
      for (const ConstView& other : {b, b.Flip(2), b.Slice(0, {1})}) {
        ExpectAsReference<uint32_t>(
            size, shift, [&](const Backend& on, const View& out) {
              return Sub(on, other, a, out.Reshape(a.shape().dims()));
            });
      }
    }
  }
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

// Blocks of each size are left to the backlog, with long runs and with short.
TEST(StreamingTest, StreamsABlockWhileStagingTheNext) {
  for (const auto& [rows, length] :
       {std::pair<int64_t, int64_t>{256, 999}, {171, 1500}, {1000, 203}}) {
    const auto source = Pattern<uint16_t>(rows * length);
    const ConstView transposed =
        ViewOf(source).Reshape({rows, length}).Permute({1, 0});
    for (const int64_t shift : {0, 2, 16, 61}) {
      ExpectAsReference<uint16_t>(
          rows * length, shift,
          [&, rows = rows](const Backend& on, const View& out) {
            return Copy(on, transposed, out.Reshape({-1, rows}));
          });
      ExpectAsReference<uint16_t>(
          rows * length, shift,
          [&, rows = rows](const Backend& on, const View& out) {
            return Sub(on, transposed, transposed.Flip(1),
                       out.Reshape({-1, rows}));
          });
    }
  }
}

TEST(StreamingTest, TransposesToRowsThatShareASetOfTheCache) {
  for (const int64_t channels : {9, 32, 70}) {
    const auto source = Pattern<uint16_t>(channels * 2000);
    ExpectAsReference<uint16_t>(
        channels * 2048, 6, [&](const Backend& on, const View& out) {
          return Copy(on,
                      ViewOf(source).Reshape({2000, channels}).Permute({1, 0}),
                      out.Reshape({channels, 2048}).Slice(1, {48}));
        });
  }
}

template <typename T>
void ExpectTransposed(int64_t rows, int64_t columns) {
  const auto source = Pattern<T>(rows * columns);
  for (const int64_t shift : {0, 16, 32, 48}) {
    ExpectAsReference<T>(
        rows * columns, shift, [&](const Backend& on, const View& out) {
          return Copy(on,
                      ViewOf(source).Reshape({rows, columns}).Permute({1, 0}),
                      out.Reshape({columns, rows}));
        });
  }
}

// The narrowest go by shuffles, and the others by tiles that are not square.
TEST(StreamingTest, TransposesNarrowMatricesBothWays) {
  for (const int64_t narrow : {2, 3, 4, 8, 12, 16, 24, 40}) {
    for (const auto& [rows, columns] :
         {std::pair<int64_t, int64_t>{narrow, 2112}, {2112, narrow}}) {
      ExpectTransposed<uint8_t>(rows, columns);
      ExpectTransposed<uint16_t>(rows, columns);
      ExpectTransposed<uint32_t>(rows, columns);
      ExpectTransposed<uint64_t>(rows, columns);
    }
  }
}

TEST(StreamingTest, ReversesShortRowsThatLieFarApart) {
  const auto source = Pattern<uint8_t>(size_t{2000} * 200);
  for (const int64_t length : {17, 57}) {
    ExpectAsReference<uint8_t>(
        int64_t{2000} * 1100, 1, [&](const Backend& on, const View& out) {
          return Copy(
              on,
              ViewOf(source).Reshape({2000, 200}).Slice(1, {0, length}).Flip(1),
              out.Reshape({2000, 1100}).Slice(1, {0, length}));
        });
  }
}

}  // namespace
}  // namespace restride
