#include "restride/gpu/select/tiles.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/tiles.h"
#include "restride/gpu/args/variants.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/select/banks.h"
#include "restride/gpu/select/batch.h"
#include "restride/gpu/select/rows.h"
#include "restride/gpu/select/tile_groups.h"
#include "restride/gpu/select/tile_operand.h"
#include "restride/gpu/select/tile_problem.h"
#include "restride/gpu/select/tile_shape.h"
#include "restride/gpu/select/tile_walk.h"
#include "restride/gpu/tuning.h"

namespace restride::gpu {
namespace {

constexpr int kWarp = 32;

// On each multiprocessor.
constexpr int kBlocksToFill = 8;
constexpr int64_t kEnoughInFlight = 48 << 10;

// In the order of trying.
constexpr Arrangement kArrangements[] = {
    {0, 0},   {8, 0},  {16, 0}, {4, 0},   {0, 16}, {8, 16},
    {16, 64}, {0, 64}, {0, 32}, {16, 32}, {32, 0}, {4, 16},
};

// The search for few bank conflicts may try a swizzle for this many bytes that
// it will move, so that a first call's host time follows the device's. Bytes
// have the most to gain, and always get more tries.
constexpr double kBytesPerTry = 64 << 10;
constexpr int64_t kLeastTries = 192;
constexpr int64_t kLeastTriesForBytes = 640;
// Another arrangement often does more than another swizzle, so each gets only
// one of this many shares of the tries.
constexpr int64_t kSharesOfTries = 5;
// Writing a plan and replaying it takes as long as this many tries, and one
// more for each of the pieces.
constexpr int64_t kTriesPerPlan = 16;

// A copy scatters only if that takes at most this many more slots.
constexpr double kSlotsOfScattering = 1.1;

Address SectorOf(Address address) {
  return address & ~Address{kSectorBytes - 1};
}

// Writes the records of one problem, for any arrangement.
class PlanWriter {
 public:
  PlanWriter(const TileProblem& problem, const TileGroups& groups,
             const PerAxis& tile, const Limits& limits, const Tuning& tuning)
      : problem_(problem),
        groups_(groups),
        tile_(tile),
        limits_(limits),
        tuning_(tuning) {}

  // Returns the slots of the pieces over those that are not idle, or 0 if the
  // plan passes some limit.
  double Write(Arrangement arrangement, JobPlan& job) {
    bool groups_differ = false;
    for (const TileGroups::Group& group : groups_.groups) {
      groups_differ = groups_differ || group.extent != groups_.widest;
    }
    const TileGeometry geometry(problem_, tile_, groups_differ,
                                arrangement.padding, limits_);
    if (geometry.image_bytes >
        std::min<int64_t>(kMaxImageBytes, limits_.max_shared_bytes)) {
      return 0;
    }

    Records& records = job.records;
    records.Clear();
    records.Reserve(sizeof(TilePlan));
    auto blocks = static_cast<int64_t>(groups_.groups.size());
    for (const int a : geometry.grid) {
      const int64_t tiles = CeilDiv(problem_.extents[a], tile_[a]);
      if (tiles > kMaxBatchBlocks / blocks) return 0;
      blocks *= tiles;
      records.Append(GridAxis{
          Divisor::By(tiles),
          geometry.InCutField(a, tiles * tile_[a] - problem_.extents[a])});
    }
    const Address group_bits = AppendGroups(geometry, records);
    const size_t pieces =
        records.Reserve(groups_.parts.size() * sizeof(TilePiece));

    const TileOperand whole = TileOperand::Whole(problem_);
    const int alignment = AlignmentOf(problem_.whole | group_bits);
    const WalkSummary whole_walk =
        AppendWalk(geometry, whole, WalkOf::kWhole, alignment, 0, records);
    if (!problem_.index_strides.empty()) {
      AppendWalk(geometry, whole, WalkOf::kIndices, alignment, 0, records);
    }
    walks_.clear();
    double slots = 0;
    double padded_slots = 0;
    for (const TileGroups::Layout& layout : groups_.layouts) {
      walks_.push_back(AppendWalk(geometry, layout.operand, WalkOf::kPiece,
                                  layout.alignment, arrangement.lanes,
                                  records));
      if (records.bytes() > MaxPlanBytes(limits_)) return 0;
      slots += walks_.back().slots;
      padded_slots += walks_.back().padded_slots;
    }

    job.blocks = blocks;
    job.shared_bytes = geometry.image_bytes;
    job.threads = BlockThreads(whole_walk, blocks);
    WritePieces(geometry, job.threads, pieces, records);
    records.Write(
        0, TilePlan{static_cast<Address>(whole.Lowest()), job.blocks,
                    Divisor::By(static_cast<int64_t>(groups_.groups.size())),
                    static_cast<uint32_t>(geometry.grid.size()),
                    whole_walk.offset, geometry.cut_bias, geometry.cut_guards,
                    Swizzle{}, job.shared_bytes, Stagger{}});
    slots_ = whole_walk.slots;
    for (int i = 0; i < groups_.groups[0].parts; ++i) {
      slots_ += walks_[groups_.parts[i].layout].slots;
    }
    return padded_slots / slots;
  }

