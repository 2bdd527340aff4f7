#include "restride/cpu/panel_programs.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "restride/cpu/block_io.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/mover.h"
#include "restride/cpu/mover_cache.h"
#include "restride/cpu/panel.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/stream.h"
#include "restride/cpu/tiling.h"
#include "restride/cpu/walk.h"
#include "restride/kernels/plan/join.h"

namespace restride::cpu {
namespace {

// Each piece costs a call in each block, which this much of it repays. The
// blocks of many pieces are staged in L2 for that.
constexpr int64_t kPieceRun = 256;
constexpr int64_t kLargestBlock = 48 << 10;

// Where the pieces of a block lie side by side: in the whole, or in a stage.
struct Meeting {
  // In the whole itself.
  static Meeting InWhole(const Panel& panel) {
    return {panel.whole_strides, panel.whole_strides[panel.plan.axis], {}};
  }

  // In a stage that has the order of the whole, for so many of its positions.
  static Meeting LikeWhole(const Panel& panel, const PerLoop& rows,
                           int64_t positions) {
    const int64_t* const whole = panel.whole_strides.data();
    Meeting meeting;
    meeting.whole_from_stage =
        FromStage(panel.BlockLoops(rows, positions, whole, whole), panel.width);
    for (const Loop& loop : meeting.whole_from_stage)
      meeting.strides.push_back(loop.from[0]);
    meeting.position_stride = meeting.strides[panel.plan.axis];
    return meeting;
  }

  // In a stage that has one plane after another. That makes the pieces a
  // regular array, which a single transpose or shuffle interleaves.
  static Meeting ByPlane(const Panel& panel, const PerLoop& rows) {
    Meeting meeting = LikeWhole(panel, rows, panel.plane);
    meeting.plane_bytes = NumIterations(meeting.whole_from_stage) * panel.width;
    meeting.position_stride = meeting.plane_bytes / panel.plane;
    meeting.whole_from_stage.push_back(
        {panel.positions / panel.plane,
         panel.plane * panel.whole_strides[panel.plan.axis],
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
                 : worker.stream
                     ? Meeting::LikeWhole(panel, shape.lengths, panel.positions)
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
    std::byte* const meeting = !writer_ ? at[0]
                               : writer_->unstaged()
                                   ? writer_->Stage(fetches)
                                   : scratch_.sources[0].bytes;
    for (size_t p = 0; p < movers_.size(); ++p) {
      movers_[p]->Run(meeting + panel_.Position(p) * meeting_.position_stride,
                      at[p + 1], fetches);
    }
    if (writer_) writer_->Write(at[0], meeting, panel_.seams[0], fetches);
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
                     ? Meeting::LikeWhole(panel, shape.lengths, panel.positions)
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
          panel_.seams[p], fetches);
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
    if (panel.parts.starts.empty()) return nullptr;
    auto program = std::make_unique<PartsProgram>(panel, worker, shape);
    // If a split's results are staged, each piece needs a seam of its own.
    if (!program->writer_.Place(panel.parts) ||
        (panel.plan.splits && worker.stream &&
         !program->writer_.streams_directly()))
      return nullptr;
    return program;
  }

  PartsProgram(Panel& panel, const Worker& worker, const BlockShape& shape)
      : splits_(panel.plan.splits),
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
    if (splits_ && worker.stream) return;
    for (size_t p = 0; p < panel.pieces.size(); ++p)
      Prefetch(p + 1, piece_lines_);
  }

  void Run(Addresses at, Fetches& fetches) override {
    writer_.Write(at[splits_ ? 1 : 0], at[splits_ ? 0 : 1], seam_, fetches);
  }

 private:
  const bool splits_;
  Seam& seam_;
  BlockWriter writer_;
  BlockLines piece_lines_;
  BlockLines whole_lines_;
};

}  // namespace

void RunPanel(const plan::JoinPlan& plan, size_t first, size_t count,
              const Worker& worker, Share share) {
  Panel panel(plan, first, count);
  PerLoop rows;
  for (size_t i = panel.row_rank; i < plan.loops.size(); ++i)
    rows.push_back(plan.loops[i].extent);
  std::vector<Access> operands = {panel.AccessOf(
      plan.whole + panel.pieces[0].start * plan.loops[plan.axis].stride,
      panel.whole_strides.data(), panel.positions, !plan.splits)};
  operands.reserve(1 + count);
  absl::InlinedVector<Access, 4> of_kind;
  for (size_t p = 0; p < count; ++p) {
    if (panel.kinds[p] == of_kind.size()) {
      of_kind.push_back(panel.AccessOf(nullptr, panel.Strides(p),
                                       panel.pieces[p].extent, plan.splits));
    }
    operands.emplace_back(of_kind[panel.kinds[p]]).address =
        panel.pieces[p].data;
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
