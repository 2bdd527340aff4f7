// The checks that every op makes of its operands. Each takes the op's name and
// the operand's, for the message. They are inline, and cost a few comparisons
// unless they fail or spans interleave.

#ifndef RESTRIDE_KERNELS_OPERANDS_H_
#define RESTRIDE_KERNELS_OPERANDS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <string_view>

#include "absl/base/attributes.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "restride/kernels/device.h"
#include "restride/kernels/view.h"
#include "restride/shape/shape.h"
#include "restride/shape/status.h"

namespace restride {

// What a message calls an operand: {"the output"}, or {"input", 3}.
struct Operand {
  const char* role;
  int64_t index = -1;

  template <typename Sink>
  friend void AbslStringify(Sink& sink, Operand operand) {
    sink.Append(operand.role);
    if (operand.index >= 0) sink.Append(absl::StrCat(" ", operand.index));
  }
};

inline constexpr Operand kTheInput = {"the input"};
inline constexpr Operand kTheOutput = {"the output"};

// Whether an op that reads and writes element by element may be given one view
// as both its source and its destination.
enum class InPlace : uint8_t { kRefused, kAllowed };

// Whether the two have the same bytes at every index, leading extents of 1
// aside. Their dtypes may differ.
bool IsSameView(const ConstView& a, const ConstView& b);

namespace internal {

ABSL_ATTRIBUTE_COLD absl::Status RefuseSource(std::string_view op,
                                              Device device,
                                              const ConstView& view,
                                              Operand name);
absl::Status CheckSelfOverlap(std::string_view op, const View& view,
                              Operand name);
absl::Status CheckInterleaved(std::string_view op, const View& to,
                              Operand to_name, const ConstView& from,
                              Operand from_name, InPlace in_place);

inline bool SpansMeet(const ConstView& a, const ConstView& b) {
  const std::less<> below;
  return below(a.span_begin(), b.span_end()) &&
         below(b.span_begin(), a.span_end());
}

// The addresses from the lowest to the highest of some views.
class Hull {
 public:
  bool Meets(const ConstView& view) const {
    const auto begin = reinterpret_cast<uintptr_t>(view.span_begin());
    const auto end = reinterpret_cast<uintptr_t>(view.span_end());
    return begin < end_ && begin_ < end;
  }

  void Add(const ConstView& view) {
    if (view.num_elements() == 0) return;
    in_order_ &= !Meets(view);
    begin_ = std::min(begin_, reinterpret_cast<uintptr_t>(view.span_begin()));
    end_ = std::max(end_, reinterpret_cast<uintptr_t>(view.span_end()));
  }

  // Whether each view lay above or below all before it, so that no two overlap.
  bool in_order() const { return in_order_; }

 private:
  uintptr_t begin_ = std::numeric_limits<uintptr_t>::max();
  uintptr_t end_ = 0;
  bool in_order_ = true;
};

}  // namespace internal

// Refuses a view that failed, or that is not on `device`, the back end's.
inline absl::Status CheckSource(std::string_view op, Device device,
                                const ConstView& view, Operand name) {
  if (view.ok() && view.device() == device) return absl::OkStatus();
  return internal::RefuseSource(op, device, view, name);
}

// Also refuses a view that overlaps itself.
inline absl::Status CheckDestination(std::string_view op, Device device,
                                     const View& view, Operand name) {
  RESTRIDE_RETURN_IF_ERROR(CheckSource(op, device, view, name));
  if (view.is_contiguous()) return absl::OkStatus();
  return internal::CheckSelfOverlap(op, view, name);
}

inline absl::Status CheckSameDType(std::string_view op, const ConstView& a,
                                   Operand a_name, const ConstView& b,
                                   Operand b_name) {
  if (a.dtype() == b.dtype()) return absl::OkStatus();
  return InvalidArgument(op, ": ", a_name, " is ", a.dtype(), ", but ", b_name,
                         " is ", b.dtype());
}

// `expected` is what inference gave.
inline absl::Status CheckShape(std::string_view op, const ConstView& view,
                               Operand name, const Shape& expected) {
  if (view.shape() == expected) return absl::OkStatus();
  return InvalidArgument(op, ": ", name, " has shape ", view.shape(),
                         ", but the other arguments call for ", expected);
}

// Refuses a destination that shares a byte with a source.
inline absl::Status CheckDisjoint(std::string_view op, const View& to,
                                  Operand to_name, const ConstView& from,
                                  Operand from_name,
                                  InPlace in_place = InPlace::kRefused) {
  if (!internal::SpansMeet(to, from)) return absl::OkStatus();
  return internal::CheckInterleaved(op, to, to_name, from, from_name, in_place);
}

// Refuses an output that shares a byte with another output or with an input.
// With InPlace::kAllowed, output i may be the same view as input i.
absl::Status CheckAllDisjoint(std::string_view op,
                              absl::Span<const ConstView> inputs,
                              absl::Span<const View> outputs,
                              InPlace in_place = InPlace::kRefused);

// CheckSource, CheckDestination and CheckSameDType for an op that moves one
// input to one output.
inline absl::Status CheckMove(std::string_view op, Device device,
                              const ConstView& input, const View& output) {
  RESTRIDE_RETURN_IF_ERROR(CheckSource(op, device, input, kTheInput));
  RESTRIDE_RETURN_IF_ERROR(CheckDestination(op, device, output, kTheOutput));
  return CheckSameDType(op, input, kTheInput, output, kTheOutput);
}

}  // namespace restride

#endif  // RESTRIDE_KERNELS_OPERANDS_H_
