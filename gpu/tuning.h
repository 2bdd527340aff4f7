// The numbers that launch selection runs on. They change speed, never results.

#ifndef RESTRIDE_GPU_TUNING_H_
#define RESTRIDE_GPU_TUNING_H_

#include <ostream>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace restride::gpu {

struct Tuning {
  // Rows: threads in a block, and 16-byte chunks in flight in a thread.
  int row_threads = 256;
  int row_items = 4;

  // Tiles: chunks in flight in a thread, and how many times it loads that many.
  // The block's size follows. More turns spread a thread's set-up thinner.
  int tile_items = 4;
  int tile_turns = 2;
  // The shared memory of a tile, and how far it may grow past that to give a
  // misaligned operand runs of `run_bytes`.
  int tile_bytes = 16 << 10;
  int max_tile_bytes = 32 << 10;
  int run_bytes = 256;
  // The search for a layout of shared memory stops at this many passes for a
  // warp's 512 bytes.
  int bank_passes = 16;

  // Between the families: rows this long go through Rows whatever their
  // alignment, as do pieces of a join that are this wide on average.
  int long_row_bytes = 192;
  // So does a call of fewer slots (up to 16 bytes each) than this, since it is
  // over before a tile could be planned.
  int min_tile_slots = 16 << 10;

  // Blocks after which the jobs of a launch have all had a turn.
  int round_blocks = 256;
};

// Refuses a table that is out of range, or needs a kernel that was not built.
absl::Status Validate(const Tuning& tuning);

// On one line, as `row_threads=256 row_items=4 ...`.
std::string ToString(const Tuning& tuning);
std::ostream& operator<<(std::ostream& out, const Tuning& tuning);

// Sends even the smallest copy to the family that a large one would take.
inline Tuning EagerTiles() {
  Tuning tuning;
  tuning.min_tile_slots = 0;
  return tuning;
}

struct NamedTuning {
  std::string name;
  Tuning tuning;
};

// For a sweep: the default, and then the default with one entry changed. Other
// values of row_items and tile_items are there only in a build with
// -DRESTRIDE_TUNING_CANDIDATES, which compiles their kernels.
std::vector<NamedTuning> TuningCandidates();

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_TUNING_H_