  // Of the plan last written.
  double SlotsPerChunk() const { return slots_ * kChunkBytes / TileBytes(); }

  // The share of a tile's bytes that it reads, up to 1.
  double ShareRead(const JobPlan& job) const {
    return problem_.gathers ? std::min(job.shared_bytes / TileBytes(), 1.0) : 1;
  }

 private:
  double TileBytes() const {
    double bytes = problem_.unit;
    for (const int64_t count : tile_) bytes *= static_cast<double>(count);
    return bytes;
  }

  // Returns their offsets, or-ed together.
  Address AppendGroups(const TileGeometry& geometry, Records& records) const {
    Address bits = 0;
    for (const TileGroups::Group& group : groups_.groups) {
      const Address offset =
          group.start * problem_.whole_strides[problem_.joined];
      bits |= offset;
      records.Append(TileGroup{
          offset,
          geometry.InCutField(problem_.joined, groups_.widest - group.extent),
          static_cast<uint16_t>(group.first_part),
          static_cast<uint16_t>(group.parts)});
    }
    return bits;
  }

  // For a part whose threads take `each` slots. A large part gets whole warps,
  // so that all of a warp's accesses fall in one pattern.
  int64_t PartThreads(int part, int64_t each) const {
    const int64_t threads =
        CeilDiv(walks_[groups_.parts[part].layout].padded_slots, each);
    return threads < kWarp * 3 / 4 ? threads : RoundUp(threads, kWarp);
  }

  int64_t GroupThreads(const TileGroups::Group& group, int64_t each) const {
    int64_t threads = 0;
    for (int i = 0; i < group.parts; ++i) {
      threads += PartThreads(group.first_part + i, each);
    }
    return threads;
  }

  // The fewest slots for each thread, or near that, with which a group's parts
  // fit in a block.
  int64_t SlotsOfThread(const TileGroups::Group& group,
                        int64_t block_threads) const {
    int64_t each = std::max<int64_t>(GroupThreads(group, 1) / block_threads, 1);
    while (GroupThreads(group, each) > block_threads) each += 1 + each / 8;
    return each;
  }

  int64_t ResidentBlocks(int64_t threads) const {
    return problem_.resident_threads / threads;
  }

  // The first loads of a multiprocessor's blocks, were all like the first.
  int64_t BytesInFlight(const WalkSummary& whole, int64_t blocks,
                        int64_t threads) const {
    const auto loads = [&](const WalkSummary& walk, int64_t its_threads) {
      return std::min<int64_t>(walk.slots, its_threads * tuning_.tile_items);
    };
    int64_t chunks = loads(whole, threads);
    if (!problem_.gathers) {
      const TileGroups::Group& group = groups_.groups[0];
      const int64_t each = SlotsOfThread(group, threads);
      chunks = 0;
      for (int i = 0; i < group.parts; ++i) {
        chunks += loads(walks_[groups_.parts[i].layout], PartThreads(i, each));
      }
    }
    return chunks * kChunkBytes *
           std::min(ResidentBlocks(threads) * limits_.multiprocessors, blocks) /
           limits_.multiprocessors;
  }

