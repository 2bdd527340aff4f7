#include "restride/gpu/select/banks.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <climits>
#include <cstdint>

#include "restride/gpu/args/arithmetic.h"
#include "restride/gpu/args/tiles.h"

namespace restride::gpu {
namespace {

constexpr int kBanks = 32;
constexpr int kLineBit = 7;
static_assert(1 << kLineBit == kBankLineBytes);

constexpr int kSampledWarps = 3;
constexpr int kSampledUnits = 3;  // Of each lane's chunk.

// The distinct words that one access of a warp touches.
struct Access {
  std::array<uint16_t, kBanks> offsets;
  int count = 0;
};

class BankModel {
 public:
  BankModel(const TilePlan& plan, Address pieces, int unit, int image_unit,
            bool gathers)
      : word_bit_(image_unit == 8 ? 3 : 2), units_(kChunkBytes / unit) {
    // The hardware serves 8-byte accesses half a warp at a time.
    const int lanes = kBankLineBytes >> word_bit_;
    const TilePiece* members = plan.pieces();
    const TilePiece& last = members[plan.groups()[0].pieces - 1];
    const int warps = CeilDiv(last.first_thread + last.threads, lanes);
    const int sampled = std::min(warps, kSampledWarps);
    for (int w = 0; w < sampled; ++w) {
      uint32_t offsets[kBanks][kSampledUnits];
      int active = 0;
      for (int lane = 0; lane < lanes; ++lane) {
        const int thread = (2 * w + 1) * warps / (2 * sampled) * lanes + lane;
        while (members != &last && members[1].first_thread <= thread) ++members;
        if (Replay(plan, *members, thread, pieces, unit, gathers, w,
                   offsets[active])) {
          ++active;
        }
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
    return count_ == 0 ? 0
                       : 1.0 * passes / count_ * (units_ << (word_bit_ - 2));
  }

 private:
  // The offsets of some units of the thread's first chunk, if it has one.
  bool Replay(const TilePlan& plan, const TilePiece& piece, int thread,
              Address pieces, int unit, bool gathers, int sample,
              uint32_t (&offsets)[kSampledUnits]) const {
    const TileWalk& walk = plan.WalkAt(piece.walk);
    const uint32_t n = thread - piece.first_thread;
    if (n >= piece.threads || n >= walk.slots) return false;
    Slot slot[1] = {
        {static_cast<uint32_t>(pieces + piece.lowest + walk.origin),
         static_cast<uint32_t>(piece.image + walk.image_origin) << 16, 0}};
    AdvanceSlots(walk, n, 0, slot);
    const int phase = gathers ? slot[0].offset % kChunkBytes : 0;
    const int position = static_cast<int>(slot[0].place & 0xFFFF) - phase;
    if (position >= walk.run_bytes) return false;
    for (int i = 0; i < kSampledUnits; ++i) {
      // 7 is prime to the units in a chunk, so the samples differ.
      const int which = (sample * kSampledUnits + i) * 7 % units_;
      uint32_t offset[1];
      UnitOffsets(walk, slot[0].place >> 16, position / unit + which, offset);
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

  int word_bit_;
  int units_;
  std::array<Access, kSampledWarps * kSampledUnits> accesses_;
  int count_ = 0;
  uint32_t varying_ = 0;
  std::bitset<kMaxImageBytes / 4> seen_;
};

}  // namespace

SwizzleChoice ChooseSwizzle(const TilePlan& plan, Address pieces, int unit,
                            int image_unit, bool gathers, double enough,
                            int64_t& effort) {
  const BankModel model(plan, pieces, unit, image_unit, gathers);
  Swizzle best = {0, 0};
  int fewest = model.Passes(best, INT_MAX);
  const auto is_done = [&] {
    return model.PerWarpChunk(fewest) <= enough || effort <= 0;
  };
  // Bits [low, high) of an offset are flipped by as many from bit `source` up.
  // Image swaps the words of a chunk only for narrow units.
  const int lowest = image_unit <= 2 ? 2 : 4;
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
  return {best, model.PerWarpChunk(fewest)};
}

}  // namespace restride::gpu
