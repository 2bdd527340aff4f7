// How a runtime finds the kernels that were compiled for it.

#ifndef RESTRIDE_GPU_KERNEL_TABLES_H_
#define RESTRIDE_GPU_KERNEL_TABLES_H_

#include "restride/gpu/kernel.h"

namespace restride::gpu {

using KernelLookup = KernelTable (*)(Family);

// Null unless the kernel was compiled and takes arguments of that size.
inline const Kernel* FindKernel(KernelLookup kernels_of, const Launch& launch) {
  const KernelTable table = kernels_of(launch.kernel.family);
  if (launch.kernel.variant < 0 || launch.kernel.variant >= table.size()) {
    return nullptr;
  }
  const Kernel& kernel = table[launch.kernel.variant];
  return kernel.entry != nullptr && kernel.args_bytes == launch.args_bytes
             ? &kernel
             : nullptr;
}

// kernel_tables.cu.cc, as each of the three compilers builds it.
namespace on_cuda {
KernelTable KernelsOf(Family family);
}
namespace on_hip {
KernelTable KernelsOf(Family family);
}
namespace on_emulator {
KernelTable KernelsOf(Family family);
}

}  // namespace restride::gpu

#endif  // RESTRIDE_GPU_KERNEL_TABLES_H_
