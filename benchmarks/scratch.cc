#include "restride/benchmarks/scratch.h"

#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "restride/benchmarks/data.h"
#include "restride/benchmarks/instance.h"
#include "restride/benchmarks/memory.h"
#include "restride/shape/status.h"

namespace restride::benchmarks {

absl::StatusOr<CopyBuffers> Scratch::For(const Instance& instance) {
  constexpr int64_t kPage = 4096;
  const int64_t bytes = instance.touched_bytes() / 2;
  const int64_t pitch = (bytes + kPage - 1) / kPage * kPage;
  const int64_t side = pitch * instance.sets();

  if (const int64_t needed = 2 * side + kPage; needed > capacity_) {
    // Half as much again, so that a run of growing workloads seldom comes here.
    const int64_t capacity = needed + needed / 2;
    capacity_ = 0;
    memory_.reset();
    RESTRIDE_ASSIGN_OR_RETURN(memory_, AllocateOn(backend_, capacity));
    RESTRIDE_RETURN_IF_ERROR(
        Produce(backend_, memory_.get(), capacity,
                [&](std::byte* host) { FillRandomly(host, capacity); }));
    capacity_ = capacity;
  }
  std::byte* const first =
      memory_.get() + -reinterpret_cast<uintptr_t>(memory_.get()) % kPage;
  return CopyBuffers{first, first + side, bytes, pitch};
}

}  // namespace restride::benchmarks
