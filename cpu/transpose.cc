#include "restride/cpu/transpose.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <vector>

#include "absl/numeric/bits.h"
#include "absl/types/span.h"
#include "restride/cpu/cache_sets.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/parts.h"
#include "restride/cpu/transpose_kernel.h"

namespace restride::cpu {
namespace {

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

// The rows that the `from` strides of a side's loops lead to.
std::vector<int64_t> ListRows(LoopSpan loops, int64_t first) {
  std::vector<int64_t> rows(NumIterations(loops));
  int64_t* end = rows.data();
  *end++ = first;
  for (const Loop loop : loops) {
    const absl::Span<const int64_t> inner(rows.data(), end - rows.data());
    for (int64_t step = 1; step < loop.extent; ++step) {
      for (const int64_t row : inner) *end++ = row + step * loop.from[0];
    }
  }
  return rows;
}

// The table of a narrow matrix would outweigh its elements, so a long one is
// cut into bands of about so many rows.
constexpr int64_t kBandRows = 256;

// The iterations that a band takes of a side's outermost loop.
int64_t BandLength(LoopSpan side) {
  const Loop& loop = side.back();
  const int64_t rows = NumIterations(side);
  if (rows <= kBandRows ||
      std::max(std::abs(loop.to), std::abs(loop.from[0])) == kApart)
    return loop.extent;
  const int64_t length = CeilDiv(loop.extent, CeilDiv(rows, kBandRows));
  // Whole tiles, as far as that leaves the bands about even.
  const int64_t multiple = side.size() == 1 ? kLineBytes / 2 : 1;
  return CeilDiv(length, multiple) * multiple;
}

constexpr double kCyclesPerMatrix = 4;

// Each row of the destination takes its loads, a store, and a shuffle for each
// halving of the tile. Narrow rows share the shuffles of their vector.
double CyclesPerTile(Offsets tile, int64_t width) {
  const auto to = static_cast<double>(tile.to);
  const auto from = static_cast<double>(tile.from);
  const int halvings = absl::countr_zero(
      static_cast<uint64_t>((tile.to < 16 ? tile.to : tile.from) / width));
  const double shuffles = halvings * std::min(1.0, to / 16);
  return from / static_cast<double>(width) *
         (1.5 + 0.5 * to / from + 0.7 * shuffles);
}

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
  const Offsets sides = {in_destination.bytes, in_source.bytes};
  const int64_t shorter = std::min(sides.to, sides.from);
  if (shorter < LeastTransposedSide(width)) return std::nullopt;
  plan.narrow_ = shorter < 16;

  // Vectors load upwards, so a reversed source lists its rows in reverse.
  Offsets first;
  for (Loop& loop : in_source.loops) {
    if (loop.from[0] > 0) continue;
    first.to += loop.to * (loop.extent - 1);
    first.from += loop.from[0] * (loop.extent - 1);
    loop = {loop.extent, -loop.to, {-loop.from[0]}};
  }
  if (plan.narrow_)
    plan.CutIntoBands(sides.to > sides.from ? in_destination.loops
                                            : in_source.loops);
  plan.source_rows_ = ListRows(in_destination.loops, first.from);
  plan.destination_rows_ = ListRows(Reversed(in_source.loops), first.to);

  SetCounts sets;
  for (const int64_t row :
       absl::MakeSpan(plan.source_rows_).subspan(0, kLineBytes / width))
    sets.Add(row);
  Offsets tile = sides;
  plan.kernel_ = FindTransposeKernel(width, sets.most() > kL1Ways, &tile);
  if (plan.kernel_ == nullptr) return std::nullopt;

  const int64_t elements = sides.to / width * (sides.from / width);
  const auto tiles = static_cast<double>(CeilDiv(sides.to, tile.to) *
                                         CeilDiv(sides.from, tile.from));
  plan.cost_ = (kCyclesPerMatrix + tiles * CyclesPerTile(tile, width)) /
               static_cast<double>(elements);
  return plan;
}

void Transpose::CutIntoBands(Loops& side) {
  Loop& loop = side.back();
  const int64_t length = BandLength(side);
  if (length == loop.extent) return;
  batch_.insert(
      batch_.begin(),
      {loop.extent / length, loop.to * length, {loop.from[0] * length}});
  const int64_t last = loop.extent - length;
  if (loop.extent % length != 0)
    last_band_ = {loop.to * last, loop.from[0] * last};
  loop.extent = length;
}

bool Transpose::Place(const Parts& parts) {
  for (int64_t& row : source_rows_) row = parts.Place(row);
  for (int64_t& row : destination_rows_) row = parts.Place(row);
  return std::none_of(batch_.begin(), batch_.end(), JoinsParts);
}

void Transpose::Run(std::byte* to, const std::byte* from,
                    Fetches& fetches) const {
  constexpr Loop kOnce = {1, 0, {0}};
  const Loop inner = batch_.empty() ? kOnce : batch_[0];
  LoopCursor outer(LoopSpan(batch_).subspan(batch_.empty() ? 0 : 1));
  do {
    kernel_(to + outer.at().to, from + outer.at().from, source_rows_,
            destination_rows_, inner, fetches);
    if (!last_band_) continue;
    kernel_(to + outer.at().to + last_band_->to,
            from + outer.at().from + last_band_->from, source_rows_,
            destination_rows_, kOnce, fetches);
  } while (outer.Next());
}

}  // namespace restride::cpu
