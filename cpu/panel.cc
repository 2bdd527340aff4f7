#include "restride/cpu/panel.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/fixed_array.h"
#include "absl/types/span.h"
#include "restride/cpu/block_io.h"
#include "restride/cpu/footprint.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/mover.h"
#include "restride/cpu/mover_cache.h"
#include "restride/cpu/parts.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/shuffle.h"
#include "restride/cpu/stream.h"
#include "restride/cpu/tiling.h"
#include "restride/cpu/walk.h"
#include "restride/kernels/plan/join.h"
#include "restride/shape/dtype.h"

namespace restride::cpu {
namespace {

// In bytes of one row: the loops up to and with the joined one.
constexpr int64_t kMaxNarrowPiece = 1 << 10;
constexpr int64_t kMaxPanelRow = 1536;
constexpr size_t kMaxPanelPieces = 256;
constexpr int64_t kMaxInterleavedPiece = 8;
constexpr int64_t kMaxInterleavedRow = 512;
// The mean, where pieces differ and each has to be taken apart first.
constexpr int64_t kMaxUnevenPiece = 2;

// Each piece costs a call in each block, which this much of it repays. The
// blocks of many pieces are staged in L2 for that.
constexpr int64_t kPieceRun = 256;
constexpr int64_t kLargestBlock = 48 << 10;

// A whole of this size stays in L2 while it is visited piece by piece.
constexpr int64_t kSmallWhole = 256 << 10;

// With fewer rows, planning a piece costs more than moving it.
constexpr int64_t kMinRows = 16;

// Positions are along the joined loop.
int64_t RowBytesPerPosition(const plan::JoinPlan& plan) {
  int64_t bytes = SizeOf(plan.dtype);
  for (int i = 0; i < plan.axis; ++i) bytes *= plan.loops[i].extent;
  return bytes;
}

// Operand 0 of its walk is the whole, and operand p + 1 is piece p.
struct Panel {
  Panel(const plan::JoinPlan& plan, size_t first, size_t count)
      : plan(plan),
        first(first),
        pieces(absl::MakeConstSpan(plan.pieces).subspan(first, count)),
        row_rank(plan.axis + 1),
        width(SizeOf(plan.dtype)),
        position_bytes(RowBytesPerPosition(plan)),
        seams(plan.splits ? count : 1) {
    for (const auto& loop : plan.loops) whole_strides.push_back(loop.stride);
    for (const auto& piece : pieces) {
      positions += piece.extent;
      plane = std::gcd(plane, piece.extent);
    }
    const auto n = static_cast<int64_t>(count);
    const int64_t widest = plane * n == positions ? kMaxInterleavedPiece
                           : plan.splits          ? 0
                                                  : kMaxUnevenPiece;
    interleaves = positions * position_bytes <= widest * n;
    std::vector<size_t> examples;
    for (size_t p = first; p < first + count; ++p) {
      const auto like =
          std::find_if(examples.begin(), examples.end(),
                       [&](size_t e) { return plan.Alike(e, p); });
      kinds.push_back(like - examples.begin());
      if (like == examples.end()) examples.push_back(p);
    }
    if (examples.size() > 1 || plane * position_bytes >= Mover::kLongRun)
      return;
    for (const auto& piece : pieces) {
      parts.starts.push_back(reinterpret_cast<intptr_t>(piece.data) -
                             reinterpret_cast<intptr_t>(pieces[0].data));
    }
  }

  const int64_t* Strides(size_t p) const { return plan.Strides(first + p); }
  // If so, one pass over the whole does better than a short one for each piece.
  bool OnlyPiecesAreDense() const {
    return whole_strides[0] != width && Strides(0)[0] == width;
  }
  int64_t Position(size_t p) const { return pieces[p].start - pieces[0].start; }

  absl::Span<const int64_t> RowStrides(const int64_t* strides) const {
    return {strides + row_rank, plan.loops.size() - row_rank};
  }

  // The loops of a block of `rows`, with `extent` along the joined loop.
  Loops BlockLoops(const PerLoop& rows, int64_t extent, const int64_t* to,
                   const int64_t* from) const {
    Loops loops;
    for (size_t i = 0; i < row_rank + rows.size(); ++i) {
      loops.push_back({i < row_rank ? plan.loops[i].extent : rows[i - row_rank],
                       to[i],
                       {from[i]}});
    }
    loops[plan.axis].extent = extent;
    return loops;
  }

