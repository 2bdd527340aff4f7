// The one header that a kernel source (*.cu.cc) needs. Kernels are ordinary
// CUDA on a one-dimensional grid, compiled by nvcc, by hipcc and, for the
// emulator, by the host compiler, each time into a namespace of its own:
//
//   namespace restride::gpu::RESTRIDE_VENDOR {
//   namespace {
//
//   template <typename T>
//   __global__ void __launch_bounds__(256) Move(RESTRIDE_ARGS(MoveArgs) args) {
//     const size_t at = (size_t{blockIdx.x} * 256 + threadIdx.x) * sizeof(T);
//     if (at >= args.bytes) return;
//     StoreGlobal(args.to + at, LoadGlobal<T>(args.from + at));
//   }
//
//   }  // namespace
//
//   KernelTable MoveKernels() {
//     static const Kernel kKernels[] = {
//         RESTRIDE_KERNEL("move/4", Move<uint32_t>),
//         RESTRIDE_KERNEL("move/16", Move<Chunk>),
//     };
//     return KernelTable(kKernels);
//   }
//
//   }  // namespace restride::gpu::RESTRIDE_VENDOR
//
// Beside __global__, __device__, __forceinline__, __launch_bounds__, threadIdx,
// blockIdx, blockDim, gridDim and __syncthreads, each prelude supplies:
//
//   RESTRIDE_VENDOR         The namespace: on_cuda, on_hip or on_emulator.
//   RESTRIDE_ARGS(Type)     The kernel's parameter, which is read-only.
//   InPlace(args)           The parameter where it lies, in constant memory.
//                           Index it and point into it only through this.
//   RESTRIDE_UNROLL         Before a loop: unroll it fully.
//   RESTRIDE_NO_UNROLL      Before a loop: leave it rolled.
//   kMaxArgumentBytes       The largest parameter that a kernel may have.
//   SharedMemory()          The block's Launch::shared_bytes, aligned to 16.
//   LoadGlobal<T>(address)  StoreGlobal(address, value)
//   LoadShared<T>(address)  StoreShared(address, value)
//                           One access of sizeof(T) = 1, 2, 4, 8 or 16 bytes,
//                           at a multiple of that size. Touch memory in no
//                           other way: these are what the emulator checks and
//                           counts.
//   BytePermute(low, high, selector)
//                           Byte i of the result is byte n of high:low, where
//                           n, from 0 to 7, is hex digit i of `selector`.
//   FunnelShiftRight(low, high, bits)
//                           The low word of high:low >> (bits % 32).
//   MulHi(a, b)             The upper half of a 32- or 64-bit unsigned product.
//   SyncThreadsOr(flag)     __syncthreads(), which also tells every thread
//                           whether any gave it true.
//   FenceSystem()           The host sees earlier stores before later ones.

#ifndef RESTRIDE_GPU_DEVICE_H_
#define RESTRIDE_GPU_DEVICE_H_

#include <cstdint>

#include "restride/gpu/kernel.h"

// IWYU pragma: begin_exports
#if defined(__HIP__)
#include "restride/gpu/hip/prelude.h"
#elif defined(__CUDACC__)
#include "restride/gpu/cuda/prelude.h"
#else
#include "restride/testing/emulator/prelude.h"
#endif
// IWYU pragma: end_exports

// A row of a family's table: a name, then a __global__ function.
#define RESTRIDE_KERNEL(name, ...) MakeKernel<&__VA_ARGS__>(name)

// The same, for a kernel whose arguments pass kPortableArgumentBytes. Where the
// vendor cannot take them, it keeps its row but is never instantiated.
#if RESTRIDE_HAS_LARGE_ARGUMENTS
#define RESTRIDE_LARGE_KERNEL(name, ...) RESTRIDE_KERNEL(name, __VA_ARGS__)
#else
#define RESTRIDE_LARGE_KERNEL(name, ...) (Kernel{name, nullptr, 0})
#endif

namespace restride::gpu::RESTRIDE_VENDOR {

// The value of a wide access, as the 32-bit registers that hold it.
template <int kCount>
struct alignas(4 * kCount) Words {
  uint32_t word[kCount];
};
using Chunk = Words<4>;

// Tells the host about bad data. Threads race here, and any of them may win.
__device__ __forceinline__ void ReportDataError(DataErrorRecord* record,
                                                DataError error,
                                                int64_t index = 0,
                                                int64_t extent = 0) {
  StoreGlobal(&record->index, index);
  StoreGlobal(&record->extent, extent);
  FenceSystem();
  StoreGlobal(&record->error, error);
}

}  // namespace restride::gpu::RESTRIDE_VENDOR

#endif  // RESTRIDE_GPU_DEVICE_H_
