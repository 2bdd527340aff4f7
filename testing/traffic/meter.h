// Counts the memory accesses of emulated kernels, on a sample of their blocks.

#ifndef RESTRIDE_TESTING_TRAFFIC_METER_H_
#define RESTRIDE_TESTING_TRAFFIC_METER_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "restride/gpu/kernel.h"
#include "restride/testing/emulator/observer.h"
#include "restride/testing/traffic/banks.h"

namespace restride::traffic {

inline constexpr int kSectorBytes = 32;

// A set of addresses.
class Ranges {
 public:
  void Add(uintptr_t begin, uintptr_t end);
  bool Overlaps(uintptr_t begin, uintptr_t end) const;

 private:
  std::map<uintptr_t, uintptr_t> begin_by_end_;  // Disjoint.
};

// The global loads, or the global stores, of a whole launch.
struct Flow {
  double sectors = 0;  // Distinct within a block.
  int widest = 0;      // Bytes of one access.
  // Of single threads, and only within MeterOptions' ranges.
  double accesses = 0;
  double bytes = 0;
};

// Estimates for the whole grid.
struct LaunchTraffic {
  const gpu::Kernel* kernel;
  uint32_t blocks;
  uint32_t threads;
  uint32_t shared_bytes;
  Flow loads;
  Flow stores;
  double shared_passes = 0;
  // What the threads load from their first load to the next store or barrier.
  double early_bytes = 0;
};

struct MeterOptions {
  // The grid is cut into this many runs of blocks, and one at random stands for
  // each run. A fixed step could fall in with the period of a tiling.
  uint32_t sampled_blocks = 512;
  // Whether the other blocks run too, and so the result can be checked.
  bool run_every_block = true;
  // The operands whose accesses ought to be wide.
  Ranges wide_loads;
  Ranges wide_stores;
};

class Meter final : public gpu::on_emulator::Observer {
 public:
  // Forgets the launches so far.
  void Reset(MeterOptions options);
  const std::vector<LaunchTraffic>& launches() const { return launches_; }

  void BeginLaunch(const gpu::Launch& launch,
                   const gpu::Kernel& kernel) override;
  Interest BeginBlock(uint32_t block) override;
  void OnAccess(const gpu::on_emulator::Access& access) override;
  void OnBarrier() override;
  void EndBlock() override;

 private:
  enum class Stage : uint8_t { kBeforeLoads, kLoading, kAfterLoads };

  void Count(const gpu::on_emulator::Access& access, const Ranges& wide,
             std::vector<uintptr_t>& sectors, Flow& flow) const;

  MeterOptions options_;
  std::vector<LaunchTraffic> launches_;

  // Of the block being watched.
  double weight_ = 0;  // The blocks that it stands for.
  std::vector<Stage> stages_;
  std::vector<uintptr_t> loaded_sectors_;
  std::vector<uintptr_t> stored_sectors_;
  BankCounter banks_;
};

}  // namespace restride::traffic

#endif  // RESTRIDE_TESTING_TRAFFIC_METER_H_
