// The vendor's host API, for code that is written once and built for each
// vendor. No public header may include this one. Each api.h supplies:
//
//   RESTRIDE_VENDOR     The namespace, as in device.h.
//   RESTRIDE_API(Name)  cudaName or hipName.
//   kVendorName, kDeviceKind, and under one name each the calls and constants
//   that differ by more than that prefix.

#ifndef RESTRIDE_GPU_VENDOR_H_
#define RESTRIDE_GPU_VENDOR_H_

#include "restride/gpu/kernel.h"

// IWYU pragma: begin_exports
#if defined(__HIP__) || defined(__HIP_PLATFORM_AMD__)
#include "restride/gpu/hip/api.h"
#else
#include "restride/gpu/cuda/api.h"
#endif
// IWYU pragma: end_exports

namespace restride::gpu::RESTRIDE_VENDOR {

using Error = RESTRIDE_API(Error_t);
using NativeStream = RESTRIDE_API(Stream_t);
inline constexpr Error kSuccess = RESTRIDE_API(Success);

// The vendor's radix sort, on the current device. If `sort.scratch` is null, it
// only sets `sort.scratch_bytes` to what it needs.
Error SortPairs(PairSort& sort, NativeStream stream);

}  // namespace restride::gpu::RESTRIDE_VENDOR

#endif  // RESTRIDE_GPU_VENDOR_H_