  // The copy of a block of all the parts into the whole.
  Loops FromParts(const PerLoop& rows) const {
    Loops loops = BlockLoops(rows, plane, whole_strides.data(), Strides(0));
    loops.push_back({static_cast<int64_t>(pieces.size()),
                     plane * whole_strides[plan.axis],
                     {kApart}});
    return loops;
  }

  int64_t StepOfWhole(const BlockShape& shape) const {
    return shape.Step(RowStrides(whole_strides.data()));
  }
  BlockLines LinesOfWhole(const BlockShape& shape, const Worker& worker) const {
    const int64_t* const whole = whole_strides.data();
    return LinesToFetch(BlockLoops(shape.lengths, positions, whole, whole),
                        width, StepOfWhole(shape), worker);
  }

  Access AccessOf(const std::byte* address, const int64_t* strides,
                  int64_t extent, bool written) const {
    const Footprint row(BlockLoops({}, extent, strides, strides), width);
    return {address, RowStrides(strides), std::min(row.stretch(), kMaxPanelRow),
            written};
  }

  const plan::JoinPlan& plan;
  const size_t first;
  const absl::Span<const plan::JoinPlan::Piece> pieces;
  const size_t row_rank;
  const int64_t width;
  const int64_t position_bytes;
  absl::FixedArray<Seam, 4> seams;  // For each destination.
  // For each piece. Pieces of a kind are alike, and kinds are numbered as they
  // come.
  std::vector<size_t> kinds;
  Parts parts;  // None, unless the pieces are narrow and all of a kind.
  PerLoop whole_strides;
  int64_t positions = 0;
  int64_t plane = 0;  // The most positions that divide each piece.
  bool interleaves;   // Most pieces are very narrow.
};

// Where the pieces of a block lie side by side: in the whole, or in a stage.
struct Meeting {
  // In the whole itself.
  static Meeting InWhole(const Panel& panel) {
    return {panel.whole_strides, panel.whole_strides[panel.plan.axis], {}};
  }

  // In a stage that has the order of the whole.
  static Meeting LikeWhole(const Panel& panel, const PerLoop& rows) {
    const int64_t* const whole = panel.whole_strides.data();
    Meeting meeting;
    meeting.whole_from_stage = FromStage(
        panel.BlockLoops(rows, panel.positions, whole, whole), panel.width);
    for (const Loop& loop : meeting.whole_from_stage)
      meeting.strides.push_back(loop.from[0]);
    meeting.position_stride = meeting.strides[panel.plan.axis];
    return meeting;
  }

  // In a stage that has one plane after another. That makes the pieces a
  // regular array, which a single transpose or shuffle interleaves.
  static Meeting ByPlane(const Panel& panel, const PerLoop& rows) {
    const int64_t* const whole = panel.whole_strides.data();
    Meeting meeting;
    meeting.whole_from_stage = FromStage(
        panel.BlockLoops(rows, panel.plane, whole, whole), panel.width);
    for (const Loop& loop : meeting.whole_from_stage)
      meeting.strides.push_back(loop.from[0]);
    meeting.plane_bytes = NumIterations(meeting.whole_from_stage) * panel.width;
    meeting.position_stride = meeting.plane_bytes / panel.plane;
    meeting.whole_from_stage.push_back({panel.positions / panel.plane,
                                        panel.plane * whole[panel.plan.axis],
                                        {meeting.plane_bytes}});
    return meeting;
  }

  // The copy of a block of piece `p` to here.
  Loops FromPiece(const Panel& panel, const PerLoop& rows, size_t p) const {
    const int64_t extent = panel.pieces[p].extent;
    const int64_t* const from = panel.Strides(p);
    if (plane_bytes == 0)
      return panel.BlockLoops(rows, extent, strides.data(), from);
    Loops loops = panel.BlockLoops(rows, panel.plane, strides.data(), from);
    if (extent > panel.plane) {
      loops.push_back({extent / panel.plane,
                       plane_bytes,
                       {panel.plane * from[panel.plan.axis]}});
    }
    return loops;
  }

  bool staged() const { return !whole_from_stage.empty(); }

