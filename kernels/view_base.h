// What ConstView, View and Tensor have in common: the state of a view, and the
// chainable methods that make one view from another. Include view.h.

#ifndef RESTRIDE_KERNELS_VIEW_BASE_H_
#define RESTRIDE_KERNELS_VIEW_BASE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/base/attributes.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "restride/kernels/device.h"
#include "restride/shape/dtype.h"
#include "restride/shape/layout.h"
#include "restride/shape/shape.h"
#include "restride/shape/slice.h"
#include "restride/shape/status.h"

namespace restride {

// An offset from the start of a storage. PyTorch counts it in elements and
// Paddle in bytes, so the unit is in the type.
struct ElementOffset {
  constexpr explicit ElementOffset(int64_t count) : elements(count) {}
  int64_t elements;
};
struct ByteOffset {
  constexpr explicit ByteOffset(int64_t count) : bytes(count) {}
  int64_t bytes;
};

// While status() is OK, every element lies within the storage. After a failure
// the other accessors describe an empty view of no storage.
class ViewState {
 public:
  // Shape [0], on the host.
  ViewState();

  // `storage` may have any alignment. A failed `layout` makes a failed view.
  ViewState(const void* storage, int64_t storage_bytes, DType dtype,
            absl::StatusOr<Layout> layout, Device device = {});

  // As other libraries describe a tensor: by the element at index (0, 0, ...).
  // The storage is the span that the elements cover.
  ViewState(const void* first, DType dtype, absl::Span<const int64_t> extents,
            absl::Span<const int64_t> strides, Device device = {});

  const absl::Status& status() const { return status_; }
  bool ok() const { return status_.ok(); }

  // The element at index (0, 0, ...), which under negative strides is not the
  // lowest address.
  const std::byte* data() const { return data_; }
  DType dtype() const { return dtype_; }
  int element_bytes() const { return element_bytes_; }
  Device device() const { return device_; }

  const Layout& layout() const { return layout_; }
  int rank() const { return layout_.rank(); }
  const Shape& shape() const { return layout_.shape(); }
  absl::Span<const int64_t> strides() const { return layout_.strides(); }
  int64_t num_elements() const { return layout_.num_elements(); }
  bool is_contiguous() const { return layout_.is_contiguous(); }

  // All the memory that this view, or one made from it, may read.
  const std::byte* storage() const { return storage_; }
  int64_t storage_bytes() const { return storage_bytes_; }

  // The bytes from the lowest element to the end of the highest.
  const std::byte* span_begin() const {
    return storage_ + layout_.span_begin() * element_bytes_;
  }
  const std::byte* span_end() const {
    return storage_ + layout_.span_end() * element_bytes_;
  }

 protected:
  // Counts the writes to a Tensor's storage. Null for other memory.
  std::atomic<uint64_t>* version_counter() const { return version_; }
  void set_version_counter(std::atomic<uint64_t>* counter) {
    version_ = counter;
  }

 private:
  template <typename Self, typename Base>
  friend class ViewMethods;

  // Takes in a change to layout_ whose outcome was `status`.
  void Update(absl::Status status) {
    // A broadcast can have more bytes than its storage, and more than 2^63.
    int64_t bytes = 0;
    if (!status.ok() ||
        __builtin_mul_overflow(num_elements(), element_bytes_, &bytes)) {
      Fail(std::move(status));
    } else {
      data_ = storage_ + (bytes == 0 ? 0 : layout_.offset() * element_bytes_);
    }
  }
  // An OK `status` stands for a size of 2^63 bytes or more.
  ABSL_ATTRIBUTE_COLD void Fail(absl::Status status);

  absl::Status CheckStorage() const;
  // What Layout::TryCover declined. False if the view has failed.
  ABSL_ATTRIBUTE_COLD bool Cover(absl::Span<const int64_t> extents,
                                 absl::Span<const int64_t> strides);

  absl::Status SetLayout(absl::StatusOr<Layout> layout);
  absl::Status SetLayout(const Shape& shape, absl::Span<const int64_t> strides,
                         ByteOffset offset);
  absl::Status SetDType(DType dtype);

