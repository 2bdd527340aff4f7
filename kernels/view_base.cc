#include "restride/kernels/view_base.h"

#include "restride/shape/status.h"

namespace restride {
namespace {

Layout EmptyLayout() { return *Layout::Strided({0}, {1}); }

}  // namespace

ViewState::ViewState() : layout_(EmptyLayout()) {}

ViewState::ViewState(const void* storage, int64_t storage_bytes, DType dtype,
                     absl::StatusOr<Layout> layout, Device device)
    : storage_(static_cast<const std::byte*>(storage)),
      storage_bytes_(storage_bytes),
      device_(device),
      dtype_(dtype),
      element_bytes_(SizeOf(dtype)) {
  absl::Status status = CheckStorage();
  if (status.ok()) status = SetLayout(std::move(layout));
  Update(std::move(status));
}

bool ViewState::Cover(absl::Span<const int64_t> extents,
                      absl::Span<const int64_t> strides) {
  absl::StatusOr<Layout> layout = Layout::Covering(extents, strides);
  if (layout.ok()) {
    layout_ = *std::move(layout);
  } else {
    Fail(std::move(layout).status());
  }
  return ok();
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
