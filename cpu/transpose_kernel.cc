#include "restride/cpu/transpose_kernel.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/types/span.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/transpose_kernel.cc"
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

// Fills a vector with kBytes of every kStep-th row. A row of under 16 bytes
// leaves the rest of its block undefined.
template <size_t kBytes, size_t kStep, typename D>
HWY_INLINE hn::Vec<D> LoadRows(D d, const uint8_t* from, const int64_t* rows) {
  constexpr size_t kRoom = std::max<size_t>(kBytes, 16);
  if constexpr (d.MaxBytes() == kRoom) {
    return hn::ResizeBitCast(
        d, hn::LoadU(hn::FixedTag<uint8_t, kBytes>(), from + rows[0]));
  } else {
    const hn::Half<D> half;
    const int64_t* const later = rows + half.MaxBytes() / kRoom * kStep;
    return hn::Combine(d, LoadRows<kBytes, kStep>(half, from, later),
                       LoadRows<kBytes, kStep>(half, from, rows));
  }
}

// One tile, with kFrom bytes of each source row and kTo of each destination
// row. Loading a vector in parts does the work of a round of shuffles, and
// straddles fewer lines.
template <size_t kWidth, size_t kFrom, size_t kTo,
          hwy::EnableIf<(kTo >= 16)>* = nullptr>
HWY_INLINE void TransposeTile(uint8_t* to, const uint8_t* from,
                              const int64_t* source_rows,
                              const int64_t* destination_rows) {
  constexpr size_t kGroups = hwy::DivCeil(kFrom, 16);
  constexpr size_t kBlockRows = 16 / kWidth;
  // The shuffles that lead only to the others are never compiled.
  constexpr size_t kStoredRows = std::min(kBlockRows, kFrom / kWidth);
  using T = hwy::UnsignedFromSize<std::min<size_t>(kWidth, 8)>;
  const hn::FixedTag<T, kTo / sizeof(T)> d;
  const hn::Repartition<uint8_t, decltype(d)> d8;
  using V = hn::Vec<decltype(d)>;

  V groups[kGroups][kBlockRows];
  const auto load = [&](size_t g) HWY_ATTR {
    const int64_t* const first = source_rows + g * kBlockRows * (kTo / kFrom);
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
                 to + destination_rows[b * kBlockRows + i]);
    });
  };
  // The largest tile of bytes far outgrows the registers, so there the loops
  // stay loops.
  if constexpr (kGroups * kBlockRows <= 32) {
    HWY_UNROLL(4)
    for (size_t g = 0; g < kGroups; ++g) load(g);
    HWY_UNROLL(16)
    for (size_t i = 0; i < kStoredRows; ++i) store(i);
  } else {
    for (size_t g = 0; g < kGroups; ++g) load(g);
    for (size_t i = 0; i < kBlockRows; ++i) store(i);
  }
}

// Stores the bytes of `v` as rows of kBytes.
template <size_t kBytes, typename D>
HWY_INLINE void StoreRows(hn::Vec<D> v, D d, uint8_t* to, const int64_t* rows) {
  if constexpr (d.MaxBytes() == kBytes) {
    hn::StoreU(v, d, to + rows[0]);
  } else {
    const hn::Half<D> half;
    StoreRows<kBytes>(hn::LowerHalf(half, v), half, to, rows);
    StoreRows<kBytes>(hn::UpperHalf(half, v), half, to,
                      rows + half.MaxBytes() / kBytes);
  }
}

// The same where kTo is under 16, so that a vector has several rows of the
// destination.
template <size_t kWidth, size_t kFrom, size_t kTo,
          hwy::EnableIf<(kTo < 16)>* = nullptr>