  absl::Status status_;
  const std::byte* data_ = nullptr;
  const std::byte* storage_ = nullptr;
  int64_t storage_bytes_ = 0;
  std::atomic<uint64_t>* version_ = nullptr;
  Device device_;
  DType dtype_ = DType::kU8;
  int element_bytes_ = 1;
  Layout layout_;
};

// Every operand from another library comes through these two, so they are
// inline.

inline absl::Status ViewState::CheckStorage() const {
  if (element_bytes_ == 0) {
    return InvalidArgument("View: ", static_cast<int>(dtype_), " is no dtype");
  }
  uintptr_t end = 0;
  if (storage_bytes_ < 0 ||
      __builtin_add_overflow(reinterpret_cast<uintptr_t>(storage_),
                             storage_bytes_, &end)) {
    return InvalidArgument("View: the storage cannot have ", storage_bytes_,
                           " bytes");
  }
  if (storage_ == nullptr && storage_bytes_ > 0) {
    return InvalidArgument("View: the storage of ", storage_bytes_,
                           " bytes is null");
  }
  return absl::OkStatus();
}

inline ViewState::ViewState(const void* first, DType dtype,
                            absl::Span<const int64_t> extents,
                            absl::Span<const int64_t> strides, Device device)
    : device_(device), dtype_(dtype), element_bytes_(SizeOf(dtype)) {
  if (!layout_.TryCover(extents, strides) && !Cover(extents, strides)) return;
  uintptr_t lowest = 0;
  if (__builtin_mul_overflow(layout_.span_end(), element_bytes_,
                             &storage_bytes_) ||
      __builtin_sub_overflow(reinterpret_cast<uintptr_t>(first),
                             layout_.offset() * element_bytes_, &lowest)) {
    Fail(InvalidArgument("View: ", dtype_, " of ", layout_,
                         " reaches outside the address space"));
    return;
  }
  storage_ = reinterpret_cast<const std::byte*>(lowest);
  Update(CheckStorage());
}

// Each method returns another `Self` on the same storage and moves no data. A
// view that failed keeps its first error, so a chain is checked once, by the op
// that takes it. Layout has the semantics.
template <typename Self, typename Base>
class ViewMethods : public Base {
 public:
  using Base::Base;

  [[nodiscard]] Self Slice(int64_t axis, const Range& range,
                           SliceMode mode = SliceMode::kNumPy) const {
    return With(
        [&](ViewState& v) { return v.layout_.Slice(axis, range, mode); });
  }
  // x.Slice({/*starts=*/{1, 0}, /*ends=*/{3, 8}, /*axes=*/{0, 2}})
  [[nodiscard]] Self Slice(const SliceSpec& spec) const {
    return With([&](ViewState& v) { return v.layout_.Slice(spec); });
  }
  [[nodiscard]] Self Flip(int64_t axis) const {
    return With([&](ViewState& v) { return v.layout_.Flip(axis); });
  }
  [[nodiscard]] Self Select(int64_t axis, int64_t index) const {
    return With([&](ViewState& v) { return v.layout_.Select(axis, index); });
  }
  [[nodiscard]] Self Squeeze(int64_t axis) const {
    return With([&](ViewState& v) { return v.layout_.Squeeze(axis); });
  }
  [[nodiscard]] Self Unsqueeze(int64_t axis) const {
    return With([&](ViewState& v) { return v.layout_.Unsqueeze(axis); });
  }
  [[nodiscard]] Self Permute(absl::Span<const int64_t> axes) const {
    return With([&](ViewState& v) { return v.layout_.Permute(axes); });
  }
  [[nodiscard]] Self BroadcastTo(const Shape& target) const {
    return With([&](ViewState& v) { return v.layout_.BroadcastTo(target); });
  }
  [[nodiscard]] Self Diagonal(int64_t offset = 0, int64_t axis1 = 0,
                              int64_t axis2 = 1) const {
    return With(
        [&](ViewState& v) { return v.layout_.Diagonal(offset, axis1, axis2); });
  }
  [[nodiscard]] Self Windows(int64_t axis, int64_t size,
                             int64_t step = 1) const {
    return With(
        [&](ViewState& v) { return v.layout_.Windows(axis, size, step); });
  }
  [[nodiscard]] Self Reshape(absl::Span<const int64_t> target,
                             ReshapeMode mode = ReshapeMode::kNumPy) const {
    return With([&](ViewState& v) { return v.layout_.Reshape(target, mode); });
  }

  // The same bytes as another dtype. If the first element is not a whole number
  // of new elements from the storage's start, that start moves up to suit.
  [[nodiscard]] Self Reinterpret(DType dtype) const {
    return With([&](ViewState& v) { return v.SetDType(dtype); });
  }

  // Any layout within the storage. Without an offset, the view's own is kept.
  [[nodiscard]] Self AsStrided(const Shape& shape,
                               absl::Span<const int64_t> strides) const {
    return AsStrided(shape, strides, ElementOffset(this->layout().offset()));
  }
  [[nodiscard]] Self AsStrided(const Shape& shape,
                               absl::Span<const int64_t> strides,
                               ElementOffset offset) const {
    return With([&](ViewState& v) {
      return v.SetLayout(Layout::Strided(shape, strides, offset.elements));
    });
  }
  [[nodiscard]] Self AsStrided(const Shape& shape,
                               absl::Span<const int64_t> strides,
                               ByteOffset offset) const {
    return With(
        [&](ViewState& v) { return v.SetLayout(shape, strides, offset); });
  }

 private:
  template <typename Change>
  Self With(Change change) const {
    Self result = static_cast<const Self&>(*this);
    ViewState& state = result;
    if (state.ok()) state.Update(change(state));
    return result;
  }
};

}  // namespace restride

#endif  // RESTRIDE_KERNELS_VIEW_BASE_H_
