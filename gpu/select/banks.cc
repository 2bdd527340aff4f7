#include "restride/gpu/select/banks.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/tiles.h"
#include "restride/gpu/select/tile_problem.h"

namespace restride::gpu {
namespace {

constexpr int kBanks = 32;
constexpr int kLineBit = 7;
static_assert(1 << kLineBit == kBankLineBytes);

// Bytes take the most accesses, and the least regular.
constexpr int kSampledWarps = 5;
constexpr int kSampledWarpsOfBytes = 8;
constexpr int kSampledUnits = 3;  // Of each lane's chunk.

// In the order of trying.
constexpr Stagger kStaggers[] = {{Stagger::kNone}, {3}, {2}, {1}, {0}};
// A replay takes as long as this many tries.
constexpr int kTriesPerReplay = 16;

// The distinct words that one access of a warp touches.
struct Access {
  std::array<uint16_t, kBanks> offsets;
  int count = 0;
};

// How a piece moves a chunk to or from the image.
struct Accesses {
  int bytes;  // Of each.
  int count;
};

Accesses AccessesOfChunk(const TilePlan& plan, const TileProblem& problem) {
  const int units = kChunkBytes / problem.unit;
  const TileWalk& first = plan.WalkAt(plan.pieces()[0].walk);
  if (problem.gathers && problem.pieces.size() == 1 &&
      problem.whole_unit >= problem.unit && first.StepsBy(problem.whole_unit)) {
    // A misaligned chunk takes two.
    return {kChunkBytes,
            units * problem.whole_unit / kChunkBytes * (first.irregular + 1)};
  }
  const bool by_stretches = std::all_of(
      plan.pieces(), plan.pieces() + plan.groups()[0].pieces,
      [&](const TilePiece& piece) { return plan.WalkAt(piece.walk).stretch; });
  if (!by_stretches) return {problem.whole_unit, units};
  // These counts allow for the lanes that have no second stretch.
  return {4, problem.gathers ? 8 : 12};
}

class BankModel {
 public:
  BankModel(const TilePlan& plan, const TileProblem& problem, Stagger stagger)
      : plan_(plan),
        problem_(problem),
        stagger_(stagger),
        of_chunk_(AccessesOfChunk(plan, problem)),
        word_bit_(std::max(CeilLog2(of_chunk_.bytes), 2)),
        units_(kChunkBytes / problem.unit) {
    // The hardware serves wider accesses in parts of 128 bytes.
    const int lanes = kBankLineBytes >> word_bit_;
    const TilePiece* members = plan.pieces();
    const TilePiece& last = members[plan.groups()[0].pieces - 1];
    const int warps = CeilDiv(last.first_thread + last.threads, lanes);
    const int sampled =
        of_chunk_.bytes == 1 ? kSampledWarpsOfBytes : kSampledWarps;
    for (int w = 0; w < sampled; ++w) {
      uint32_t offsets[kBanks][kSampledUnits];
      int active = 0;
      const TilePiece* member = members;
      for (int lane = 0; lane < lanes; ++lane) {
        const int thread = (2 * w + 1) * warps / (2 * sampled) * lanes + lane;
        while (member != &last && member[1].first_thread <= thread) ++member;
        if (Replay(*member, thread, w, offsets[active])) ++active;
      }
      for (int i = 0; active > 0 && i < kSampledUnits; ++i) {
        Access& access = accesses_[count_++];
        for (int lane = 0; lane < active; ++lane) {
          Touch(std::min(offsets[lane][i], plan.image_bytes - 1), access);
        }
        for (int k = 0; k < access.count; ++k) {
          seen_[access.offsets[k] >> 2] = false;
          varying_ |= access.offsets[k] ^ access.offsets[0];
        }
      }
    }
  }

  // The bits of an offset that differ between the lanes of some access.
  uint32_t varying() const { return varying_; }

  // Over all the accesses. It gives up, too high, on seeing that the result
  // will not be below `best`.
  int Passes(Swizzle swizzle, int best) const {
    int total = 0;
    for (int i = 0; i < count_; ++i) {
      std::array<uint8_t, kBanks> load = {};
      uint8_t passes = 0;
      const Access& access = accesses_[i];
      for (int k = 0; k < access.count; ++k) {
        const uint32_t in_line =
            swizzle.Apply(access.offsets[k]) % kBankLineBytes;
        passes = std::max(passes, ++load[in_line >> word_bit_]);
      }
      total += passes;
      if (int64_t{total - 1} * count_ >= int64_t{best} * (i + 1))
        return INT_MAX;
    }
    return total;
  }