HWY_INLINE void TransposeTile(uint8_t* to, const uint8_t* from,
                              const int64_t* source_rows,
                              const int64_t* destination_rows) {
  constexpr size_t kRows = kTo / kWidth;
  const hn::Full128<hwy::UnsignedFromSize<kWidth>> d;
  const hn::Full128<uint8_t> d8;
  hn::Vec<decltype(d)> rows[kRows];
  HWY_UNROLL(8)
  for (size_t i = 0; i < kRows; ++i)
    rows[i] = hn::BitCast(d, LoadRows<kFrom, 1>(d8, from, source_rows + i));
  TransposeWithinBlocks(d, rows);
  HWY_UNROLL(8)
  for (size_t i = 0; i < kRows * kFrom / 16; ++i) {
    StoreRows<kTo>(hn::BitCast(d8, rows[i]), d8, to,
                   destination_rows + i * (16 / kTo));
  }
}

// The last tile of a side steps back to overlap the one before it.
template <size_t kWidth, size_t kFrom, size_t kTo>
HWY_FLATTEN void TransposeMatrices(std::byte* to, const std::byte* from,
                                   absl::Span<const int64_t> source_rows,
                                   absl::Span<const int64_t> destination_rows,
                                   const Loop batch, Fetches& fetches) {
  constexpr size_t kSourceRows = kTo / kWidth;
  constexpr size_t kDestinationRows = kFrom / kWidth;
  constexpr int64_t kWorkPerReport = 32;
  int64_t work = 0;
  for (int64_t b = 0; b < batch.extent; ++b) {
    auto* const out = reinterpret_cast<uint8_t*>(to + b * batch.to);
    const auto* const in =
        reinterpret_cast<const uint8_t*>(from + b * batch.from[0]);
    for (size_t i = 0; i < source_rows.size(); i += kSourceRows) {
      const size_t x = std::min(i, source_rows.size() - kSourceRows);
      for (size_t j = 0; j < destination_rows.size(); j += kDestinationRows) {
        const size_t y =
            std::min(j, destination_rows.size() - kDestinationRows);
        TransposeTile<kWidth, kFrom, kTo>(out + x * kWidth, in + y * kWidth,
                                          &source_rows[x],
                                          &destination_rows[y]);
        work += 2 * kDestinationRows;
        if (work >= kWorkPerReport) fetches.Report(std::exchange(work, 0));
      }
    }
  }
  fetches.Report(work);
}

constexpr size_t kMaxSide = std::min<size_t>(HWY_MAX_BYTES, 64);

// The kernel with the largest tile within `sides`, which it sets.
template <size_t kWidth, size_t kFrom = kMaxSide, size_t kTo = kMaxSide>
TransposeFn LargestKernel(Offsets* sides) {
  // One of the widest elements is enough for a row of a tile.
  constexpr size_t kLeast = std::min<size_t>(LeastTransposedSide(kWidth), 16);
  if constexpr (kTo > kLeast) {
    constexpr size_t kNextFrom = std::min(kFrom, std::max<size_t>(kTo / 2, 16));
    if (sides->to < int64_t{kTo})
      return LargestKernel<kWidth, kNextFrom, kTo / 2>(sides);
  }
  if constexpr (kFrom > kLeast) {
    if (sides->from < int64_t{kFrom})
      return LargestKernel<kWidth, kFrom / 2, kTo>(sides);
  }
  if constexpr (kFrom * kTo < 16 * kWidth) {
    return nullptr;  // It would not fill a vector.
  } else {
    *sides = {kTo, kFrom};
    return &TransposeMatrices<kWidth, kFrom, kTo>;
  }
}

TransposeFn FindKernel(int64_t width, bool crowd, Offsets* sides) {
  if (!crowd && kMaxSide > 16)
    sides->from = std::min<int64_t>(sides->from, kMaxSide / 2);
  if (width == 1) return LargestKernel<1>(sides);
  if (width == 2) return LargestKernel<2>(sides);
  if (width == 4) return LargestKernel<4>(sides);
  if (width == 8) return LargestKernel<8>(sides);
  return LargestKernel<16>(sides);
}

}  // namespace
}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::cpu {

HWY_EXPORT(FindKernel);

TransposeFn FindTransposeKernel(int64_t width, bool crowd, Offsets* sides) {
  return HWY_DYNAMIC_DISPATCH(FindKernel)(width, crowd, sides);
}

}  // namespace restride::cpu
#endif  // HWY_ONCE
