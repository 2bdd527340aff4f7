#include "restride/testing/emulator/emulator.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <numeric>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/kernel_tables.h"
#include "restride/gpu/runtime.h"
#include "restride/testing/emulator/grid.h"

namespace restride::gpu {
namespace {

// Launches take turns, across all the emulators of a process.
std::mutex launch_mutex;

absl::Status CheckSizes(const Launch& launch, const Kernel& kernel,
                        const Limits& limits) {
  const auto illegal = [&](auto... what) {
    return absl::InternalError(
        absl::StrCat("Kernel ", kernel.name, ": illegal launch: ", what...));
  };
  if (launch.threads == 0 || launch.threads > limits.max_threads ||
      launch.threads % 64 != 0) {
    return illegal(launch.threads, " threads; a block has a multiple of 64, ",
                   "up to ", limits.max_threads);
  }
  if (launch.blocks == 0 || launch.blocks > limits.MaxBlocks(launch.threads)) {
    return illegal(launch.blocks, " blocks; a grid has from 1 to ",
                   limits.MaxBlocks(launch.threads));
  }
  if (launch.shared_bytes > limits.max_shared_bytes) {
    return illegal(launch.shared_bytes,
                   " bytes of shared memory; the limit is ",
                   limits.max_shared_bytes);
  }
  if (launch.args_bytes > limits.max_argument_bytes) {
    return illegal(launch.args_bytes, " bytes of arguments; the limit is ",
                   limits.max_argument_bytes);
  }
  return absl::OkStatus();
}

class Emulator final : public Runtime {
 public:
  explicit Emulator(const EmulatorOptions& options)
      : Runtime(options.device, options.limits, &record_, &record_),
        options_(options) {}

  const char* KernelName(KernelId kernel) const override {
    return options_.kernels(kernel.family)[kernel.variant].name;
  }

  absl::Status Run(const Launch& launch, Stream /*stream*/) const override {
    const Kernel* kernel = FindKernel(options_.kernels, launch);
    if (kernel == nullptr) return NoSuchKernel(launch);
    absl::Status legal = CheckSizes(launch, *kernel, limits());
    if (!legal.ok()) return legal;
    if (options_.instead) return options_.instead(launch);

    const std::lock_guard lock(launch_mutex);
    if (options_.reached != nullptr) options_.reached->insert(kernel);
    return on_emulator::RunGrid(launch, *kernel, options_.schedule,
                                options_.seed + launches_++, options_.observer);
  }

  absl::Status Sort(const PairSort& sort, Stream /*stream*/) const override {
    const uint64_t mask = ~uint64_t{0} >> (64 - sort.key_bits);
    // In the scratch, so that a wrong size or alignment of it does not pass.
    if (sort.scratch_bytes < sort.count * sizeof(int64_t)) {
      return absl::InternalError("Sort: the scratch is too small");
    }
    if (options_.instead) return absl::OkStatus();
    auto* const order = static_cast<int64_t*>(sort.scratch);
    std::iota(order, order + sort.count, 0);
    std::stable_sort(order, order + sort.count, [&](int64_t a, int64_t b) {
      return (sort.keys[a] & mask) < (sort.keys[b] & mask);
    });
    for (int64_t i = 0; i < sort.count; ++i) {
      sort.sorted_keys[i] = sort.keys[order[i]];
      sort.sorted_values[i] = sort.values[order[i]];
    }
    return absl::OkStatus();
  }

  absl::StatusOr<size_t> SortScratchBytes(int64_t count) const override {
    return count * sizeof(int64_t);
  }

  absl::StatusOr<void*> Allocate(size_t bytes) const override {
    void* memory = nullptr;
    if (posix_memalign(&memory, 256, bytes) != 0) {
      return absl::ResourceExhaustedError(
          absl::StrCat("Allocate: no memory for ", bytes, " bytes"));
    }
    return memory;
  }

  void Deallocate(void* memory) const override { std::free(memory); }

  absl::Status Upload(const void* host, void* to, size_t bytes,
                      Stream /*stream*/) const override {
    if (bytes != 0) std::memcpy(to, host, bytes);
    return absl::OkStatus();
  }

  absl::Status Download(const void* from, void* host, size_t bytes,
                        Stream stream) const override {
    return Upload(from, host, bytes, stream);
  }

  absl::Status Synchronize(Stream /*stream*/) const override {
    return absl::OkStatus();
  }

 private:
  const EmulatorOptions options_;
  DataErrorRecord record_ = {};
  mutable uint64_t launches_ = 0;  // Guarded by the launch mutex.
};

}  // namespace

std::shared_ptr<const Runtime> MakeEmulator(const EmulatorOptions& options) {
  return std::make_shared<Emulator>(options);
}

std::vector<std::string> UnreachedKernels(const KernelSet& reached) {
  std::vector<std::string> names;
  for (int family = 0; family < static_cast<int>(Family::kCount); ++family) {
    const KernelTable table =
        on_emulator::KernelsOf(static_cast<Family>(family));
    for (int variant = 0; variant < table.size(); ++variant) {
      if (reached.count(&table[variant]) == 0) {
        names.emplace_back(table[variant].name);
      }
    }
  }
  return names;
}

}  // namespace restride::gpu
