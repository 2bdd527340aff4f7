#include "restride/testing/mapping.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace restride::test {

absl::StatusOr<std::shared_ptr<void>> MapGuarded(size_t bytes, Guard guard) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t inner = (bytes + page - 1) / page * page;
  const size_t total = inner + 2 * page;
  void* const start = mmap(nullptr, total, PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return absl::ErrnoToStatus(errno, "mmap");
  const std::shared_ptr<void> owner(start,
                                    [total](void* at) { munmap(at, total); });
  std::byte* const first = static_cast<std::byte*>(start) + page;
  if (mprotect(first, inner, PROT_READ | PROT_WRITE) != 0) {
    return absl::ErrnoToStatus(errno, "mprotect");
  }
#ifdef MADV_NOHUGEPAGE
  // Or each byte that is touched could cost megabytes.
  madvise(first, inner, MADV_NOHUGEPAGE);
#endif
  return std::shared_ptr<void>(
      owner, guard == Guard::kBefore ? first : first + inner - bytes);
}

}  // namespace restride::test
