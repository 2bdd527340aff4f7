#include "restride/shape/room.h"

#include <new>

#include "absl/strings/str_cat.h"

namespace restride::internal {

bool HeapGrants(size_t bytes) {
  // For the padding that malloc adds when it grows the heap, and for the
  // allocations that are taken on trust.
  constexpr size_t kSlack = 256 << 10;
  if (bytes > PTRDIFF_MAX - kSlack) return false;
  // Volatile, or a compiler may drop the pair of calls.
  void* volatile memory = ::operator new(bytes + kSlack, std::nothrow);
  const bool granted = memory != nullptr;
  ::operator delete(memory);
  return granted;
}

absl::Status NoRoom(std::string_view op) {
  return absl::ResourceExhaustedError(
      absl::StrCat(op, ": the host has no room for so many operands"));
}

}  // namespace restride::internal
