#include "restride/testing/traffic/meter.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "restride/gpu/kernel.h"
#include "restride/testing/emulator/machine.h"
#include "restride/testing/emulator/observer.h"

namespace restride::traffic {
namespace {

using gpu::on_emulator::Access;
using gpu::on_emulator::Operation;

uint64_t Scramble(uint64_t x) {
  x = (x + 1) * 0x9E3779B97F4A7C15;
  return ((x ^ (x >> 29)) * 0xBF58476D1CE4E5B9) >> 32;
}

// Empties `items`.
size_t TakeDistinct(std::vector<uintptr_t>& items) {
  std::sort(items.begin(), items.end());
  const size_t count = std::unique(items.begin(), items.end()) - items.begin();
  items.clear();
  return count;
}

}  // namespace

void Ranges::Add(uintptr_t begin, uintptr_t end) {
  auto next = begin_by_end_.lower_bound(begin);
  while (next != begin_by_end_.end() && next->second <= end) {
    begin = std::min(begin, next->second);
    end = std::max(end, next->first);
    next = begin_by_end_.erase(next);
  }
  begin_by_end_[end] = begin;
}

bool Ranges::Overlaps(uintptr_t begin, uintptr_t end) const {
  const auto next = begin_by_end_.upper_bound(begin);
  return next != begin_by_end_.end() && next->second < end;
}

void Meter::Reset(MeterOptions options) {
  options_ = std::move(options);
  launches_.clear();
}

void Meter::BeginLaunch(const gpu::Launch& launch, const gpu::Kernel& kernel) {
  launches_.push_back(
      {&kernel, launch.blocks, launch.threads, launch.shared_bytes});
}

Meter::Interest Meter::BeginBlock(uint32_t block) {
  const uint64_t blocks = launches_.back().blocks;
  const uint64_t runs = std::min<uint64_t>(blocks, options_.sampled_blocks);
  const uint64_t run = ((block + uint64_t{1}) * runs - 1) / blocks;
  const uint64_t first = run * blocks / runs;
  const uint64_t length = (run + 1) * blocks / runs - first;
  if (block != first + Scramble(run) % length) {
    return options_.run_every_block ? Interest::kRun : Interest::kSkip;
  }
  weight_ = static_cast<double>(length);
  stages_.assign(launches_.back().threads, Stage::kBeforeLoads);
  return Interest::kWatch;
}

void Meter::OnAccess(const Access& access) {
  LaunchTraffic& launch = launches_.back();
  Stage& stage = stages_[access.thread];
  if (access.operation == Operation::kGlobalLoad) {
    Count(access, options_.wide_loads, loaded_sectors_, launch.loads);
    if (stage == Stage::kAfterLoads) return;
    stage = Stage::kLoading;
    launch.early_bytes += weight_ * access.bytes;
    return;
  }
  if (access.operation == Operation::kGlobalStore) {
    Count(access, options_.wide_stores, stored_sectors_, launch.stores);
  } else {
    banks_.Add(access);
  }
  if (access.operation != Operation::kSharedLoad && stage == Stage::kLoading) {
    stage = Stage::kAfterLoads;
  }
}

void Meter::Count(const Access& access, const Ranges& wide,
                  std::vector<uintptr_t>& sectors, Flow& flow) const {
  // An access is aligned to its size, so it lies in one sector.
  sectors.push_back(access.address / kSectorBytes);
  flow.widest = std::max(flow.widest, static_cast<int>(access.bytes));
  if (wide.Overlaps(access.address, access.address + access.bytes)) {
    flow.accesses += weight_;
    flow.bytes += weight_ * access.bytes;
  }
}

void Meter::OnBarrier() {
  std::replace(stages_.begin(), stages_.end(), Stage::kLoading,
               Stage::kAfterLoads);
  launches_.back().shared_passes += weight_ * banks_.TakePasses();
}

void Meter::EndBlock() {
  OnBarrier();
  launches_.back().loads.sectors += weight_ * TakeDistinct(loaded_sectors_);
  launches_.back().stores.sectors += weight_ * TakeDistinct(stored_sectors_);
}

}  // namespace restride::traffic
