#include "restride/kernels/host_backend.h"

#include <cstring>
#include <new>

#include "absl/strings/str_cat.h"

namespace restride {
namespace {

constexpr std::align_val_t kAlignment{64};

}  // namespace

absl::StatusOr<void*> AllocateHostMemory(size_t bytes) {
  void* memory = ::operator new(bytes, kAlignment, std::nothrow);
  if (memory != nullptr) return memory;
  return absl::ResourceExhaustedError(
      absl::StrCat("Allocate: the host has no room for ", bytes, " bytes"));
}

void FreeHostMemory(void* memory) { ::operator delete(memory, kAlignment); }

absl::Status HostBackend::Upload(const void* host, void* to,
                                 size_t bytes) const {
  if (bytes > 0) std::memcpy(to, host, bytes);
  return absl::OkStatus();
}

absl::Status HostBackend::Download(const void* from, void* host,
                                   size_t bytes) const {
  return Upload(from, host, bytes);
}

}  // namespace restride