  double PerWarpChunk(int passes) const {
    return count_ == 0
               ? 0
               : 1.0 * passes / count_ * (of_chunk_.count << (word_bit_ - 2));
  }

 private:
  // The offsets of some units of one of the thread's chunks, if it has that
  // one.
  bool Replay(const TilePiece& piece, int thread, int sample,
              uint32_t (&offsets)[kSampledUnits]) const {
    const TileWalk& walk = plan_.WalkAt(piece.walk);
    uint32_t n = thread - piece.first_thread;
    if (n >= piece.threads || n >= walk.slots) return false;
    n += sample % std::max(walk.slots / piece.threads, 1U) * piece.threads;
    const Address start = problem_.pieces[0].data + piece.lowest + walk.origin;
    const uint32_t image =
        piece.image + walk.image_origin +
        (problem_.gathers ? 0 : plan_.PhaseOfImage(problem_.whole));
    Slot slot[1] = {{static_cast<uint32_t>(start), image << 16, 0}};
    AdvanceSlots(walk, n, 0, slot);
    const int phase = problem_.gathers ? slot[0].offset % kChunkBytes : 0;
    const int position = static_cast<int>(slot[0].place & 0xFFFF) - phase;
    if (position >= walk.run_bytes) return false;
    for (int i = 0; i < kSampledUnits; ++i) {
      // 7 is prime to the units in a chunk, so the samples differ.
      const uint32_t which =
          (sample * kSampledUnits + i) * 7 % units_ ^ stagger_.Of(thread);
      uint32_t offset[1];
      UnitOffsets(walk, slot[0].place >> 16, {position / problem_.unit + which},
                  offset);
      offsets[i] = offset[0];
    }
    return true;
  }

  // Lanes that touch one word are served together.
  void Touch(uint32_t offset, Access& access) {
    offset = offset >> word_bit_ << word_bit_;
    if (seen_[offset >> 2]) return;
    seen_[offset >> 2] = true;
    access.offsets[access.count++] = offset;
  }

  const TilePlan& plan_;
  const TileProblem& problem_;
  Stagger stagger_;
  Accesses of_chunk_;
  int word_bit_;
  int units_;
  std::array<Access, size_t{kSampledWarpsOfBytes} * kSampledUnits> accesses_;
  int count_ = 0;
  uint32_t varying_ = 0;
  std::bitset<kMaxImageBytes / 4> seen_;
};

// Bits [low, high) of an offset are flipped by as many from bit `source` up,
// where `low` is at least `lowest`.
SwizzleChoice SearchSwizzles(const BankModel& model, int lowest, double enough,
                             int64_t& effort) {
  Swizzle best = {0, 0};
  int fewest = model.Passes(best, INT_MAX);
  const auto is_done = [&] {
    return model.PerWarpChunk(fewest) <= enough || effort <= 0;
  };
  for (int source = kLineBit; model.varying() >> source != 0; ++source) {
    if ((model.varying() >> source & 1) == 0) continue;
    for (int low = lowest; low <= 4; ++low) {
      for (int high = kLineBit; high > low && !is_done(); --high) {
        const Swizzle swizzle = {static_cast<uint32_t>(source - low),
                                 (1U << high) - (1U << low)};
        const int passes = model.Passes(swizzle, fewest);
        --effort;
        if (passes >= fewest) continue;
        best = swizzle;
        fewest = passes;
      }
    }
  }
  return {best, {}, model.PerWarpChunk(fewest)};
}

}  // namespace

SwizzleChoice ChooseSwizzle(const TilePlan& plan, const TileProblem& problem,
                            double enough, int64_t& effort) {
  // Image swaps the words of a chunk only for narrow units, and staggers only
  // whole chunks of bytes.
  const Accesses accesses = AccessesOfChunk(plan, problem);
  const int lowest = SwizzlesWords(problem.whole_unit, problem.unit) &&
                             accesses.bytes < kChunkBytes
                         ? 2
                         : 4;
  const bool staggers = accesses.bytes == 1 && problem.unit == 1;
  SwizzleChoice best = {{0, 0}, {}, HUGE_VAL};
  for (const Stagger stagger : kStaggers) {
    const SwizzleChoice choice = SearchSwizzles(
        BankModel(plan, problem, stagger), lowest, enough, effort);
    if (choice.passes < best.passes) {
      best = {choice.swizzle, stagger, choice.passes};
    }
    if (!staggers || best.passes <= enough || effort <= 0) break;
    effort -= kTriesPerReplay;
  }
  return best;
}

}  // namespace restride::gpu
