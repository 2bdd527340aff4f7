#include "restride/gpu/kernel_tables.h"

#include "restride/gpu/device.h"
#include "restride/gpu/kernel.h"

namespace restride::gpu::RESTRIDE_VENDOR {

// Each is defined at the end of its family's source file.
KernelTable RowKernels();
KernelTable TileKernels();
KernelTable FillKernels();
KernelTable IndexKernels();
KernelTable IndexTileKernels();
KernelTable IndexLineKernels();
KernelTable AccumulateKernels();
KernelTable MapElementKernels();
KernelTable MapRowKernels();
KernelTable MapTileKernels();

KernelTable KernelsOf(Family family) {
  switch (family) {
    case Family::kRows:
      return RowKernels();
    case Family::kTiles:
      return TileKernels();
    case Family::kFill:
      return FillKernels();
    case Family::kIndex:
      return IndexKernels();
    case Family::kIndexTiles:
      return IndexTileKernels();
    case Family::kIndexLines:
      return IndexLineKernels();
    case Family::kAccumulate:
      return AccumulateKernels();
    case Family::kMapElements:
      return MapElementKernels();
    case Family::kMapRows:
      return MapRowKernels();
    case Family::kMapTiles:
      return MapTileKernels();
    case Family::kCount:
      break;
  }
  return {};
}

}  // namespace restride::gpu::RESTRIDE_VENDOR
