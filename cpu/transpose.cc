#include "restride/cpu/transpose.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <utility>

#include "absl/types/span.h"
#include "restride/cpu/cache_sets.h"
#include "restride/cpu/loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/transpose.cc"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Transposes the square in each 16-byte block of the vectors.
template <typename D, size_t kRows>
HWY_INLINE void TransposeWithinBlocks(D d, hn::Vec<D> (&rows)[kRows]) {
  constexpr int kRounds = hwy::CeilLog2(kRows);
  HWY_UNROLL(4)
  for (int round = 0; round < kRounds; ++round) {
    hn::Vec<D> next[kRows];
    HWY_UNROLL(8)
    for (size_t i = 0; i < kRows / 2; ++i) {
      next[2 * i] = hn::InterleaveLower(d, rows[i], rows[i + kRows / 2]);
      next[2 * i + 1] = hn::InterleaveUpper(d, rows[i], rows[i + kRows / 2]);
    }
    HWY_UNROLL(16)
    for (size_t i = 0; i < kRows; ++i) rows[i] = next[i];
  }
}

// Vector `i` of each group has the 16-byte blocks of some rows, one row after
// another. Hands over the first block of all those rows, then the second, and
// so on.
template <typename D, size_t kGroups, size_t kPitch, typename Take>
HWY_INLINE void TransposeBlocks(D d,
                                const hn::Vec<D> (&groups)[kGroups][kPitch],
                                size_t i, const Take& take) {
  if constexpr (kGroups == 1) {
    take(0, groups[0][i]);
  } else if constexpr (d.MaxBytes() == 32) {
    take(0, hn::ConcatLowerLower(d, groups[1][i], groups[0][i]));
    take(1, hn::ConcatUpperUpper(d, groups[1][i], groups[0][i]));
  } else {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    // Highway has no single op that takes every other block of two vectors.
    using V = hn::Vec<D>;
    const auto even_and_odd = [&](size_t first, V a, V b) HWY_ATTR {
      take(first, V{_mm512_shuffle_i32x4(a.raw, b.raw, _MM_PERM_CACA)});
      take(first + 1, V{_mm512_shuffle_i32x4(a.raw, b.raw, _MM_PERM_DBDB)});
    };
    if constexpr (kGroups == 2) {
      even_and_odd(0, groups[0][i], groups[1][i]);
    } else {
      even_and_odd(0, hn::ConcatLowerLower(d, groups[1][i], groups[0][i]),
                   hn::ConcatLowerLower(d, groups[3][i], groups[2][i]));
      even_and_odd(2, hn::ConcatUpperUpper(d, groups[1][i], groups[0][i]),
                   hn::ConcatUpperUpper(d, groups[3][i], groups[2][i]));
    }
#else
    static_assert(kGroups == 1, "only AVX-512 is known to have four blocks");
#endif
  }
}

// Fills a vector with kBytes of every kStep-th row.
template <size_t kBytes, size_t kStep, typename D>
HWY_INLINE hn::Vec<D> LoadRows(D d, const uint8_t* from, const Offsets* rows) {
  if constexpr (d.MaxBytes() == kBytes) {
    return hn::LoadU(d, from + rows->from);
  } else {
    const hn::Half<D> half;
    const Offsets* const later = rows + half.MaxBytes() / kBytes * kStep;
    return hn::Combine(d, LoadRows<kBytes, kStep>(half, from, later),
                       LoadRows<kBytes, kStep>(half, from, rows));
  }
}

