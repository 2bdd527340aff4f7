// The parameter types of ops that take many operands.

#ifndef RESTRIDE_KERNELS_VIEW_LIST_H_
#define RESTRIDE_KERNELS_VIEW_LIST_H_

#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "restride/kernels/view.h"
#include "restride/shape/room.h"

namespace restride {

namespace internal {

// The memory that a copy of a view of this rank takes.
constexpr size_t CopyBytes(int rank) {
  return sizeof(View) + 2 * ShapeHeapBytes(rank);
}

}  // namespace internal

// Takes a braced list, or a vector, array or span of `ViewType` or of anything
// derived from it. Like a span it refers to its argument, so it is only for
// parameters. A list of a derived type costs a copy of each view; with no
// room for those, it becomes one view that has failed.
template <typename ViewType>
class ViewList {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor)
  ViewList(std::initializer_list<ViewType> views)
      : views_(views.begin(), views.size()) {}

  template <typename List,
            typename Item =
                std::decay_t<decltype(*std::data(std::declval<const List&>()))>,
            typename = std::enable_if_t<std::is_base_of_v<ViewType, Item>>>
  ViewList(const List& views) {  // NOLINT(google-explicit-constructor)
    if constexpr (std::is_same_v<Item, ViewType>) {
      views_ = {std::data(views), std::size(views)};
    } else {
      size_t bytes = 0;
      for (const ConstView& view : views)
        bytes += internal::CopyBytes(view.rank());
      if (internal::HasRoom(bytes)) {
        converted_.assign(std::begin(views), std::end(views));
      } else {
        converted_.emplace_back(nullptr, 0, DType::kU8,
                                internal::NoRoom("ViewList"));
      }
      views_ = converted_;
    }
  }

  ViewList(const ViewList&) = delete;
  ViewList& operator=(const ViewList&) = delete;

  absl::Span<const ViewType> views() const { return views_; }

 private:
  std::vector<ViewType> converted_;
  absl::Span<const ViewType> views_;
};

using Inputs = ViewList<ConstView>;
using Outputs = ViewList<View>;

}  // namespace restride

#endif  // RESTRIDE_KERNELS_VIEW_LIST_H_
