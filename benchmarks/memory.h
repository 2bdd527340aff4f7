// Memory for workloads, placed as a framework would place it.

#ifndef RESTRIDE_BENCHMARKS_MEMORY_H_
#define RESTRIDE_BENCHMARKS_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "restride/kernels/backend.h"

namespace restride::benchmarks {

// Owns memory, on the host or on a device.
using Memory = std::shared_ptr<std::byte>;

// NumPy calls malloc, which aligns to 16 bytes and starts a large block 16
// bytes into a page, and from 4 MiB on it asks for huge pages.
absl::StatusOr<Memory> AllocateHost(int64_t bytes);

// On the back end's device, which is AllocateHost for a CPU. The back end must
// outlive the memory.
absl::StatusOr<Memory> AllocateOn(const Backend& backend, int64_t bytes);

// Has `write` fill host memory whose bytes then are at `data`, on the device.
absl::Status Produce(const Backend& backend, std::byte* data, int64_t bytes,
                     absl::FunctionRef<void(std::byte*)> write);

}  // namespace restride::benchmarks

#endif  // RESTRIDE_BENCHMARKS_MEMORY_H_
