// What a GPU vendor's library gives the module, which loads it when it first
// meets an array of that vendor's. So importing the module needs no driver and
// no vendor's runtime. Both sides come from one build.

#ifndef RESTRIDE_PYTHON_DRIVER_H_
#define RESTRIDE_PYTHON_DRIVER_H_

#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "restride/gpu/runtime.h"
#include "restride/kernels/backend.h"

namespace restride::python {

// The library exports a C function, with no parameters, that returns one.
struct Driver {
  using Runtime = std::shared_ptr<const gpu::Runtime>;

  absl::StatusOr<Runtime> (*make_runtime)(int ordinal);
  std::unique_ptr<Backend> (*make_backend)(const Runtime&, gpu::Stream);

  // Makes a device current, and returns the one that was.
  absl::StatusOr<int> (*switch_device)(int ordinal);
  // Has the work queued next on `later` wait for that now on `earlier`.
  absl::Status (*order)(gpu::Stream earlier, gpu::Stream later);
  bool (*is_capturing)(gpu::Stream);
};

}  // namespace restride::python

#endif  // RESTRIDE_PYTHON_DRIVER_H_