// One tile, with kFrom bytes of each source row and kTo of each destination
// row. Loading a vector in parts does the work of a round of shuffles, and
// straddles fewer lines.
template <size_t kWidth, size_t kFrom, size_t kTo>
HWY_INLINE void TransposeTile(uint8_t* to, const uint8_t* from,
                              const Offsets* source_rows,
                              const Offsets* destination_rows) {
  constexpr size_t kGroups = kFrom / 16;
  constexpr size_t kBlockRows = 16 / kWidth;
  using T = hwy::UnsignedFromSize<std::min<size_t>(kWidth, 8)>;
  const hn::FixedTag<T, kTo / sizeof(T)> d;
  const hn::Repartition<uint8_t, decltype(d)> d8;
  using V = hn::Vec<decltype(d)>;

  V groups[kGroups][kBlockRows];
  const auto load = [&](size_t g) HWY_ATTR {
    const Offsets* const first = source_rows + g * kBlockRows * (kTo / kFrom);
    V rows[kBlockRows];
    HWY_UNROLL(16)
    for (size_t i = 0; i < kBlockRows; ++i)
      rows[i] =
          hn::BitCast(d, LoadRows<kFrom, kBlockRows>(d8, from, first + i));
    if constexpr (kBlockRows > 1) TransposeWithinBlocks(d, rows);
    HWY_UNROLL(16)
    for (size_t i = 0; i < kBlockRows; ++i) groups[g][i] = rows[i];
  };
  const auto store = [&](size_t i) HWY_ATTR {
    TransposeBlocks(d, groups, i, [&](size_t b, V row) HWY_ATTR {
      hn::StoreU(hn::BitCast(d8, row), d8,
                 to + destination_rows[b * kBlockRows + i].to);
    });
  };
  // The largest tile of bytes far outgrows the registers, so there the loops
  // stay loops.
  if constexpr (kGroups * kBlockRows <= 32) {
    HWY_UNROLL(4)
    for (size_t g = 0; g < kGroups; ++g) load(g);
    HWY_UNROLL(16)
    for (size_t i = 0; i < kBlockRows; ++i) store(i);
  } else {
    for (size_t g = 0; g < kGroups; ++g) load(g);
    for (size_t i = 0; i < kBlockRows; ++i) store(i);
  }
}

// The last tile of a side steps back to overlap the one before it.
template <size_t kWidth, size_t kFrom, size_t kTo>
HWY_FLATTEN void TransposeMatrix(std::byte* to, const std::byte* from,
                                 absl::Span<const Offsets> source_rows,
                                 absl::Span<const Offsets> destination_rows,
                                 Fetches& fetches) {
  constexpr size_t kSourceRows = kTo / kWidth;
  constexpr size_t kDestinationRows = kFrom / kWidth;
  constexpr int64_t kWorkPerReport = 32;
  int64_t work = 0;
  for (size_t i = 0; i < source_rows.size(); i += kSourceRows) {
    const size_t x = std::min(i, source_rows.size() - kSourceRows);
    for (size_t j = 0; j < destination_rows.size(); j += kDestinationRows) {
      const size_t y = std::min(j, destination_rows.size() - kDestinationRows);
      TransposeTile<kWidth, kFrom, kTo>(
          reinterpret_cast<uint8_t*>(to) + x * kWidth,
          reinterpret_cast<const uint8_t*>(from) + y * kWidth, &source_rows[x],
          &destination_rows[y]);
      work += 2 * kDestinationRows;
      if (work >= kWorkPerReport) fetches.Report(std::exchange(work, 0));
    }
  }
  fetches.Report(work);
}

constexpr size_t kMaxSide = std::min<size_t>(HWY_MAX_BYTES, 64);

// The kernel with the largest tile within `sides`, which it sets.
template <size_t kFrom = kMaxSide, size_t kTo = kMaxSide>
Transpose::Kernel LargestKernel(int64_t width, Offsets* sides) {
  if constexpr (kTo > 16) {
    if (sides->to < int64_t{kTo})
      return LargestKernel<std::min(kFrom, kTo / 2), kTo / 2>(width, sides);
  }
  if constexpr (kFrom > 16) {
    if (sides->from < int64_t{kFrom})
      return LargestKernel<kFrom / 2, kTo>(width, sides);
  }
  *sides = {kTo, kFrom};
  if (width == 1) return &TransposeMatrix<1, kFrom, kTo>;
  if (width == 2) return &TransposeMatrix<2, kFrom, kTo>;
  if (width == 4) return &TransposeMatrix<4, kFrom, kTo>;
  if (width == 8) return &TransposeMatrix<8, kFrom, kTo>;
  return &TransposeMatrix<16, kFrom, kTo>;
}

