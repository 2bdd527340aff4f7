#include "restride/cpu/nest_programs.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>

#include "restride/cpu/block_io.h"
#include "restride/cpu/compute_program.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/machine.h"
#include "restride/cpu/nest_space.h"
#include "restride/cpu/operation.h"
#include "restride/cpu/row_loops.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/tiling.h"
#include "restride/cpu/walk.h"
#include "restride/kernels/plan/nest.h"

namespace restride::cpu {
namespace {

// Where nothing is staged, a block in cache may as well be this large, if that
// leaves a task enough of them.
constexpr int64_t kUnstagedBlockBytes = 64 << 10;
constexpr int64_t kBlocksPerTask = 8;
// Slow reads pause between two blocks, so a long row is cut into few.
constexpr int64_t kLongRowBlockBytes = 16 << 10;

class CopyProgram : public BlockProgram {
 public:
  CopyProgram(Space<1>& space, const BlockShape& shape)
      : space_(space),
        reader_(ReaderFor(space, shape)),
        writer_(space.Writer(shape, reader_
                                        ? FromStage(space.BlockLoops(shape, 1),
                                                    space.operation.to_width)
                                        : space.BlockLoops(shape, 1))) {
    Prefetch(0, writer_.lines());
    if (!reader_ && writer_.unstaged() && space.IsLongStream(shape, 1) &&
        ThisMachine().fetch_into == Level::kL2)
      return;
    source_lines_ = space.SourceLines(shape, 1);
    Prefetch(1, source_lines_);
  }

  void Run(Addresses at, Fetches& fetches) override {
    writer_.Write(at[0], reader_ ? reader_->Read(at[1], at[0], fetches) : at[1],
                  space_.seam, fetches);
  }

 private:
  // Only for a source that is repeated, and that the writer would have to put
  // in order each time.
  static std::optional<Reader<1>> ReaderFor(Space<1>& space,
                                            const BlockShape& shape) {
    if (!space.Stays(shape, 1)) return std::nullopt;
    const int64_t width = space.operation.from_width;
    const Loops loops = ToStage(space.BlockLoops(shape, 1), width);
    if (IsDense(loops, width)) return std::nullopt;
    // In cache, splats and runs of a line are as fast from where they lie.
    const Loop& row = loops[0];
    if (!space.worker.stream &&
        (row.from[0] == 0 ||
         (row.from[0] == width && row.extent * width >= kLineBytes)))
      return std::nullopt;
    return Reader<1>(space, 0, loops, shape.uses);
  }

  Space<1>& space_;
  std::optional<Reader<1>> reader_;
  const BlockWriter writer_;
  BlockLines source_lines_;
};

}  // namespace

template <int N>
bool WalkNest(const plan::Nest<N>& nest, const Operation& operation,
              const Batch& batch, const Worker& worker, Share share) {
  Space<N> space(nest, operation, worker, batch.count == 1);
  BlockGoals goals = {std::max(operation.to_width, operation.from_width),
                      /*halos=*/true};
  // A stage has to stay in L1 while the other operands pass through.
  if (!operation.copies()) goals.near_bytes /= 2;
  if (HasRows(nest, operation, kWideRowBytes)) {
    if (ThisMachine().slow_reads && nest.rank > 0) {
      goals.far_bytes = std::clamp(nest.axes[0].extent * goals.point_bytes,
                                   goals.far_bytes, kLongRowBlockBytes);
    }
    goals.near_bytes =
        std::clamp(nest.NumElements() * goals.point_bytes /
                       CeilDiv(worker.tasks * kBlocksPerTask, batch.count),
                   goals.near_bytes, kUnstagedBlockBytes);
  }
  Walk(space.extents, space.accesses, goals, batch, worker, share,
       [&](const BlockShape& shape) -> std::unique_ptr<BlockProgram> {
         if constexpr (N == 1) {
           if (operation.copies())
             return std::make_unique<CopyProgram>(space, shape);
         }
         return MakeComputeProgram(space, shape);
       });
  return space.ok;
}

template bool WalkNest(const plan::Nest<1>&, const Operation&, const Batch&,
                       const Worker&, Share);
template bool WalkNest(const plan::Nest<2>&, const Operation&, const Batch&,
                       const Worker&, Share);

}  // namespace restride::cpu
