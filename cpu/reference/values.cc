// The reference's arithmetic, gather and scatter.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

#include "absl/types/span.h"
#include "restride/cpu/reference/address.h"
#include "restride/cpu/reference/backend.h"
#include "restride/cpu/reference/elements.h"
#include "restride/kernels/data_errors.h"
#include "restride/shape/odometer.h"

namespace restride {
namespace {

using reference::Address;

// Where in the table an element of the other tensor belongs. `at` is its index
// there: [before..., position in the indices..., after...]. For a bad index the
// result is empty, and `error` is set if the policy calls for that.
std::optional<Dims> TableIndex(const char* op, const ConstView& table,
                               const ConstView& indices,
                               const Indexing& indexing,
                               absl::Span<const int64_t> at,
                               absl::Status& error) {
  const auto before = at.first(indexing.axis);
  const auto position = at.subspan(indexing.axis, indices.rank());
  const auto after = at.subspan(indexing.axis + indices.rank());

  const auto given = static_cast<int64_t>(
      reference::ReadElement(indices.dtype(), Address(indices, position)));
  const int64_t extent = table.shape()[indexing.axis];
  int64_t index = given < 0 && indexing.wrap_negative ? given + extent : given;
  if (index < 0 || index >= extent) {
    if (indexing.bad_index == BadIndex::kError && error.ok()) {
      error = BadIndexError(op, given, extent);
    }
    if (indexing.bad_index != BadIndex::kClamp) return std::nullopt;
    index = index < 0 ? 0 : extent - 1;
  }

  Dims result(before.begin(), before.end());
  result.push_back(index);
  result.insert(result.end(), after.begin(), after.end());
  return result;
}

}  // namespace

absl::Status ReferenceBackend::Binary(BinaryOp op, const ConstView& a,
                                      const ConstView& b,
                                      const View& out) const {
  bool ok = true;
  for (Odometer at(out.shape()); !at.done(); at.Next()) {
    ok &= reference::ApplyToElements(op, a.dtype(), Address(a, at.index()),
                                     Address(b, at.index()),
                                     Address(out, at.index()));
  }
  return ok ? absl::OkStatus() : ZeroDivisorError();
}

absl::Status ReferenceBackend::Gather(const ConstView& table,
                                      const ConstView& indices,
                                      const Indexing& indexing,
                                      const ElementBits& fill,
                                      const View& out) const {
  absl::Status error;
  for (Odometer at(out.shape()); !at.done(); at.Next()) {
    std::byte* to = Address(out, at.index());
    if (const std::optional<Dims> index =
            TableIndex("Gather", table, indices, indexing, at.index(), error)) {
      std::memcpy(to, Address(table, *index), out.element_bytes());
    } else if (indexing.bad_index == BadIndex::kFill) {
      std::memcpy(to, fill.bytes, out.element_bytes());
    }
  }
  return error;
}

// Row-major order visits the values for any one element of the table in the
// order of their indices, which is all that repeated indices ask for.
absl::Status ReferenceBackend::Scatter(const ConstView& values,
                                       const ConstView& indices,
                                       const Indexing& indexing,
                                       const ScatterMode& mode,
                                       const View& table) const {
  absl::Status error;
  for (Odometer at(values.shape()); !at.done(); at.Next()) {
    const std::optional<Dims> index =
        TableIndex("Scatter", table, indices, indexing, at.index(), error);
    if (!index) continue;
    const std::byte* from = Address(values, at.index());
    std::byte* to = Address(table, *index);
    if (mode.add) {
      reference::ApplyToElements(BinaryOp::kAdd, table.dtype(), to, from, to);
    } else {
      std::memcpy(to, from, table.element_bytes());
    }
  }
  return error;
}

absl::StatusOr<size_t> ReferenceBackend::ScatterScratchBytes(
    int64_t /*num_indices*/) const {
  return 0;
}

}  // namespace restride
