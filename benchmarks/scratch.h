// The buffers of the plain copy that sets a workload's floor.

#ifndef RESTRIDE_BENCHMARKS_SCRATCH_H_
#define RESTRIDE_BENCHMARKS_SCRATCH_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "restride/benchmarks/instance.h"
#include "restride/benchmarks/memory.h"
#include "restride/kernels/backend.h"

namespace restride::benchmarks {

// A source and a destination for each set, `pitch` bytes after the last set's.
// All start on a page.
struct CopyBuffers {
  const std::byte* from;
  std::byte* to;
  int64_t bytes;
  int64_t pitch;
};

// Random data, kept from one workload to the next.
class Scratch {
 public:
  explicit Scratch(const Backend& backend) : backend_(backend) {}

  // As many sets as the instance has, each touching as many bytes. They last
  // until the next call.
  absl::StatusOr<CopyBuffers> For(const Instance& instance);

 private:
  const Backend& backend_;
  Memory memory_;
  int64_t capacity_ = 0;
};

}  // namespace restride::benchmarks

#endif  // RESTRIDE_BENCHMARKS_SCRATCH_H_