// Rows that `crowd` in L1 may be gone before the rest of their lines is wanted.
Transpose::Kernel FindKernel(int64_t width, bool crowd, Offsets* sides) {
  if (!crowd && kMaxSide > 16)
    sides->from = std::min<int64_t>(sides->from, kMaxSide / 2);
  return LargestKernel(width, sides);
}

}  // namespace
}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::cpu {
namespace {

HWY_EXPORT(FindKernel);

// The loops that together are contiguous in one operand.
struct Side {
  // Takes from `rest` the loop that continues the side, if there is one.
  template <typename StrideOf>
  void Grow(Loops& rest, StrideOf stride_of) {
    const auto next = std::find_if(
        rest.begin(), rest.end(),
        [&](const Loop& loop) { return std::abs(stride_of(loop)) == bytes; });
    complete = next == rest.end();
    if (complete) return;
    loops.push_back(*next);
    bytes *= next->extent;
    rest.erase(next);
  }

  int64_t bytes;
  Loops loops;
  bool complete = false;
};

}  // namespace

std::optional<Transpose> Transpose::Plan(LoopSpan loops, int64_t width) {
  if (width > 16 || (width & (width - 1)) != 0) return std::nullopt;
  Transpose plan;
  plan.batch_.assign(loops.begin(), loops.end());
  // A loop may continue either side: the shorter one has first choice.
  Side in_destination = {width};
  Side in_source = {width};
  while (!in_destination.complete || !in_source.complete) {
    if (in_source.complete ||
        (!in_destination.complete && in_destination.bytes <= in_source.bytes)) {
      in_destination.Grow(plan.batch_, [](const Loop& l) { return l.to; });
    } else {
      in_source.Grow(plan.batch_, [](const Loop& l) { return l.from[0]; });
    }
  }
  Offsets sides = {in_destination.bytes, in_source.bytes};
  if (std::min(sides.to, sides.from) < std::max<int64_t>(16, 2 * width))
    return std::nullopt;

  // Vectors load upwards, so a reversed source lists its rows in reverse.
  Offsets first;
  for (Loop& loop : in_source.loops) {
    if (loop.from[0] > 0) continue;
    first.to += loop.to * (loop.extent - 1);
    first.from += loop.from[0] * (loop.extent - 1);
    loop = {loop.extent, -loop.to, {-loop.from[0]}};
  }
  plan.source_rows_ = ListOffsets(in_destination.loops);
  plan.destination_rows_ = ListOffsets(in_source.loops);
  for (Offsets& row : plan.source_rows_) row = {0, row.from + first.from};
  for (Offsets& row : plan.destination_rows_) row = {row.to + first.to, 0};

  SetCounts sets;
  for (const Offsets& row :
       absl::MakeSpan(plan.source_rows_).subspan(0, kLineBytes / width))
    sets.Add(row.from);
  plan.kernel_ =
      HWY_DYNAMIC_DISPATCH(FindKernel)(width, sets.most() > kL1Ways, &sides);

  // A vector takes its loads, a store, and a shuffle for each halving of the
  // tile.
  const int64_t lanes = sides.from / width;
  const double vectors =
      static_cast<double>(CeilDiv(in_destination.bytes, sides.to) *
                          CeilDiv(in_source.bytes, sides.from) * lanes);
  const int64_t loads = sides.to / sides.from;
  plan.cost_ =
      vectors *
      (1.5 + 0.5 * static_cast<double>(loads) + 0.7 * hwy::CeilLog2(lanes)) /
      static_cast<double>(plan.source_rows_.size() *
                          plan.destination_rows_.size());
  return plan;
}

bool Transpose::Place(const Parts& parts) {
  for (Offsets& row : source_rows_) row.from = parts.Place(row.from);
  for (Offsets& row : destination_rows_) row.to = parts.Place(row.to);
  return std::none_of(batch_.begin(), batch_.end(), JoinsParts);
}

void Transpose::Run(std::byte* to, const std::byte* from,
                    Fetches& fetches) const {
  LoopCursor batch(batch_);
  do {
    kernel_(to + batch.at().to, from + batch.at().from, source_rows_,
            destination_rows_, fetches);
  } while (batch.Next());
}

}  // namespace restride::cpu
#endif  // HWY_ONCE
