#include <cstddef>
#include <cub/device/device_memcpy.cuh>

#include "restride/benchmarks/gpu_loops.h"

namespace restride::benchmarks::on_cuda {

Error CopyBatched(const RowTables& tables, void* scratch,
                  size_t& scratch_bytes) {
  return cub::DeviceMemcpy::Batched(scratch, scratch_bytes, tables.from,
                                    tables.to, tables.bytes, tables.rows);
}

}  // namespace restride::benchmarks::on_cuda