  // Sized for the loads, which are what a block waits for.
  int64_t BlockThreads(const WalkSummary& whole, int64_t blocks) const {
    // Tiles at the edges are not full.
    const double enough = kEnoughInFlight * static_cast<double>(blocks) *
                          TileBytes() / problem_.Bytes();
    if (problem_.launch_bytes != 0) {
      blocks = static_cast<int64_t>(static_cast<double>(blocks) *
                                    static_cast<double>(problem_.launch_bytes) /
                                    problem_.Bytes());
    }
    // A small grid needs all the threads that it can get.
    const bool fills_device = blocks >= kBlocksToFill * limits_.multiprocessors;
    const int each =
        tuning_.tile_items * (fills_device ? tuning_.tile_turns : 1);
    int64_t threads = problem_.gathers ? CeilDiv(whole.slots, each) : 0;
    int64_t parts = 0;
    for (const TileGroups::Group& group : groups_.groups) {
      parts = std::max<int64_t>(parts, group.parts);
      threads = std::max(
          threads, problem_.gathers ? group.parts : GroupThreads(group, each));
    }
    threads = RoundUp(std::min<int64_t>(threads, kMaxTileThreads), kWavefront);
    if (blocks <= ResidentBlocks(threads) * limits_.multiprocessors) {
      return threads;
    }
    // Blocks must queue, and threads that load little, or that no whole block
    // can use, keep them waiting.
    int64_t most = BytesInFlight(whole, blocks, threads);
    for (int64_t fewer = threads - kWavefront;
         fewer >= parts && static_cast<double>(most) < enough;
         fewer -= kWavefront) {
      const int64_t bytes = BytesInFlight(whole, blocks, fewer);
      if (bytes <= most) continue;
      most = bytes;
      threads = fewer;
    }
    return threads;
  }

  void WritePieces(const TileGeometry& geometry, int64_t block_threads,
                   size_t offset, Records& records) const {
    for (const TileGroups::Group& group : groups_.groups) {
      const int64_t each = SlotsOfThread(group, block_threads);
      int64_t thread = 0;
      for (int i = group.first_part; i < group.first_part + group.parts; ++i) {
        const TileGroups::Part& part = groups_.parts[i];
        const int64_t threads = PartThreads(i, each);
        records.Write(
            offset + i * sizeof(TilePiece),
            TilePiece{
                part.data + groups_.layouts[part.layout].operand.Lowest() -
                    SectorOf(problem_.pieces[part.piece].data) -
                    problem_.pieces[0].data % kSectorBytes,
                static_cast<uint16_t>(thread), static_cast<uint16_t>(threads),
                static_cast<uint16_t>(walks_[part.layout].offset),
                static_cast<uint16_t>(
                    part.start * geometry.image_strides[problem_.joined])});
        thread += threads;
      }
    }
  }

