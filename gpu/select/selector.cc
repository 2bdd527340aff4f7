#include "restride/gpu/select/selector.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/rows.h"
#include "restride/gpu/args/tiles.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/select/batch.h"
#include "restride/gpu/select/joins.h"
#include "restride/gpu/select/map.h"
#include "restride/gpu/select/rows.h"
#include "restride/gpu/select/tile_problem.h"
#include "restride/gpu/select/tiles.h"
#include "restride/gpu/tuning.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/plan/join.h"
#include "restride/kernels/plan/nest.h"
#include "restride/kernels/plan/plan.h"
#include "restride/shape/dtype.h"

namespace restride::gpu {
namespace {

constexpr int kMostNotes = 16;
constexpr size_t kMostSharedPlans = 1024;

// A job has at most this many slots, whatever the limits say, and is never made
// to have fewer than the least.
constexpr int64_t kMostJobSlots = kMaxBatchBlocks;
constexpr int64_t kLeastJobSlots = 256;
constexpr int64_t kLeastMapElements = kLeastJobSlots * kChunkBytes;

constexpr char kSmallCall[] = "it is too small to plan a tile for";

}  // namespace

// The call's tiled copies, by all that decides whether a plan is right for one.
// Those that are alike share their records in a batch.
struct Selector::TileCopies {
  using Key = absl::InlinedVector<int64_t, 32>;
  std::map<Key, JobPlan> plans;
};

Selector::Selector(const Limits& limits, const Tuning& tuning, PlanCache& cache,
                   LaunchSink sink, std::string* notes)
    : limits_(limits),
      tuning_(tuning),
      cache_(cache),
      sink_(sink),
      notes_(notes),
      notes_left_(notes == nullptr ? 0 : kMostNotes) {}

Selector::~Selector() = default;

template <typename Add>
void Selector::ForEachJob(const RowNest& rows, Add add) {
  if (rows.slots() <=
      std::clamp(limits_.max_narrow_index, kLeastJobSlots, kMostJobSlots)) {
    return add(rows);
  }
  // Halves the longest axis, or the rows themselves, keeping them aligned.
  plan::Nest<1> nest = rows.nest();
  plan::Axis<1> along_row = {rows.row_bytes(), 1, {1}};
  plan::Axis<1>* longest = &along_row;
  int64_t length = rows.slots_per_row();
  for (int i = 0; i < nest.rank; ++i) {
    if (nest.axes[i].extent < length) continue;
    longest = &nest.axes[i];
    length = longest->extent;
  }
  const int64_t extent = longest->extent;
  const int64_t half = int64_t{1} << (CeilLog2(extent) - 1);
  longest->extent = half;
  ForEachJob(RowNest(nest, along_row.extent), add);
  nest.to += half * longest->to;
  if (nest.from[0] != nullptr) nest.from[0] += half * longest->from[0];
  longest->extent = extent - half;
  ForEachJob(RowNest(nest, along_row.extent), add);
}

void Selector::AddCopy(plan::Nest<1>& nest, int64_t width) {
  const int64_t row_bytes = plan::FoldRun(nest, width);
  const RowNest rows(nest, row_bytes);
  AddRows(rows, rows.slots() < tuning_.min_tile_slots ? kSmallCall : nullptr);
}

void Selector::AddRows(const RowNest& all_rows, const char* sliver) {
  ForEachJob(all_rows, [&](const RowNest& rows) {
    if (sliver == nullptr) {
      const char* objection = ObjectionToRows(rows, tuning_);
      if (objection != nullptr) return AddTileCopy(rows, objection);
    }
    if (notes_left_ > 0) {
      Note(rows, Family::kRows,
           sliver ? sliver : "its rows waste little by themselves");
    }
    PlanRows(rows, tuning_, row_plan_);
    Queue(row_plan_, rows.from(), rows.to());
  });
}

void Selector::AddTileCopy(const RowNest& rows, const char* reason) {
  if (tile_copies_ == nullptr) tile_copies_ = std::make_unique<TileCopies>();
  auto& plans = tile_copies_->plans;
  TileCopies::Key key = {rows.row_bytes(), AlignmentOf(rows.to())};
  for (int i = 0; i < rows.nest().rank; ++i) {
    const plan::Axis<1>& axis = rows.nest().axes[i];
    key.insert(key.end(), {axis.extent, axis.to, axis.from[0]});
  }
  auto found = plans.find(key);
  if (found == plans.end()) {
    if (plans.size() == kMostSharedPlans) plans.clear();
    const auto purpose = may_scatter_ ? PlanCache::Purpose::kCopy
                                      : PlanCache::Purpose::kGatheringCopy;
    TileProblem problem = CopyProblem(rows, /*gathers=*/true);
    problem.launch_bytes = launch_bytes_;
    const auto jobs = cache_.Get(purpose, {&problem, 1}, [&] {
      return TileJobs{
          PlanTileCopy(rows, problem, may_scatter_, limits_, tuning_)};
    });
    found = plans.emplace(std::move(key), jobs->front().plan).first;
    if (notes_left_ > 0) {
      Note(rows, Family::kTiles, reason);
      absl::StrAppend(notes_, "  ", ToString(jobs->front()), "\n");
    }
  }
  Queue(found->second, rows.from(), rows.to());
}

void Selector::AddFill(plan::Nest<1>& nest, int64_t width,
                       const ElementBits& value) {
  unsigned char bytes[sizeof(FillPattern)];
  for (size_t i = 0; i < sizeof(bytes); ++i)
    bytes[i] = value.bytes[i & (width - 1)];
  FillPattern pattern;
  std::memcpy(&pattern, bytes, sizeof(bytes));
  int64_t row_bytes = width;
  if (nest.rank > 0 && nest.axes[0].to == width) {
    row_bytes *= nest.axes[0].extent;
    nest.Erase(0);
  }
  ForEachJob(RowNest(nest, row_bytes), [&](const RowNest& rows) {
    if (notes_left_ > 0) Note(rows, Family::kFill, "it has no source");
    PlanFillRows(rows, pattern, tuning_, row_plan_);
    Queue(row_plan_, 0, rows.to());
  });
}

void Selector::AddJoin(const plan::JoinPlan& join) {
  const size_t pieces = join.pieces.size();
  if (IsSmall(join, tuning_)) return AddPieces(join, 0, pieces, kSmallCall);
  for (size_t p = 1; p < pieces && may_scatter_; ++p) {
    may_scatter_ = join.Alike(0, p);
  }
  if (!PiecesAreNarrow(join, tuning_)) {
    // The pieces share a launch, so its blocks suit the mean of them, and its
    // tiles the sum. That is rounded, for the sake of the cache.
    const int64_t bytes = BytesOf(join);
    const int64_t threads =
        bytes / static_cast<int64_t>(pieces) / kChunkBytes / tuning_.row_items;
    tuning_.row_threads = static_cast<int>(std::clamp<int64_t>(
        threads / kWavefront * kWavefront, kWavefront, tuning_.row_threads));
    launch_bytes_ = int64_t{1} << CeilLog2(bytes / 2 + 1);
    return AddPieces(join, 0, pieces, nullptr);
  }
  // A first guess at what fits in a launch leaves a quarter of it for walks.
  const auto most =
      static_cast<int64_t>(MaxPlanBytes(limits_) * 3 / 4 / sizeof(TilePiece));
  const auto total = static_cast<int64_t>(pieces);
  const size_t share = CeilDiv(total, CeilDiv(total, most));
  for (size_t first = 0; first < pieces; first += share) {
    AddTileJoin(join, first, std::min(share, pieces - first));
  }
}

void Selector::AddPieces(const plan::JoinPlan& join, size_t first, size_t count,
                         const char* reason) {
  const auto width = static_cast<int64_t>(SizeOf(join.dtype));
  for (size_t p = first; p < first + count; ++p) {
    plan::Nest<1> nest = join.PieceNest(p);
    const int64_t row_bytes = plan::FoldRun(nest, width);
    const RowNest rows(nest, row_bytes);
    const bool is_sliver =
        reason == nullptr && IsSliver(join, p, row_bytes, tuning_);
    AddRows(rows, is_sliver ? "it is a narrow piece among wide ones" : reason);
  }
}

void Selector::AddTileJoin(const plan::JoinPlan& join, size_t first,
                           size_t count) {
  if (count == 1) return AddPieces(join, first, count, nullptr);
  const TileProblem problem = JoinProblem(join, first, count);
  const auto jobs = cache_.Get(PlanCache::Purpose::kJoin, {&problem, 1}, [&] {
    return AsJobs(PlanTiles(problem, limits_, tuning_));
  });
  if (jobs->empty()) {
    AddTileJoin(join, first, count / 2);
    AddTileJoin(join, first + count / 2, count - count / 2);
    return;
  }
  if (notes_left_ > 0) {
    --notes_left_;
    absl::StrAppend(notes_, "pieces ", first, " to ", first + count - 1,
                    ": Tiles, since they are narrow and share sectors\n  ",
                    ToString(jobs->front()), "\n");
  }
  const Address pieces = problem.pieces[0].data;
  JobPlan plan = PlacePieces(jobs->front(), problem);
  Queue(plan, join.splits ? problem.whole : pieces,
        join.splits ? pieces : problem.whole);
}

void Selector::AddMap(MapWork& work) {
  const plan::Nest<2>& nest = work.nest;
  const int64_t most =
      std::clamp(limits_.max_narrow_index, kLeastMapElements, kMostJobSlots);
  while (nest.NumElements() > most) {
    const plan::Axis<2>* longest = std::max_element(
        nest.axes, nest.axes + nest.rank,
        [](const auto& a, const auto& b) { return a.extent < b.extent; });
    MapWork half = work.SplitOff(longest - nest.axes,
                                 int64_t{1} << (CeilLog2(longest->extent) - 1));
    AddMap(half);
  }
  AddMapJob(work);
}

void Selector::AddMapJob(const MapWork& work) {
  const Address to = AddressOf(work.nest.to);
  const auto queue = [&](JobPlan job, const char* reason) {
    if (notes_left_ > 0) {
      Note(absl::StrCat(plan::ToString(work.nest), " of ", work.plan.from,
                        " to ", work.plan.to),
           job.family, reason);
    }
    Queue(job, AddressOf(work.nest.from[0]), to);
  };
  const auto queue_elements = [&](const char* reason) {
    queue(PlanMapElements(work), reason);
  };
  const MapShape shape = work.plan.shape;
  const int64_t count = work.nest.NumElements();
  if (count < tuning_.min_tile_slots) return queue_elements("it is small");
  const char* objection = ObjectionToMapRows(work, tuning_);
  if (objection == nullptr) {
    return queue(PlanMapRows(work), "its rows are whole chunks");
  }
  if (count * std::max(shape.from_bytes, shape.to_bytes) / kChunkBytes <
      tuning_.min_tile_slots) {
    return queue_elements(kSmallCall);
  }
  if (to % shape.to_bytes != 0) {
    return queue_elements("the destination's elements are misaligned");
  }
  std::string choices;
  std::optional<JobPlan> tiles = PlanMapTiles(
      work, limits_, tuning_, cache_, notes_left_ > 0 ? &choices : nullptr);
  if (!tiles) return queue_elements("no plan of tiles fits");
  queue(*std::move(tiles), objection);
  if (!choices.empty()) notes_->append(choices);
}

void Selector::Queue(JobPlan& plan, Address from, Address to) {
  auto batch =
      absl::c_find_if(batches_, [&](const Batch& b) { return b.IsFor(plan); });
  if (batch == batches_.end()) {
    batch = &batches_.emplace_back(plan, batches_made_++, limits_);
  } else if (!batch->HasRoomFor(plan)) {
    Submit(*batch);
    *batch = Batch(plan, batches_made_++, limits_);
  }
  batch->Add(plan, from, to);
}

void Selector::Submit(Batch& batch) {
  if (status_.ok()) status_ = batch.Submit(tuning_.round_blocks, sink_);
}

absl::Status Selector::Finish() {
  for (Batch& batch : batches_) Submit(batch);
  batches_.clear();
  return status_;
}

void Selector::Note(const RowNest& rows, Family family, const char* reason) {
  Note(absl::StrCat(plan::ToString(rows.nest()), " of ", rows.row_bytes(),
                    "-byte rows"),
       family, reason);
}

void Selector::Note(const std::string& work, Family family,
                    const char* reason) {
  absl::StrAppend(notes_, work, ": ", NameOf(family), ", since ", reason, "\n");
  if (--notes_left_ == 0) absl::StrAppend(notes_, "(any more are left out)\n");
}

}  // namespace restride::gpu
