// The definition of a strided view.

#ifndef RESTRIDE_CPU_REFERENCE_ADDRESS_H_
#define RESTRIDE_CPU_REFERENCE_ADDRESS_H_

#include <cstdint>

#include "absl/types/span.h"
#include "restride/shape/odometer.h"

namespace restride::reference {

// The element of a View or ConstView for `index` of a shape that it has, or
// that it broadcasts to.
template <typename AnyView>
auto Address(const AnyView& view, absl::Span<const int64_t> index) {
  return view.data() + BroadcastOffset(index, view.shape(), view.strides()) *
                           view.element_bytes();
}

}  // namespace restride::reference

#endif  // RESTRIDE_CPU_REFERENCE_ADDRESS_H_
