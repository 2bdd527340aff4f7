#include "restride/kernels/view_base.h"

#include "restride/shape/status.h"

namespace restride {
namespace {

Layout EmptyLayout() { return *Layout::Strided({0}, {1}); }

absl::Status CheckStorage(const void* storage, int64_t bytes, DType dtype) {
  if (SizeOf(dtype) == 0) {
    return InvalidArgument("View: ", static_cast<int>(dtype), " is no dtype");
  }
  uintptr_t end = 0;
  if (bytes < 0 || __builtin_add_overflow(reinterpret_cast<uintptr_t>(storage),
                                          bytes, &end)) {
    return InvalidArgument("View: the storage cannot have ", bytes, " bytes");
  }
  if (storage == nullptr && bytes > 0) {
    return InvalidArgument("View: the storage of ", bytes, " bytes is null");
  }
  return absl::OkStatus();
}

}  // namespace

ViewState::ViewState() : layout_(EmptyLayout()) {}

ViewState::ViewState(const void* storage, int64_t storage_bytes, DType dtype,
                     absl::StatusOr<Layout> layout, Device device)
    : storage_(static_cast<const std::byte*>(storage)),
      storage_bytes_(storage_bytes),
      device_(device),
      dtype_(dtype),
      element_bytes_(SizeOf(dtype)) {
  absl::Status status = CheckStorage(storage, storage_bytes, dtype);
  if (status.ok()) status = SetLayout(std::move(layout));
  Update(std::move(status));
}

ViewState::ViewState(const void* first, DType dtype,
                     absl::Span<const int64_t> extents,
                     absl::Span<const int64_t> strides, Device device)
    : device_(device), dtype_(dtype), element_bytes_(SizeOf(dtype)) {
  if (!layout_.TryCover(extents, strides)) {
    absl::StatusOr<Layout> layout = Layout::Covering(extents, strides);
    if (!layout.ok()) {
      Fail(std::move(layout).status());
      return;
    }
    layout_ = *std::move(layout);
  }
  uintptr_t lowest = 0;
  if (__builtin_mul_overflow(layout_.span_end(), element_bytes_,
                             &storage_bytes_) ||
      __builtin_sub_overflow(reinterpret_cast<uintptr_t>(first),
                             layout_.offset() * element_bytes_, &lowest)) {
    Fail(InvalidArgument("View: ", dtype, " of ", layout_,
                         " reaches outside the address space"));
    return;
  }
  storage_ = reinterpret_cast<const std::byte*>(lowest);
  Update(CheckStorage(storage_, storage_bytes_, dtype));
}

void ViewState::Fail(absl::Status status) {
  status_ = status.ok() ? InvalidArgument("View: ", dtype_, " of shape ",
                                          shape(), " has 2^63 bytes or more")
                        : std::move(status);
  data_ = storage_ = nullptr;
  storage_bytes_ = 0;
  layout_ = EmptyLayout();
}

absl::Status ViewState::SetLayout(absl::StatusOr<Layout> layout) {
  if (!layout.ok()) return std::move(layout).status();
  layout_ = *std::move(layout);
  // Widths are powers of two, and a shift is much cheaper than a division.
  return layout_.CheckFits(storage_bytes_ >> __builtin_ctz(element_bytes_));
}

absl::Status ViewState::SetLayout(const Shape& shape,
                                  absl::Span<const int64_t> strides,
                                  ByteOffset offset) {
  if (offset.bytes % element_bytes_ != 0) {
    return InvalidArgument("AsStrided: an offset of ", offset.bytes,
                           " bytes is not whole elements of ", dtype_);
  }
  return SetLayout(
      Layout::Strided(shape, strides, offset.bytes / element_bytes_));
}

absl::Status ViewState::SetDType(DType dtype) {
  RESTRIDE_RETURN_IF_ERROR(layout_.Reinterpret(dtype_, dtype));
  dtype_ = dtype;
  element_bytes_ = SizeOf(dtype);
  const int64_t left_over = (data_ - storage_) % element_bytes_;
  storage_ += left_over;
  storage_bytes_ -= left_over;
  return absl::OkStatus();
}

}  // namespace restride
