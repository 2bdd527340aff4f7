// A view that owns its storage, for those who want results allocated.

#ifndef RESTRIDE_KERNELS_TENSOR_H_
#define RESTRIDE_KERNELS_TENSOR_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/view.h"

namespace restride {

// Returns `bytes` of memory, never 0, and with it the way to free it.
using Allocator =
    std::function<absl::StatusOr<std::shared_ptr<void>>(size_t bytes)>;

// Where results are computed and stored: a back end, which converts to this,
// and optionally an allocator for its device. Memory from the back end's own
// allocator must be released before the back end is.
struct Placement {
  // NOLINTNEXTLINE(google-explicit-constructor)
  Placement(const Backend& backend, Allocator allocator = nullptr)
      : backend(backend), allocator(std::move(allocator)) {}

  const Backend& backend;
  Allocator allocator;
};

// It goes wherever a View does. Its copies, and the results of its view
// methods, are Tensors that share the storage and keep it alive. A View or a
// ConstView made from it does not keep it alive, though a write through one is
// counted.
class Tensor : public ViewMethods<Tensor, View> {
 public:
  // Shape [0], with no storage.
  Tensor() = default;

  // Dense and row-major. The elements are not initialised.
  static absl::StatusOr<Tensor> Allocate(const Placement& where, DType dtype,
                                         const Shape& shape);
  static absl::StatusOr<Tensor> Allocate(const Allocator& allocator,
                                         Device device, DType dtype,
                                         const Shape& shape);

  // Ties `view` to the `owner` of its memory, and starts a version counter.
  static Tensor Adopt(const View& view, std::shared_ptr<void> owner);

  // Starts at 0, and advances with each op that writes to the storage through
  // any view of it. A call refused for its arguments does not count.
  uint64_t version() const {
    return shared_ ? shared_->version.load(std::memory_order_relaxed) : 0;
  }

 private:
  struct Shared {
    std::shared_ptr<void> owner;
    std::atomic<uint64_t> version = 0;
  };

  std::shared_ptr<Shared> shared_;
};

}  // namespace restride

#endif  // RESTRIDE_KERNELS_TENSOR_H_