  const TileProblem& problem_;
  const TileGroups& groups_;
  const PerAxis& tile_;
  const Limits& limits_;
  const Tuning& tuning_;
  absl::InlinedVector<WalkSummary, 4> walks_;  // For each layout.
  double slots_ = 0;                           // In the first tile.
};

// Bytes take 16 passes with no conflict at all, so they get some slack.
double EnoughPasses(int unit, const Tuning& tuning) {
  return std::max<double>(tuning.bank_passes, 1.25 * kChunkBytes / unit);
}

}  // namespace

std::optional<TileJob> PlanTiles(const TileProblem& problem,
                                 const Limits& limits, const Tuning& tuning) {
  return PlanTiles(problem, ChooseTileShape(problem, limits, tuning),
                   std::nullopt, limits, tuning);
}

std::optional<TileJob> PlanTiles(const TileProblem& problem, PerAxis tile,
                                 std::optional<int> lanes, const Limits& limits,
                                 const Tuning& tuning) {
  const std::optional<TileGroups> groups = GroupPieces(
      problem, tile[problem.joined], MaxPlanBytes(limits) / sizeof(TilePiece));
  if (!groups) return std::nullopt;
  tile[problem.joined] = groups->widest;

  JobPlan plan;
  plan.family = Family::kTiles;
  plan.kernel = plan.general_kernel =
      (IndexOf(kTileItems, tuning.tile_items) * 2 + (problem.gathers ? 0 : 1)) *
          kTileUnits +
      CeilLog2(problem.unit);

  PlanWriter writer(problem, *groups, tile, limits, tuning);
  double enough = EnoughPasses(problem.unit, tuning);
  const int64_t least_tries =
      problem.whole_unit == 1 ? kLeastTriesForBytes : kLeastTries;
  auto effort =
      least_tries + static_cast<int64_t>(problem.Bytes() / kBytesPerTry);
  const int64_t share = effort / kSharesOfTries;
  std::optional<TileJob> best;
  for (const Arrangement& arrangement : kArrangements) {
    if (lanes && arrangement.lanes != *lanes) continue;
    if (best && (best->banks.passes <= enough || effort <= 0)) break;
    const double idling = writer.Write(arrangement, plan);
    if (idling == 0 && !best) return std::nullopt;
    effort -= kTriesPerPlan + static_cast<int64_t>(problem.pieces.size());
    if (idling == 0) continue;
    if (!best) {
      effort = std::max(effort, least_tries);
      // The less a tile reads, the less time it has for its passes.
      enough *= (1 + writer.ShareRead(plan)) / 2;
    }
    const TilePlan& written = *RecordAt<TilePlan>(plan.records.data(), 0);
    int64_t unspent = share;
    SwizzleChoice choice =
        ChooseSwizzle(written, problem, enough / idling, unspent);
    effort -= share - unspent;
    choice.passes *= idling;
    if (best && choice.passes >= best->banks.passes) continue;
    TilePlan header = written;
    header.swizzle = choice.swizzle;
    header.stagger = choice.stagger;
    plan.records.Write(0, header);
    best = {plan,
            problem.gathers,
            problem.unit,
            problem.extents,
            tile,
            static_cast<int>(groups->groups.size()),
            arrangement,
            choice,
            writer.SlotsPerChunk()};
  }
  if (!best) return std::nullopt;
  for (const TileGroups::Part& part : groups->parts) {
    best->pieces.push_back(part.piece);
  }
  return best;
}

JobPlan PlacePieces(const TileJob& job, const TileProblem& problem) {
  JobPlan plan = job.plan;
  const auto* header = RecordAt<TilePlan>(job.plan.records.data(), 0);
  const TilePiece* pieces = header->pieces();
  for (size_t i = 0; i < job.pieces.size(); ++i) {
    TilePiece piece = pieces[i];
    piece.lowest += SectorOf(problem.pieces[job.pieces[i]].data) -
                    SectorOf(problem.pieces[0].data);
    plan.records.Write(AddressOf(pieces + i) - AddressOf(header), piece);
  }
  return plan;
}

TileJob PlanTileCopy(const RowNest& rows, const TileProblem& gathering,
                     bool may_scatter, const Limits& limits,
                     const Tuning& tuning) {
  TileJob gather = *PlanTiles(gathering, limits, tuning);
  if (!may_scatter ||
      gather.banks.passes <= EnoughPasses(gather.unit, tuning)) {
    return gather;
  }
  TileProblem scattering = CopyProblem(rows, /*gathers=*/false);
  scattering.launch_bytes = gathering.launch_bytes;
  std::optional<TileJob> scatter = PlanTiles(scattering, limits, tuning);
  // A misaligned destination then reads the chunks of short runs twice.
  const int reread = AlignmentOf(rows.to_bits()) < kChunkBytes ? 2 : 0;
  if (scatter && scatter->banks.passes + reread < gather.banks.passes &&
      scatter->slots_per_chunk <= kSlotsOfScattering * gather.slots_per_chunk) {
    return *std::move(scatter);
  }
  return gather;
}

std::string ToString(const TileJob& job) {
  std::string sides;
  for (size_t a = job.tile.size(); a-- > 0;) {
    if (job.tile[a] == 1) continue;
    absl::StrAppend(&sides, sides.empty() ? "" : " x ", job.tile[a], "/",
                    job.extents[a]);
  }
  const uint32_t stagger = job.banks.stagger.shift;
  return absl::StrFormat(
      "%s %d-byte units; tile %s%s; lanes %d, padding %d, swizzle >>%d&%#x%s: "
      "%.1f bank passes",
      job.gathers ? "gathers" : "scatters", job.unit,
      sides.empty() ? "1" : sides,
      job.groups == 1 ? "" : absl::StrCat(" in ", job.groups, " groups"),
      job.arrangement.lanes, job.arrangement.padding, job.banks.swizzle.shift,
      job.banks.swizzle.mask,
      stagger == Stagger::kNone ? "" : absl::StrCat(", stagger >>", stagger),
      job.banks.passes);
}

}  // namespace restride::gpu
