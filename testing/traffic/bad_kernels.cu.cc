#include "restride/testing/traffic/bad_kernels.h"

#include <cstdint>
#include <type_traits>

#include "restride/gpu/device.h"
#include "restride/gpu/kernel.h"

namespace restride::gpu::RESTRIDE_VENDOR {
namespace {

template <Sample kSample>
__global__ void __launch_bounds__(kSampleThreads)
    Copy(RESTRIDE_ARGS(SampleArgs) args) {
  using Unit = std::conditional_t<kSample == Sample::kScalar, uint32_t, Chunk>;
  constexpr uint32_t kBlockUnits = kSampleBlockBytes / sizeof(Unit);
  constexpr uint32_t kItems = kBlockUnits / kSampleThreads;

  const auto global = [&](uint32_t item) {
    const uint64_t in_block = item * kSampleThreads + threadIdx.x;
    uint64_t unit = kSample == Sample::kUncoalesced
                        ? in_block * gridDim.x + blockIdx.x
                        : uint64_t{blockIdx.x} * kBlockUnits + in_block;
    if (kSample == Sample::kWideDivision) unit /= args.one;
    return unit * sizeof(Unit);
  };
  const auto shared = [](uint32_t item) {
    return SharedMemory() +
           sizeof(Unit) * (kSample == Sample::kBankConflicts
                               ? threadIdx.x * kItems + item
                               : item * kSampleThreads + threadIdx.x);
  };

  Unit units[kItems];
  RESTRIDE_UNROLL
  for (uint32_t i = 0; i < kItems; ++i) {
    units[i] = LoadGlobal<Unit>(args.from + global(i));
    if (kSample == Sample::kOneLoadAtATime) StoreShared(shared(i), units[i]);
  }
  if (kSample == Sample::kLocalArray) {
    // Registers cannot be indexed at run time.
    auto* bytes = reinterpret_cast<char*>(units);
    bytes[args.one] = bytes[args.one * args.one];
  }
  if (kSample != Sample::kOneLoadAtATime) {
    RESTRIDE_UNROLL
    for (uint32_t i = 0; i < kItems; ++i) StoreShared(shared(i), units[i]);
  }
  __syncthreads();
  RESTRIDE_UNROLL
  for (uint32_t i = 0; i < kItems; ++i) {
    StoreGlobal(args.to + global(i), LoadShared<Unit>(shared(i)));
  }
}

}  // namespace

KernelTable SampleKernels(Family /*family*/) {
  static const Kernel kKernels[] = {
      RESTRIDE_KERNEL("good", Copy<Sample::kGood>),
      RESTRIDE_KERNEL("scalar", Copy<Sample::kScalar>),
      RESTRIDE_KERNEL("uncoalesced", Copy<Sample::kUncoalesced>),
      RESTRIDE_KERNEL("bank conflicts", Copy<Sample::kBankConflicts>),
      RESTRIDE_KERNEL("one load at a time", Copy<Sample::kOneLoadAtATime>),
      RESTRIDE_KERNEL("local array", Copy<Sample::kLocalArray>),
      RESTRIDE_KERNEL("wide division", Copy<Sample::kWideDivision>),
  };
  return KernelTable(kKernels);
}

}  // namespace restride::gpu::RESTRIDE_VENDOR
