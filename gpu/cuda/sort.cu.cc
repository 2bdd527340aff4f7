// The one instantiation of the radix sort, which is slow to compile.

#include <cub/device/device_radix_sort.cuh>

#include "restride/gpu/kernel.h"
#include "restride/gpu/vendor.h"

namespace restride::gpu::on_cuda {

Error SortPairs(PairSort& sort, NativeStream stream) {
  return cub::DeviceRadixSort::SortPairs(
      sort.scratch, sort.scratch_bytes, sort.keys, sort.sorted_keys,
      sort.values, sort.sorted_values, sort.count, 0, sort.key_bits, stream);
}

}  // namespace restride::gpu::on_cuda
