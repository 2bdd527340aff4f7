// The plain kernels that a GPU back end is measured against. All of them run on
// the default stream.

#ifndef RESTRIDE_BENCHMARKS_GPU_LOOPS_H_
#define RESTRIDE_BENCHMARKS_GPU_LOOPS_H_

#include <cstddef>
#include <cstdint>

#include "restride/gpu/vendor.h"

namespace restride::benchmarks::RESTRIDE_VENDOR {

using gpu::RESTRIDE_VENDOR::Error;

// Copies whole, aligned 16-byte chunks: four a thread if `unrolled`, else one.
Error CopyChunks(const void* from, void* to, size_t bytes, bool unrolled);

Error LaunchNothing();

// Three arrays in device memory, with an entry for each row.
struct RowTables {
  const void* const* from;
  void* const* to;
  const uint32_t* bytes;
  int64_t rows;
};

// CUB's DeviceMemcpy::Batched, so on CUDA only. If `scratch` is null, it only
// sets `scratch_bytes` to what it needs.
Error CopyBatched(const RowTables& tables, void* scratch,
                  size_t& scratch_bytes);

}  // namespace restride::benchmarks::RESTRIDE_VENDOR

#endif  // RESTRIDE_BENCHMARKS_GPU_LOOPS_H_
