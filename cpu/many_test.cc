// The paths of large joins and splits which random layouts seldom reach.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <type_traits>
#include <vector>

#include "absl/status/status.h"
#include "gtest/gtest.h"
#include "restride/cpu/as_reference.h"
#include "restride/cpu/backend.h"
#include "restride/kernels/join.h"
#include "restride/kernels/view.h"

namespace restride {
namespace {

// The wide pieces leave a block so few rows that the narrow one gets less than
// a line.
TEST(ManyTest, SplitsAColumnOfBytesFromWideRows) {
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

// The crops merge with no other loop. The shapes cut a slab along each loop.
TEST(ManyTest, CastsNarrowPiecesASlabAtATime) {
  for (const auto& dims : {std::array<int64_t, 3>{2, 3, 90001},
                           {3, 301, 299},
                           {1001, 9, 7},
                           {2, 2, 3000}}) {
    const int64_t size = dims[0] * dims[1] * dims[2];
    const auto source =
        Pattern<int16_t>(dims[0] * (dims[1] + 1) * (dims[2] + 3));
    const ConstView all =
        ViewOf(source).Reshape({dims[0], dims[1] + 1, dims[2] + 3});
    std::vector<ConstView> planes;
    planes.reserve(3);
    for (int64_t i = 0; i < 3; ++i)
      planes.push_back(all.Slice(1, {1}).Slice(2, {i, i + dims[2]}).Flip(i));
    ExpectAsReference<float>(
        4 * size, 4, [&](const Backend& on, const View& out) {
          const View pixels = out.Reshape({dims[0], dims[1], dims[2], 4});
          return Stack(on, planes, 3, pixels.Slice(3, {1}), Converting{});
        });
    ExpectAsReference<uint8_t>(
        3 * size, 1, [&](const Backend& on, const View& out) {
          return Stack(on, planes, 3,
                       out.Reshape({dims[0], dims[1], dims[2], 3}).Flip(0),
                       Converting{});
        });
  }
}

// A block of such rows has only a few, and so under a line of a narrow piece.
TEST(ManyTest, SplitsAndJoinsWholeRowsOfAFewPieces) {
  constexpr int64_t kRows = 77;
  for (const std::vector<int64_t>& widths : {std::vector<int64_t>{8000, 1, 191},
                                             {1024, 3, 1024, 700, 64},
                                             std::vector<int64_t>(32, 255)}) {
    const int64_t columns =
        std::accumulate(widths.begin(), widths.end(), int64_t{0});
    const auto source = Pattern<uint8_t>(kRows * columns);
    const auto pieces_of = [&](const auto& flat) {
      std::vector<std::decay_t<decltype(flat)>> pieces;
      int64_t start = 0;
      for (const int64_t width : widths) {
        pieces.push_back(flat.Slice(0, {start, start + kRows * width})
                             .Reshape({kRows, width}));
        start += kRows * width;
      }
      return pieces;
    };
    const ConstView in = ViewOf(source);
    ExpectAsReference<uint8_t>(
        kRows * columns, 5, [&](const Backend& on, const View& out) {
          return Split(on, in.Reshape({kRows, columns}), 1, pieces_of(out));
        });
    ExpectAsReference<uint8_t>(
        kRows * columns, 5, [&](const Backend& on, const View& out) {
          return Concat(on, pieces_of(in), 1, out.Reshape({kRows, columns}));
        });
  }
}

TEST(ManyTest, SplitsAReversedWholeIntoNarrowPieces) {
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

TEST(ManyTest, JoinsViewsOfOneArraySlabBySlab) {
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

TEST(ManyTest, InterleavesPiecesWhereverTheyLie) {
  for (const int64_t count : {2, 3, 7, 20, 70}) {
    for (const int64_t step : {1, -1, 2}) {
      ExpectInterleaved<uint8_t>(count, 1, step);
      ExpectInterleaved<uint16_t>(count, count % 2 == 0 ? 2 : 3, step);
    }
  }
}

TEST(ManyTest, JoinsUnevenColumnsOfBytes) {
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

// Pieces whose pitch is a multiple of a line are streamed from registers.
TEST(ManyTest, UnstacksIntoSlicesOfOneBuffer) {
  constexpr int64_t kRows = 9000;
  for (const int64_t count : {2, 3, 5}) {
    const auto source = Pattern<uint16_t>(kRows * count);
    for (const int64_t pitch : {9024, 9027}) {
      for (const int64_t shift : {0, 16, 32, 48, 2}) {
        ExpectAsReference<uint16_t>(
            count * pitch, shift, [&](const Backend& on, const View& out) {
              std::vector<View> pieces;
              pieces.reserve(count);
              for (int64_t p = 0; p < count; ++p)
                pieces.push_back(out.Slice(0, {p * pitch, p * pitch + kRows}));
              return Unstack(on, ViewOf(source).Reshape({kRows, count}), 1,
                             pieces);
            });
      }
    }
  }
}

// The loop over the pieces looks like a pitch at which rows share a set.
TEST(ManyTest, UnstacksManyColumnsInCache) {
  const auto source = Pattern<uint32_t>(size_t{3000} * 16);
  ExpectAsReference<uint32_t>(
      int64_t{16} * 3001, 4, [&](const Backend& on, const View& out) {
        std::vector<View> pieces;
        pieces.reserve(16);
        for (int64_t p = 0; p < 16; ++p)
          pieces.push_back(out.Slice(0, {p * 3001, p * 3001 + 3000}));
        return Unstack(on, ViewOf(source).Reshape({3000, 16}), 1, pieces);
      });
}

}  // namespace
}  // namespace restride
