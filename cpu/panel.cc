#include "restride/cpu/panel.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "restride/cpu/block_writer.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/mover.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/shuffle.h"
#include "restride/cpu/stream.h"
#include "restride/cpu/tiling.h"
#include "restride/kernels/plan/join.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {
namespace {

// In bytes of one row: the loops up to and with the joined one.
constexpr int64_t kMaxNarrowPiece = 2 << 10;
constexpr int64_t kMaxPanelRow = 4 << 10;
constexpr size_t kMaxPanelPieces = 256;

// With fewer rows, planning a piece costs more than moving it.
constexpr int64_t kMinRows = 16;

// The bytes in a row for each position along the joined loop.
int64_t PositionBytes(const plan::JoinPlan& plan) {
  int64_t bytes = SizeOf(plan.dtype);
  for (int i = 0; i < plan.axis; ++i) bytes *= plan.loops[i].extent;
  return bytes;
}

// The part of a row of `loops` that its source reads as one run.
int64_t RunInRow(LoopSpan row, int64_t width) {
  plan::Nest<1> nest;
  for (const Loop& loop : row) {
    if (loop.from[0] != 0)
      nest.Push({loop.extent, std::abs(loop.from[0]), {0}});
  }
  plan::SortByDestination(nest);
  int64_t run = width;
  for (const Loop& loop : LoopsOf(nest)) {
    if (loop.to - run < kLineBytes) run += loop.to * (loop.extent - 1);
  }
  return run;
}

class Panel {
 public:
  Panel(const plan::JoinPlan& plan, size_t first, size_t count,
        const Worker& worker)
      : plan_(plan),
        pieces_(absl::MakeConstSpan(plan.pieces).subspan(first, count)),
        first_(first),
        row_rank_(plan.axis + 1),
        width_(SizeOf(plan.dtype)),
        worker_(worker),
        whole_(plan.whole + pieces_[0].start * plan.loops[plan.axis].stride) {
    for (const auto& loop : plan.loops) whole_strides_.push_back(loop.stride);
    for (const auto& piece : pieces_) positions_ += piece.extent;
  }

  void Run(Share share) {
    PerLoop rows;
    for (size_t i = row_rank_; i < plan_.loops.size(); ++i) {
      rows.push_back(plan_.loops[i].extent);
    }
    const auto access = [&](const int64_t* strides, int64_t positions,
                            bool written) {
      return Access{
          {strides + row_rank_, rows.size()},
          std::min(
              RunInRow(BlockLoops({}, positions, strides, strides), width_),
              kMaxPanelRow),
          written};
    };
    std::vector<Access> accesses = {
        access(whole_strides_.data(), positions_, !plan_.splits)};
    for (size_t p = 0; p < pieces_.size(); ++p) {
      if (!LikePrevious(p))
        accesses.push_back(access(Strides(p), pieces_[p].extent, plan_.splits));
    }
    ForEachRegion(rows, accesses, positions_ * PositionBytes(plan_),
                  [&](const Region& region) {
                    const Range range = share.Of(region.NumBlocks());
                    if (range.size() == 0) return;
                    plan_.splits ? Split(region, range) : Join(region, range);
                  });
  }

 private:
  const int64_t* Strides(size_t p) const { return plan_.Strides(first_ + p); }
  bool LikePrevious(size_t p) const {
    return p > 0 && plan_.Alike(first_ + p - 1, first_ + p);
  }
  int64_t Position(size_t p) const {
    return pieces_[p].start - pieces_[0].start;
  }

  std::byte* InPiece(size_t p, const BlockCursor& block) const {
    return pieces_[p].data + block.Offset(Strides(p) + row_rank_);
  }
  std::byte* InWhole(const BlockCursor& block) const {
    return whole_ + block.Offset(whole_strides_.data() + row_rank_);
  }

  // The loops of a block of `rows`, with `positions` along the joined loop.
  Loops BlockLoops(const PerLoop& rows, int64_t positions, const int64_t* to,
                   const int64_t* from) const {
    Loops loops;
    for (size_t i = 0; i < row_rank_ + rows.size(); ++i) {
      int64_t extent =
          i < row_rank_ ? plan_.loops[i].extent : rows[i - row_rank_];
      if (i + 1 == row_rank_) extent = positions;
      loops.push_back({extent, to[i], {from[i]}});
    }
    return loops;
  }

  // Calls `foresee` a block ahead of `run`.
  template <typename Foresee, typename RunBlock>
  void Walk(const Region& region, Range range, Foresee foresee,
            RunBlock run) const {
    Lookahead lookahead(worker_.scratch.lines);
    BlockCursor block(region, range.begin);
    BlockCursor ahead = block;
    for (int64_t i = range.begin; i < range.end; ++i, block.Next()) {
      if (worker_.prefetch && i + 1 < range.end) {
        ahead.Next();
        foresee(ahead, lookahead);
      }
      run(block, lookahead.Take());
    }
  }