  PerLoop strides;  // Within a piece.
  int64_t
      position_stride;  // From piece to piece, for each position between them.
  Loops whole_from_stage;
  int64_t plane_bytes = 0;
};

class JoinProgram : public BlockProgram {
 public:
  JoinProgram(Panel& panel, const Worker& worker, const BlockShape& shape)
      : panel_(panel),
        scratch_(worker.scratch),
        meeting_(panel.interleaves ? Meeting::ByPlane(panel, shape.lengths)
                 : worker.stream   ? Meeting::LikeWhole(panel, shape.lengths)
                                   : Meeting::InWhole(panel)) {
    if (meeting_.staged()) {
      writer_.emplace(meeting_.whole_from_stage, panel.width,
                      panel.StepOfWhole(shape), shape, worker);
    } else {
      unstaged_ = panel.LinesOfWhole(shape, worker);
    }
    Prefetch(0, writer_ ? writer_->lines() : unstaged_);

    readers_.reserve(panel.pieces.size());
    for (size_t p = 0; p < panel.pieces.size(); ++p) {
      if (panel.kinds[p] == readers_.size()) {
        const int64_t* const strides = panel.Strides(p);
        const Loops loops = meeting_.FromPiece(panel, shape.lengths, p);
        readers_.push_back(
            {FindMover(loops, panel.width,
                       writer_ ? Gaps::kOurs : Gaps::kForeign, shape.uses,
                       absl::MakeSpan(worker.scratch.spare)),
             LinesToFetch(loops, panel.width,
                          shape.Step(panel.RowStrides(strides)), worker)});
      }
      movers_.push_back(readers_[panel.kinds[p]].mover.get());
      Prefetch(p + 1, readers_[panel.kinds[p]].lines);
    }
  }

  void Run(Addresses at, Fetches& fetches) override {
    std::byte* const meeting = writer_ ? scratch_.sources[0].bytes : at[0];
    for (size_t p = 0; p < movers_.size(); ++p) {
      movers_[p]->Run(meeting + panel_.Position(p) * meeting_.position_stride,
                      at[p + 1], fetches);
    }
    if (writer_)
      writer_->Write(at[0], meeting, scratch_.result.bytes, panel_.seams[0],
                     fetches);
  }

 private:
  struct Reader {
    SharedMover mover;
    BlockLines lines;
  };

  Panel& panel_;
  Scratch& scratch_;
  const Meeting meeting_;
  std::optional<BlockWriter> writer_;
  BlockLines unstaged_;               // Of the whole, if there is no writer.
  std::vector<Reader> readers_;       // Reserved, so that they stay in place.
  std::vector<const Mover*> movers_;  // For each piece.
};

class SplitProgram : public BlockProgram {
 public:
  SplitProgram(Panel& panel, const Worker& worker, const BlockShape& shape)
      : panel_(panel),
        scratch_(worker.scratch),
        meeting_(panel.interleaves ? Meeting::ByPlane(panel, shape.lengths)
                 : panel.OnlyPiecesAreDense()
                     ? Meeting::LikeWhole(panel, shape.lengths)
                     : Meeting::InWhole(panel)) {
    source_lines_ = panel.LinesOfWhole(shape, worker);
    Prefetch(0, source_lines_);
    if (meeting_.staged()) {
      reader_ = FindMover(Reversed(meeting_.whole_from_stage), panel.width,
                          Gaps::kOurs, shape.uses,
                          absl::MakeSpan(worker.scratch.spare));
    }

    distinct_.reserve(panel.pieces.size());
    for (size_t p = 0; p < panel.pieces.size(); ++p) {
      if (panel.kinds[p] == distinct_.size()) {
        distinct_.emplace_back(
            Reversed(meeting_.FromPiece(panel, shape.lengths, p)), panel.width,
            shape.Step(panel.RowStrides(panel.Strides(p))), shape, worker);
      }
      writers_.push_back(&distinct_[panel.kinds[p]]);
      Prefetch(p + 1, distinct_[panel.kinds[p]].lines());
    }
  }

  void Run(Addresses at, Fetches& fetches) override {
    std::byte* const meeting = reader_ ? scratch_.sources[0].bytes : at[0];
    if (reader_) reader_->Run(meeting, at[0], fetches);
    for (size_t p = 0; p < writers_.size(); ++p) {
      writers_[p]->Write(
          at[p + 1], meeting + panel_.Position(p) * meeting_.position_stride,
          scratch_.result.bytes, panel_.seams[p], fetches);
    }
  }

 private:
  Panel& panel_;
  Scratch& scratch_;
  const Meeting meeting_;

