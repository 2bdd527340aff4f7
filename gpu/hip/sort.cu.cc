// The one instantiation of the radix sort, which is slow to compile.

#include <hip/hip_runtime.h>

#include <cstddef>
#include <rocprim/device/device_radix_sort.hpp>

#include "restride/gpu/kernel.h"
#include "restride/gpu/vendor.h"

namespace restride::gpu::on_hip {

Error SortPairs(PairSort& sort, NativeStream stream) {
  return rocprim::radix_sort_pairs(
      sort.scratch, sort.scratch_bytes, sort.keys, sort.sorted_keys,
      sort.values, sort.sorted_values, static_cast<size_t>(sort.count), 0,
      sort.key_bits, stream);
}

}  // namespace restride::gpu::on_hip
