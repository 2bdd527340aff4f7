#include <cstring>

#include "restride/cpu/reference/address.h"
#include "restride/cpu/reference/backend.h"
#include "restride/cpu/reference/elements.h"
#include "restride/shape/odometer.h"
#include "restride/shape/status.h"

namespace restride {
namespace {

using reference::Address;

// The part of `whole` that `piece` stands for. `start` is where that begins on
// the joined axis, and moves past it.
template <typename AnyView>
AnyView NextPart(const AnyView& whole, JoinAxis along, const ConstView& piece,
                 int64_t& start) {
  if (along.stacked) return whole.Select(along.axis, start++);
  const int64_t first = start;
  start += piece.shape()[along.axis];
  return whole.Slice(along.axis, {first, start});
}

}  // namespace

absl::Status ReferenceBackend::Copy(const ConstView& from, const View& to,
                                    Overflow overflow) const {
  for (Odometer at(to.shape()); !at.done(); at.Next()) {
    reference::ConvertElement(from.dtype(), Address(from, at.index()),
                              to.dtype(), overflow, Address(to, at.index()));
  }
  return absl::OkStatus();
}

absl::Status ReferenceBackend::CopyMany(absl::Span<const ConstView> from,
                                        absl::Span<const View> to,
                                        Overflow overflow) const {
  for (size_t i = 0; i < from.size(); ++i) {
    RESTRIDE_RETURN_IF_ERROR(Copy(from[i], to[i], overflow));
  }
  return absl::OkStatus();
}

absl::Status ReferenceBackend::Join(absl::Span<const ConstView> pieces,
                                    JoinAxis along, const View& whole,
                                    Overflow overflow) const {
  int64_t start = 0;
  for (const ConstView& piece : pieces) {
    RESTRIDE_RETURN_IF_ERROR(
        Copy(piece, NextPart(whole, along, piece, start), overflow));
  }
  return absl::OkStatus();
}

absl::Status ReferenceBackend::Split(const ConstView& whole, JoinAxis along,
                                     absl::Span<const View> pieces) const {
  int64_t start = 0;
  for (const View& piece : pieces) {
    RESTRIDE_RETURN_IF_ERROR(
        Copy(NextPart(whole, along, piece, start), piece, Overflow::kIeee));
  }
  return absl::OkStatus();
}

absl::Status ReferenceBackend::Fill(const ElementBits& value,
                                    absl::Span<const View> to) const {
  for (const View& view : to) {
    for (Odometer at(view.shape()); !at.done(); at.Next()) {
      std::memcpy(Address(view, at.index()), value.bytes, view.element_bytes());
    }
  }
  return absl::OkStatus();
}

}  // namespace restride
