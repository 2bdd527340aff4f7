#include "restride/kernels/tensor.h"

#include "restride/shape/status.h"

namespace restride {

absl::StatusOr<Tensor> Tensor::Allocate(const Placement& where, DType dtype,
                                        const Shape& shape) {
  const Backend* backend = &where.backend;
  if (where.allocator) {
    return Allocate(where.allocator, backend->device(), dtype, shape);
  }
  const auto own =
      [backend](size_t bytes) -> absl::StatusOr<std::shared_ptr<void>> {
    RESTRIDE_ASSIGN_OR_RETURN(void* memory, backend->Allocate(bytes));
    return std::shared_ptr<void>(
        memory, [backend](void* p) { backend->Deallocate(p); });
  };
  return Allocate(own, backend->device(), dtype, shape);
}

absl::StatusOr<Tensor> Tensor::Allocate(const Allocator& allocator,
                                        Device device, DType dtype,
                                        const Shape& shape) {
  const absl::StatusOr<Layout> layout = Layout::RowMajor(shape);
  if (!layout.ok()) return Prefixed(layout.status(), "Allocate");
  int64_t bytes = 0;
  if (__builtin_mul_overflow(layout->num_elements(), SizeOf(dtype), &bytes)) {
    return InvalidArgument("Allocate: ", dtype, " of shape ", shape,
                           " has 2^63 bytes or more");
  }
  std::shared_ptr<void> memory;
  if (bytes > 0) {
    if (!allocator) return InvalidArgument("Allocate: the allocator is null");
    RESTRIDE_ASSIGN_OR_RETURN(memory, allocator(bytes));
  }
  const View view(memory.get(), bytes, dtype, layout, device);
  if (!view.ok()) return Prefixed(view.status(), "Allocate");
  return Adopt(view, std::move(memory));
}

Tensor Tensor::Adopt(const View& view, std::shared_ptr<void> owner) {
  Tensor tensor;
  static_cast<View&>(tensor) = view;
  tensor.shared_ = std::make_shared<Shared>();
  tensor.shared_->owner = std::move(owner);
  tensor.set_version_counter(&tensor.shared_->version);
  return tensor;
}

}  // namespace restride
