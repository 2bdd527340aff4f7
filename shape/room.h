// Standard containers can report a failed allocation only by throwing. So
// before the library fills lists that grow with the caller's input, it asks the
// heap for their bytes in the way that does not throw, and gives them back.

#ifndef RESTRIDE_SHAPE_ROOM_H_
#define RESTRIDE_SHAPE_ROOM_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/base/attributes.h"
#include "absl/status/status.h"
#include "restride/shape/axes.h"

namespace restride::internal {

// Less is taken on trust, so that a small call uses no heap. A process that
// lacks this much could hardly word an error either.
inline constexpr size_t kTrustedBytes = 64 << 10;

bool HeapGrants(size_t bytes);
ABSL_ATTRIBUTE_COLD absl::Status NoRoom(std::string_view op);

inline bool HasRoom(size_t bytes) {
  return bytes < kTrustedBytes || HeapGrants(bytes);
}

// ResourceExhausted, in the name of `op`, unless there is room.
inline absl::Status CheckRoom(std::string_view op, size_t bytes) {
  return HasRoom(bytes) ? absl::OkStatus() : NoRoom(op);
}

// False if there is no room for `list` to hold `count` items.
template <typename List>
bool TryReserve(List& list, size_t count) {
  if (count <= list.capacity()) return true;
  count = std::max(count, 2 * list.capacity());
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the items may be pointers.
  if (!HasRoom(count * sizeof(list[0]))) return false;
  list.reserve(count);
  return true;
}

// At least what a Shape of this rank holds on the heap. A view holds twice it.
constexpr size_t ShapeHeapBytes(int rank) {
  return rank > kInlineRank ? 2 * sizeof(int64_t) * rank : 0;
}

}  // namespace restride::internal

#endif  // RESTRIDE_SHAPE_ROOM_H_