  BlockLines source_lines_;
  SharedMover reader_;
  std::vector<BlockWriter> distinct_;  // Reserved, so that they stay in place.
  std::vector<const BlockWriter*> writers_;  // For each piece.
};

// Moves all the pieces with one kernel, and no meeting.
class PartsProgram : public BlockProgram {
 public:
  // Null if no kernel can.
  static std::unique_ptr<BlockProgram> Make(Panel& panel, const Worker& worker,
                                            const BlockShape& shape) {
    // A split's results need a stage in any case if they are streamed.
    if (panel.parts.starts.empty() || (panel.plan.splits && worker.stream))
      return nullptr;
    auto program = std::make_unique<PartsProgram>(panel, worker, shape);
    if (!program->writer_.Place(panel.parts)) return nullptr;
    return program;
  }

  PartsProgram(Panel& panel, const Worker& worker, const BlockShape& shape)
      : splits_(panel.plan.splits),
        stage_(worker.scratch.result.bytes),
        seam_(panel.seams[0]),
        writer_(splits_ ? Reversed(panel.FromParts(shape.lengths))
                        : panel.FromParts(shape.lengths),
                panel.width, splits_ ? 0 : panel.StepOfWhole(shape), shape,
                worker) {
    const int64_t* const strides = panel.Strides(0);
    piece_lines_ = LinesToFetch(
        panel.BlockLoops(shape.lengths, panel.plane, strides, strides),
        panel.width, shape.Step(panel.RowStrides(strides)), worker);
    if (splits_) whole_lines_ = panel.LinesOfWhole(shape, worker);
    Prefetch(0, splits_ ? whole_lines_ : writer_.lines());
    for (size_t p = 0; p < panel.pieces.size(); ++p)
      Prefetch(p + 1, piece_lines_);
  }

  void Run(Addresses at, Fetches& fetches) override {
    writer_.Write(at[splits_ ? 1 : 0], at[splits_ ? 0 : 1], stage_, seam_,
                  fetches);
  }

 private:
  const bool splits_;
  std::byte* const stage_;
  Seam& seam_;
  BlockWriter writer_;
  BlockLines piece_lines_;
  BlockLines whole_lines_;
};

}  // namespace

size_t PanelLength(const plan::JoinPlan& plan, size_t first) {
  int64_t rows = 1;
  for (size_t i = plan.axis + 1; i < plan.loops.size(); ++i)
    rows *= plan.loops[i].extent;
  if (rows < kMinRows) return 0;

  const int64_t position_bytes = RowBytesPerPosition(plan);
  const bool small =
      rows * plan.loops[plan.axis].extent * position_bytes <= kSmallWhole;
  const int64_t narrow = small ? kLineBytes - 1 : kMaxNarrowPiece;
  int64_t row = 0;
  int64_t widest = 0;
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
    widest = std::max(widest, bytes);
    if (bytes > narrow ||
        row > (widest > kMaxInterleavedPiece ? kMaxPanelRow
                                             : kMaxInterleavedRow) ||
        descends || piece.dtype != plan.dtype)
      break;
  }
  return end - first > 1 ? end - first : 0;
}

void RunPanel(const plan::JoinPlan& plan, size_t first, size_t count,
              const Worker& worker, Share share) {
  Panel panel(plan, first, count);
  PerLoop rows;
  for (size_t i = panel.row_rank; i < plan.loops.size(); ++i)
    rows.push_back(plan.loops[i].extent);
  std::vector<Access> operands = {panel.AccessOf(
      plan.whole + panel.pieces[0].start * plan.loops[plan.axis].stride,
      panel.whole_strides.data(), panel.positions, !plan.splits)};
  for (size_t p = 0; p < count; ++p) {
    operands.push_back(panel.AccessOf(panel.pieces[p].data, panel.Strides(p),
                                      panel.pieces[p].extent, plan.splits));
  }
  Walk(rows, operands,
       {panel.positions * panel.position_bytes, /*halos=*/false, kPieceRun,
        kLargestBlock},
       worker, share,
       [&](const BlockShape& shape) -> std::unique_ptr<BlockProgram> {
         if (auto program = PartsProgram::Make(panel, worker, shape))
           return program;
         if (plan.splits)
           return std::make_unique<SplitProgram>(panel, worker, shape);
         return std::make_unique<JoinProgram>(panel, worker, shape);
       });
}

}  // namespace restride::cpu
