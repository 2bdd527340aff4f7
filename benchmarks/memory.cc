#include "restride/benchmarks/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/device.h"
#include "restride/shape/status.h"

namespace restride::benchmarks {

absl::StatusOr<Memory> AllocateHost(int64_t bytes) {
  constexpr int64_t kHugePagesFrom = 4 << 20;
  constexpr int64_t kMallocHeader = 16;
  if (bytes < kHugePagesFrom) {
    if (void* block = std::malloc(std::max<int64_t>(bytes, 1))) {
      return Memory(static_cast<std::byte*>(block), std::free);
    }
  } else {
    // Mapped afresh: malloc may hand back small pages that an earlier workload
    // used, and then a figure would depend on what ran before it.
    const size_t mapped = bytes + kMallocHeader;
    void* pages = mmap(nullptr, mapped, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages != MAP_FAILED) {
      madvise(pages, mapped, MADV_HUGEPAGE);
      return Memory(static_cast<std::byte*>(pages) + kMallocHeader,
                    [=](std::byte*) { munmap(pages, mapped); });
    }
  }
  return absl::ResourceExhaustedError(
      absl::StrCat("cannot allocate ", bytes, " bytes of host memory"));
}

absl::StatusOr<Memory> AllocateOn(const Backend& backend, int64_t bytes) {
  if (backend.device() == Device{}) return AllocateHost(bytes);
  const absl::StatusOr<void*> memory = backend.Allocate(bytes);
  if (!memory.ok()) return memory.status();
  return Memory(static_cast<std::byte*>(*memory),
                [&backend](std::byte* data) { backend.Deallocate(data); });
}

absl::Status Produce(const Backend& backend, std::byte* data, int64_t bytes,
                     absl::FunctionRef<void(std::byte*)> write) {
  if (backend.device() == Device{}) {
    write(data);
    return absl::OkStatus();
  }
  RESTRIDE_ASSIGN_OR_RETURN(const Memory host, AllocateHost(bytes));
  write(host.get());
  return backend.Upload(host.get(), data, bytes);
}

}  // namespace restride::benchmarks
