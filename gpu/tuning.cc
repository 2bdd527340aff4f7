#include "restride/gpu/tuning.h"

#include <climits>
#include <ostream>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "restride/gpu/args/variants.h"

namespace restride::gpu {
namespace {

struct Entry {
  const char* name;
  int Tuning::* field;
  absl::Span<const int> candidates;
  // Its range. Where there is none, only the candidates will do.
  int least = 0;
  int most = 0;
};

constexpr int kRowThreads[] = {64, 128, 256, kMaxRowThreads};
constexpr int kTileTurns[] = {1, 4};
constexpr int kTileBytes[] = {8 << 10, 32 << 10};
constexpr int kMaxTileBytes[] = {16 << 10, 40 << 10};
constexpr int kRunBytes[] = {128, 512};
constexpr int kBankPasses[] = {8, 32};
constexpr int kLongRowBytes[] = {64, 512};
constexpr int kMinTileSlots[] = {2 << 10, 128 << 10};
constexpr int kRoundBlocks[] = {32, INT_MAX};

// The rest of shared memory is for padding.
constexpr int kLargestTile = 40 << 10;

constexpr Entry kEntries[] = {
    {"row_threads", &Tuning::row_threads, kRowThreads},
    {"row_items", &Tuning::row_items, kRowItems},
    {"tile_items", &Tuning::tile_items, kTileItems},
    {"tile_turns", &Tuning::tile_turns, kTileTurns, 1, 16},
    {"tile_bytes", &Tuning::tile_bytes, kTileBytes, 128, kLargestTile},
    {"max_tile_bytes", &Tuning::max_tile_bytes, kMaxTileBytes, 128,
     kLargestTile},
    {"run_bytes", &Tuning::run_bytes, kRunBytes, 16, 4096},
    {"bank_passes", &Tuning::bank_passes, kBankPasses, 1, 512},
    {"long_row_bytes", &Tuning::long_row_bytes, kLongRowBytes, 1, 4096},
    {"min_tile_slots", &Tuning::min_tile_slots, kMinTileSlots, 0, INT_MAX},
    {"round_blocks", &Tuning::round_blocks, kRoundBlocks, 1, INT_MAX},
};

}  // namespace

absl::Status Validate(const Tuning& tuning) {
  for (const Entry& entry : kEntries) {
    const int value = tuning.*entry.field;
    const bool listed = entry.most == 0;
    if (listed ? absl::c_linear_search(entry.candidates, value)
               : entry.least <= value && value <= entry.most) {
      continue;
    }
    return absl::InvalidArgumentError(absl::StrCat(
        "Tuning: ", entry.name, " is ", value, ", but must be ",
        listed ? absl::StrCat("one of ", absl::StrJoin(entry.candidates, ", "))
               : absl::StrCat("from ", entry.least, " to ", entry.most)));
  }
  return absl::OkStatus();
}

std::string ToString(const Tuning& tuning) {
  return absl::StrJoin(
      kEntries, " ", [&](std::string* out, const Entry& entry) {
        absl::StrAppend(out, entry.name, "=", tuning.*entry.field);
      });
}

std::ostream& operator<<(std::ostream& out, const Tuning& tuning) {
  return out << ToString(tuning);
}

std::vector<NamedTuning> TuningCandidates() {
  std::vector<NamedTuning> candidates = {{"default", Tuning()}};
  for (const Entry& entry : kEntries) {
    for (const int value : entry.candidates) {
      Tuning tuning;
      if (tuning.*entry.field == value) continue;
      tuning.*entry.field = value;
      candidates.push_back({absl::StrCat(entry.name, "=", value), tuning});
    }
  }
  return candidates;
}

}  // namespace restride::gpu
