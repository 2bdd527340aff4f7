// Bounds-checked views of memory that somebody else owns.
//
//   std::vector<float> pixels(480 * 640 * 3);
//   View image = ViewOf(pixels).Reshape({480, 640, 3});
//   ConstView planes = image.Flip(2).Permute({2, 0, 1});
//
//   View on_gpu(pointer, bytes, DType::kBF16, Layout::RowMajor({8, 4096}),
//               Device{DeviceKind::kCuda, 0});
//
// view_base.h lists the accessors and the methods.

#ifndef RESTRIDE_KERNELS_VIEW_H_
#define RESTRIDE_KERNELS_VIEW_H_

#include <complex>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>

#include "restride/kernels/device.h"     // IWYU pragma: export
#include "restride/kernels/view_base.h"  // IWYU pragma: export

namespace restride {

// A view that can be read.
class ConstView : public ViewMethods<ConstView, ViewState> {
 public:
  using ViewMethods::ViewMethods;
};

// A view that can also be written. As with a pointer, a `const View` still can.
class View : public ViewMethods<View, ConstView> {
 public:
  View() = default;
  View(void* storage, int64_t storage_bytes, DType dtype,
       absl::StatusOr<Layout> layout, Device device = {})
      : ViewMethods<View, ConstView>(storage, storage_bytes, dtype,
                                     std::move(layout), device) {}
  View(void* first, DType dtype, absl::Span<const int64_t> extents,
       absl::Span<const int64_t> strides, Device device = {})
      : ViewMethods<View, ConstView>(first, dtype, extents, strides, device) {}

  std::byte* data() const { return const_cast<std::byte*>(ViewState::data()); }
  std::byte* storage() const {
    return const_cast<std::byte*>(ViewState::storage());
  }

  // Whether MarkWritten has anything to do.
  bool is_versioned() const { return version_counter() != nullptr; }

  // Advances the version of the Tensor that owns the storage, if one does.
  // Every op calls it on its destinations; so should code that writes through
  // data().
  void MarkWritten() const {
    if (auto* counter = version_counter()) {
      counter->fetch_add(1, std::memory_order_relaxed);
    }
  }
};

// The dtype of a C++ type. Views of the other dtypes name theirs at run time.
template <typename T>
constexpr DType DTypeOf() {
  if constexpr (std::is_same_v<T, bool>) {
    return DType::kBool;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    constexpr bool kSigned = std::is_signed_v<T>;
    if (sizeof(T) == 1) return kSigned ? DType::kI8 : DType::kU8;
    if (sizeof(T) == 2) return kSigned ? DType::kI16 : DType::kU16;
    if (sizeof(T) == 4) return kSigned ? DType::kI32 : DType::kU32;
    return kSigned ? DType::kI64 : DType::kU64;
  } else if constexpr (std::is_same_v<T, float>) {
    return DType::kF32;
  } else if constexpr (std::is_same_v<T, double>) {
    return DType::kF64;
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    return DType::kC64;
  } else {
    static_assert(std::is_same_v<T, std::complex<double>>, "T has no dtype");
    return DType::kC128;
  }
}

// A 1-D view of a vector, array or span: a ConstView if its elements are const,
// else a View.
template <typename Elements>
auto ViewOf(Elements&& elements, Device device = {}) {
  using T = std::remove_pointer_t<decltype(std::data(elements))>;
  using Result = std::conditional_t<std::is_const_v<T>, ConstView, View>;
  const auto count = static_cast<int64_t>(std::size(elements));
  return Result(std::data(elements), count * int64_t{sizeof(T)},
                DTypeOf<std::remove_const_t<T>>(),
                Layout::Strided({count}, {1}), device);
}

}  // namespace restride

#endif  // RESTRIDE_KERNELS_VIEW_H_