  // The pieces meet in a stage, which is then streamed out; or, for a result
  // that stays in cache, in the whole itself.
  void Join(const Region& region, Range range) const {
    const Loops out =
        FromStage(BlockLoops(region.block, positions_, whole_strides_.data(),
                             whole_strides_.data()),
                  width_);
    std::optional<BlockWriter> writer;
    PerLoop meeting = whole_strides_;
    if (worker_.stream) {
      writer.emplace(out, width_, worker_, range.size());
      for (size_t i = 0; i < out.size(); ++i) meeting[i] = out[i].from[0];
    }

    struct Reader {
      Mover mover;
      std::vector<int64_t> lines;
    };
    std::vector<Reader> readers;
    std::vector<size_t> reader_of;
    for (size_t p = 0; p < pieces_.size(); ++p) {
      if (!LikePrevious(p)) {
        const Loops loops = BlockLoops(region.block, pieces_[p].extent,
                                       meeting.data(), Strides(p));
        readers.push_back(
            {Mover(loops, width_, writer ? Gaps::kOurs : Gaps::kForeign,
                   range.size()),
             {}});
        if (worker_.prefetch)
          readers.back().lines = ListSourceLines(loops, width_);
      }
      reader_of.push_back(readers.size() - 1);
    }

    std::byte* const stage = worker_.scratch.result.bytes;
    Walk(
        region, range,
        [&](const BlockCursor& block, Lookahead& lookahead) {
          for (size_t p = 0; p < pieces_.size(); ++p) {
            lookahead.Add(InPiece(p, block), readers[reader_of[p]].lines);
          }
          if (writer) writer->Foresee(InWhole(block), lookahead);
        },
        [&](const BlockCursor& block,
            absl::Span<const std::byte* const> lines) {
          std::byte* const to = writer ? stage : InWhole(block);
          for (size_t p = 0; p < pieces_.size(); ++p) {
            readers[reader_of[p]].mover.Run(
                to + Position(p) * meeting[plan_.axis], InPiece(p, block));
          }
          writer ? writer->Write(InWhole(block), stage, lines)
                 : Prefetch(lines);
        });
  }

  void Split(const Region& region, Range range) const {
    const int64_t* const strides = whole_strides_.data();
    std::vector<int64_t> source_lines;
    if (worker_.prefetch) {
      source_lines = ListSourceLines(
          BlockLoops(region.block, positions_, strides, strides), width_);
    }
    std::vector<BlockWriter> writers;
    std::vector<size_t> writer_of;
    for (size_t p = 0; p < pieces_.size(); ++p) {
      if (!LikePrevious(p)) {
        writers.emplace_back(
            BlockLoops(region.block, pieces_[p].extent, Strides(p), strides),
            width_, worker_, range.size());
      }
      writer_of.push_back(writers.size() - 1);
    }

    Walk(
        region, range,
        [&](const BlockCursor& block, Lookahead& lookahead) {
          lookahead.Add(InWhole(block), source_lines);
          for (size_t p = 0; p < pieces_.size(); ++p) {
            writers[writer_of[p]].Foresee(InPiece(p, block), lookahead);
          }
        },
        [&](const BlockCursor& block,
            absl::Span<const std::byte* const> lines) {
          const std::byte* const from = InWhole(block);
          // Each piece takes its part of the prefetching.
          const size_t per_position = CeilDiv(lines.size() * 256, positions_);
          size_t fetched = 0;
          for (size_t p = 0; p < pieces_.size(); ++p) {
            const size_t due =
                std::min(lines.size(), (Position(p) + pieces_[p].extent) *
                                           per_position / 256);
            writers[writer_of[p]].Write(
                InPiece(p, block), from + Position(p) * strides[plan_.axis],
                lines.subspan(fetched, due - fetched));
            fetched = due;
          }
        });
  }

  const plan::JoinPlan& plan_;
  const absl::Span<const plan::JoinPlan::Piece> pieces_;
  const size_t first_;
  const size_t row_rank_;
  const int64_t width_;
  const Worker& worker_;
  std::byte* const whole_;
  PerLoop whole_strides_;
  int64_t positions_ = 0;
};

}  // namespace

size_t PanelLength(const plan::JoinPlan& plan, size_t first) {
  int64_t rows = 1;
  for (size_t i = plan.axis + 1; i < plan.loops.size(); ++i)
    rows *= plan.loops[i].extent;
  if (rows < kMinRows) return 0;

  const int64_t position_bytes = PositionBytes(plan);
  int64_t row = 0;
  size_t end = first;
  for (; end < plan.pieces.size() && end - first < kMaxPanelPieces; ++end) {
    const plan::JoinPlan::Piece& piece = plan.pieces[end];
    const int64_t bytes = piece.extent * position_bytes;
    const int64_t* const strides = plan.Strides(end);
    // The pieces share their direction of travel, so none can be flipped.
    const bool descends =
        plan.splits && std::any_of(strides, strides + plan.loops.size(),
                                   [](int64_t s) { return s < 0; });
    row += bytes;
    if (bytes > kMaxNarrowPiece || row > kMaxPanelRow || descends ||
        piece.dtype != plan.dtype)
      break;
  }
  return end - first > 1 ? end - first : 0;
}

void RunPanel(const plan::JoinPlan& plan, size_t first, size_t count,
              const Worker& worker, Share share) {
  Panel(plan, first, count, worker).Run(share);
}

}  // namespace restride::cpu
