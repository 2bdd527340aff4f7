#include "restride/benchmarks/gpu_loops.h"

#include <cstddef>
#include <cstdint>

#include "restride/gpu/device.h"
#include "restride/gpu/vendor.h"

namespace restride::benchmarks::RESTRIDE_VENDOR {
namespace {

constexpr uint32_t kThreads = 256;

template <int kPerThread>
__global__ void __launch_bounds__(kThreads)
    Copy(const uint4* __restrict__ from, uint4* __restrict__ to, size_t count) {
  const size_t first = size_t{blockIdx.x} * kThreads * kPerThread + threadIdx.x;
  if (first + (kPerThread - 1) * kThreads < count) {
    uint4 chunks[kPerThread];
    RESTRIDE_UNROLL
    for (int i = 0; i < kPerThread; ++i) chunks[i] = from[first + i * kThreads];
    RESTRIDE_UNROLL
    for (int i = 0; i < kPerThread; ++i) to[first + i * kThreads] = chunks[i];
  } else {
    for (size_t at = first; at < count; at += kThreads) to[at] = from[at];
  }
}

__global__ void Nothing() {}

template <int kPerThread>
Error LaunchCopy(const void* from, void* to, size_t count) {
  const auto blocks =
      static_cast<uint32_t>(count / (kThreads * kPerThread) + 1);
  void* args[] = {&from, &to, &count};
  return RESTRIDE_API(LaunchKernel)(
      reinterpret_cast<const void*>(&Copy<kPerThread>), dim3(blocks),
      dim3(kThreads), args, 0, nullptr);
}

}  // namespace

Error CopyChunks(const void* from, void* to, size_t bytes, bool unrolled) {
  const size_t count = bytes / sizeof(uint4);
  return unrolled ? LaunchCopy<4>(from, to, count)
                  : LaunchCopy<1>(from, to, count);
}

Error LaunchNothing() {
  void* no_args[] = {nullptr};
  return RESTRIDE_API(LaunchKernel)(reinterpret_cast<const void*>(&Nothing),
                                    dim3(1), dim3(64), no_args, 0, nullptr);
}

}  // namespace restride::benchmarks::RESTRIDE_VENDOR
