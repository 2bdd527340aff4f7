// What every back end on the host's memory has in common.

#ifndef RESTRIDE_KERNELS_HOST_BACKEND_H_
#define RESTRIDE_KERNELS_HOST_BACKEND_H_

#include <cstddef>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "restride/kernels/backend.h"

namespace restride {

// Heap memory that is aligned to a cache line.
absl::StatusOr<void*> AllocateHostMemory(size_t bytes);
void FreeHostMemory(void* memory);

// Its ops are complete when they return, and its memory is the heap.
class HostBackend : public Backend {
 public:
  Device device() const final { return {}; }
  absl::Status Synchronize() const override { return absl::OkStatus(); }

  absl::StatusOr<void*> Allocate(size_t bytes) const override {
    return AllocateHostMemory(bytes);
  }
  void Deallocate(void* memory) const override { FreeHostMemory(memory); }

  absl::Status Upload(const void* host, void* to, size_t bytes) const override;
  absl::Status Download(const void* from, void* host,
                        size_t bytes) const override;
};

}  // namespace restride

#endif  // RESTRIDE_KERNELS_HOST_BACKEND_H_
