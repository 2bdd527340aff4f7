#include "restride/cpu/transpose.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include "absl/types/span.h"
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

// Transposes the square whose elements are the 16-byte blocks of vector `i` of
// each group, and hands over its rows.
template <typename D, size_t kRows, size_t kPitch, typename Take>
HWY_INLINE void TransposeBlocks(D d, const hn::Vec<D> (&groups)[kRows][kPitch],
                                size_t i, const Take& take) {
  if constexpr (kRows == 1) {
    take(0, groups[0][i]);
  } else if constexpr (kRows == 2) {
    take(0, hn::ConcatLowerLower(d, groups[1][i], groups[0][i]));
    take(1, hn::ConcatUpperUpper(d, groups[1][i], groups[0][i]));
  } else {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    // Highway has no single op that takes every other block of two vectors.
    const auto low01 = hn::ConcatLowerLower(d, groups[1][i], groups[0][i]).raw;
    const auto high01 = hn::ConcatUpperUpper(d, groups[1][i], groups[0][i]).raw;
    const auto low23 = hn::ConcatLowerLower(d, groups[3][i], groups[2][i]).raw;
    const auto high23 = hn::ConcatUpperUpper(d, groups[3][i], groups[2][i]).raw;
    take(0, hn::Vec<D>{_mm512_shuffle_i32x4(low01, low23, _MM_PERM_CACA)});
    take(1, hn::Vec<D>{_mm512_shuffle_i32x4(low01, low23, _MM_PERM_DBDB)});
    take(2, hn::Vec<D>{_mm512_shuffle_i32x4(high01, high23, _MM_PERM_CACA)});
    take(3, hn::Vec<D>{_mm512_shuffle_i32x4(high01, high23, _MM_PERM_DBDB)});
#else
    static_assert(kRows <= 2, "only AVX-512 is known to have four blocks");
#endif
  }
}

// One tile of kBytes a side.
template <size_t kWidth, size_t kBytes>
HWY_INLINE void TransposeTile(uint8_t* to, const uint8_t* from,
                              const Offsets* source_rows,
                              const Offsets* destination_rows,
                              Fetches& fetches) {
  constexpr size_t kBlocks = kBytes / 16;
  constexpr size_t kBlockRows = 16 / kWidth;
  using T = hwy::UnsignedFromSize<std::min<size_t>(kWidth, 8)>;
  const hn::FixedTag<T, kBytes / sizeof(T)> d;
  const hn::Repartition<uint8_t, decltype(d)> d8;
  using V = hn::Vec<decltype(d)>;

  // A tile of 1- or 2-byte elements outgrows the registers whatever is done,
  // so there the loops stay loops.
  constexpr bool kFits = kBlocks * kBlockRows <= 16;
  V groups[kBlocks][kBlockRows];
  const auto load = [&](size_t g) HWY_ATTR {
    V rows[kBlockRows];
    HWY_UNROLL(16)
    for (size_t i = 0; i < kBlockRows; ++i) {
      rows[i] = hn::BitCast(
          d, hn::LoadU(d8, from + source_rows[g * kBlockRows + i].from));
    }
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
  if constexpr (kFits) {
    HWY_UNROLL(4)
    for (size_t g = 0; g < kBlocks; ++g) load(g);
    HWY_UNROLL(16)
    for (size_t i = 0; i < kBlockRows; ++i) store(i);
  } else {
    for (size_t g = 0; g < kBlocks; ++g) {
      load(g);
      fetches.Report(2 * kBlockRows);
    }
    for (size_t i = 0; i < kBlockRows; ++i) store(i);
  }
}

// The last tile of a side steps back to overlap the one before it.
template <size_t kWidth, size_t kBytes>
HWY_FLATTEN void TransposeMatrix(std::byte* to, const std::byte* from,
                                 absl::Span<const Offsets> source_rows,
                                 absl::Span<const Offsets> destination_rows,
                                 Fetches& fetches) {
  constexpr size_t kSide = kBytes / kWidth;
  for (size_t i = 0; i < source_rows.size(); i += kSide) {
    const size_t x = std::min(i, source_rows.size() - kSide);
    for (size_t j = 0; j < destination_rows.size(); j += kSide) {
      const size_t y = std::min(j, destination_rows.size() - kSide);
      TransposeTile<kWidth, kBytes>(
          reinterpret_cast<uint8_t*>(to) + x * kWidth,
          reinterpret_cast<const uint8_t*>(from) + y * kWidth, &source_rows[x],
          &destination_rows[y], fetches);
      fetches.Report(2 * kSide);
    }
  }
}

// The kernel with the widest tile that is at most *side bytes, which it sets.
template <size_t kBytes = std::min<size_t>(HWY_MAX_BYTES, 64)>
Transpose::Kernel WidestKernel(int64_t width, int64_t* side) {
  if constexpr (kBytes > 16) {
    if (*side < int64_t{kBytes}) return WidestKernel<kBytes / 2>(width, side);
  }
  *side = kBytes;
  if (width == 1) return &TransposeMatrix<1, kBytes>;
  if (width == 2) return &TransposeMatrix<2, kBytes>;
  if (width == 4) return &TransposeMatrix<4, kBytes>;
  if (width == 8) return &TransposeMatrix<8, kBytes>;
  return &TransposeMatrix<16, kBytes>;
}

Transpose::Kernel FindKernel(int64_t width, int64_t* side) {
  return WidestKernel(width, side);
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
  int64_t side = std::min(in_destination.bytes, in_source.bytes);
  if (side < std::max<int64_t>(16, 2 * width)) return std::nullopt;
  plan.kernel_ = HWY_DYNAMIC_DISPATCH(FindKernel)(width, &side);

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

  // A vector takes a load, a store, and a shuffle for each halving of the tile.
  const int64_t lanes = side / width;
  const double vectors =
      static_cast<double>(CeilDiv(in_destination.bytes, side) *
                          CeilDiv(in_source.bytes, side) * lanes);
  plan.cost_ = vectors * (2 + 0.7 * hwy::CeilLog2(lanes)) /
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
