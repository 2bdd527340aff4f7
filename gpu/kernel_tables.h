// How a runtime finds the kernels that were compiled for it.

#ifndef RESTRIDE_GPU_KERNEL_TABLES_H_
#define RESTRIDE_GPU_KERNEL_TABLES_H_

#include "restride/gpu/kernel.h"

namespace restride::gpu {

using KernelLookup = KernelTable (*)(Family);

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
