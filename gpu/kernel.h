// What launch selection, the runtimes and the kernels agree on. Plain C++: both
// the host compiler and the device compilers read this file.

#ifndef RESTRIDE_GPU_KERNEL_H_
#define RESTRIDE_GPU_KERNEL_H_

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

namespace restride::gpu {

// One family for each kernel source file. A new one also takes a line in
// kernel_tables.cu.cc and a line in kernels.bzl.
enum class Family : uint8_t {
  kRows,
  kTiles,
  kFill,
  kIndex,
  kIndexTiles,
  kIndexLines,
  kAccumulate,
  kMapElements,
  kMapRows,
  kMapTiles,
  kCount,  // Not a family: the number of them.
};

constexpr const char* NameOf(Family family) {
  constexpr const char* kNames[] = {
      "Rows",       "Tiles",      "Fill",        "Index",   "IndexTiles",
      "IndexLines", "Accumulate", "MapElements", "MapRows", "MapTiles"};
  static_assert(std::size(kNames) == static_cast<size_t>(Family::kCount));
  return kNames[static_cast<int>(family)];
}

// A kernel: `variant` is its position in its family's table.
struct KernelId {
  Family family;
  int variant;
};

// One launch, on a one-dimensional grid. Every kernel takes a single struct by
// value, so a launch refers to no metadata in device memory and can be captured
// in a graph. The runtime copies `args` before it returns.
struct Launch {
  KernelId kernel;
  uint32_t blocks;
  uint32_t threads;       // Per block; a multiple of 64.
  uint32_t shared_bytes;  // Per block.
  const void* args;
  size_t args_bytes;
};

// `args` must outlive the result.
template <typename Args>
Launch MakeLaunch(KernelId kernel, uint32_t blocks, uint32_t threads,
                  uint32_t shared_bytes, const Args& args) {
  static_assert(std::is_trivially_copyable_v<Args>);
  return {kernel,
          blocks,
          threads,
          shared_bytes,
          static_cast<const void*>(&args),
          sizeof(Args)};
}

// A compiled kernel. RESTRIDE_KERNEL (device.h) makes one.
struct Kernel {
  const char* name;
  // Whatever the runtime launches. Null if the arguments are too large for the
  // vendor, in which case the kernel was not compiled.
  const void* entry;
  size_t args_bytes;
};

// The variants of one family: a view of an array with static storage.
class KernelTable {
 public:
  constexpr KernelTable() = default;
  template <size_t kSize>
  constexpr explicit KernelTable(const Kernel (&kernels)[kSize])
      : kernels_(kernels), size_(kSize) {}

  constexpr int size() const { return size_; }
  constexpr const Kernel& operator[](int variant) const {
    return kernels_[variant];
  }

 private:
  const Kernel* kernels_ = nullptr;
  int size_ = 0;
};

// Every vendor and driver takes this many bytes of kernel arguments.
inline constexpr size_t kPortableArgumentBytes = 4096;
// CUDA takes this many from version 12.1 of both toolkit and driver.
inline constexpr size_t kLargeArgumentBytes = 32764;

// What launch selection must respect. Tests lower the three limits marked
// "override", so that small inputs take the paths of huge ones.
struct Limits {
  int warp_size = 32;
  // For sizing grids only; an H100's figures unless a device gives its own.
  int multiprocessors = 132;
  int threads_per_multiprocessor = 2048;

  uint32_t max_threads = 1024;            // Per block.
  uint32_t max_shared_bytes = 48 * 1024;  // Per block.
  uint64_t max_grid_threads = UINT64_MAX;

  // Override: work that needs more blocks takes several launches.
  uint32_t max_blocks = INT32_MAX;
  // Override, down to kPortableArgumentBytes: so do operands that do not fit.
  size_t max_argument_bytes = kPortableArgumentBytes;
  // Override: an offset or a count above this needs 64-bit arithmetic.
  int64_t max_narrow_index = INT32_MAX;

  // The largest grid of blocks with `threads` threads each.
  constexpr uint32_t MaxBlocks(uint32_t threads) const {
    const uint64_t by_threads = max_grid_threads / threads;
    return by_threads < max_blocks ? static_cast<uint32_t>(by_threads)
                                   : max_blocks;
  }
};

constexpr Limits CudaLimits() {
  Limits limits;
  limits.max_argument_bytes = kLargeArgumentBytes;
  return limits;
}

// As on gfx90a.
constexpr Limits HipLimits() {
  Limits limits;
  limits.warp_size = 64;
  limits.multiprocessors = 104;
  limits.max_shared_bytes = 64 * 1024;
  limits.max_grid_threads = UINT32_MAX;
  return limits;
}

// A stable sort of (key, value) pairs whose keys are below 2^key_bits.
struct PairSort {
  const uint64_t* keys;
  const uint64_t* values;
  uint64_t* sorted_keys;
  uint64_t* sorted_values;
  int64_t count;
  int key_bits;
  void* scratch;
  size_t scratch_bytes;
};

enum class DataError : uint32_t {
  kNone,
  kGatherIndex,
  kScatterIndex,
  kZeroDivisor,
};

// Where kernels report bad data, with ReportDataError (device.h). It lives in
// pinned host memory that is mapped into the device, so the host can look at it
// without synchronising.
struct DataErrorRecord {
  int64_t index;   // For the index errors: the index as given,
  int64_t extent;  // and the extent of the axis.
  DataError error;
};

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_KERNEL_H_
