// The parameter types of ops that take many operands.

#ifndef RESTRIDE_KERNELS_VIEW_LIST_H_
#define RESTRIDE_KERNELS_VIEW_LIST_H_

#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "restride/kernels/view.h"

namespace restride {

// Takes a braced list, or a vector, array or span of `ViewType` or of anything
// derived from it. Like a span it refers to its argument, so it is only for
// parameters. A list of a derived type costs a copy of each view.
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
      converted_.assign(std::begin(views), std::end(views));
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
