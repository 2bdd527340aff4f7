#include "restride/kernels/operands.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/container/inlined_vector.h"
#include "restride/shape/overlap.h"
#include "restride/shape/prefetch.h"
#include "restride/shape/room.h"

namespace restride {
namespace {

Region RegionOf(const ConstView& view, size_t id, bool written) {
  return {reinterpret_cast<uintptr_t>(view.span_begin()),
          reinterpret_cast<uintptr_t>(view.span_end()),
          &view.layout(),
          static_cast<uint32_t>(id),
          static_cast<uint8_t>(view.element_bytes()),
          written};
}

std::string Describe(const ConstView& view, Operand name) {
  return absl::StrCat(name, " (", view.layout(), ")");
}

absl::Status RefuseOverlap(std::string_view op, Overlap overlap,
                           const std::string& written,
                           const std::string& other) {
  if (overlap == Overlap::kYes) {
    return InvalidArgument(op, ": ", written, " overlaps ", other);
  }
  return InvalidArgument(op, ": cannot decide with bounded work whether ",
                         written, " overlaps ", other);
}

// The usual case, seen in one pass: the outputs lie one after another, upward
// or downward, and no input lies among them.
bool AreEvidentlyDisjoint(absl::Span<const ConstView> inputs,
                          absl::Span<const View> outputs) {
  internal::Hull hull;
  for (const View& output : outputs) {
    hull.Add(output);
    if (!hull.in_order()) return false;
  }
  return std::none_of(
      inputs.begin(), inputs.end(),
      [&](const ConstView& input) { return hull.Meets(input); });
}

}  // namespace

bool IsSameView(const ConstView& a, const ConstView& b) {
  if (a.data() != b.data() || a.element_bytes() != b.element_bytes() ||
      a.num_elements() != b.num_elements()) {
    return false;
  }
  for (int i = a.rank() - 1, j = b.rank() - 1; i >= 0 && j >= 0; --i, --j) {
    if (a.shape()[i] != b.shape()[j]) return false;
    if (a.shape()[i] > 1 && a.strides()[i] != b.strides()[j]) return false;
  }
  return true;
}

absl::Status CheckAllDisjoint(std::string_view op,
                              absl::Span<const ConstView> inputs,
                              absl::Span<const View> outputs,
                              InPlace in_place) {
  if (AreEvidentlyDisjoint(inputs, outputs)) return absl::OkStatus();

  // Outputs are numbered first, then inputs.
  absl::InlinedVector<Region, 16> regions;
  if (!internal::TryReserve(regions, outputs.size() + inputs.size()))
    return internal::NoRoom(op);
  for (size_t i = 0; i < outputs.size(); ++i) {
    internal::PrefetchAhead(outputs, i);
    if (outputs[i].num_elements() == 0) continue;
    regions.push_back(RegionOf(outputs[i], i, /*written=*/true));
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].num_elements() == 0) continue;
    if (in_place == InPlace::kAllowed && IsSameView(inputs[i], outputs[i])) {
      continue;
    }
    regions.push_back(
        RegionOf(inputs[i], outputs.size() + i, /*written=*/false));
  }
  const Conflict conflict = FindConflict(absl::MakeSpan(regions));
  if (conflict.overlap == Overlap::kNo) return absl::OkStatus();
  if (conflict.out_of_memory) return internal::NoRoom(op);

  const auto describe = [&](uint32_t id) {
    if (id < outputs.size()) return Describe(outputs[id], {"output", id});
    id -= outputs.size();
    return Describe(inputs[id], {"input", id});
  };
  return RefuseOverlap(op, conflict.overlap, describe(conflict.written),
                       describe(conflict.other));
}

namespace internal {

absl::Status RefuseSource(std::string_view op, Device device,
                          const ConstView& view, Operand name) {
  if (!view.ok()) return Prefixed(view.status(), op, ": ", name);
  return InvalidArgument(op, ": ", name, " is on ", view.device(),
                         ", but must be on ", device);
}

absl::Status CheckSelfOverlap(std::string_view op, const View& view,
                              Operand name) {
  const Overlap overlap = SelfOverlap(view.layout());
  if (overlap == Overlap::kNo) return absl::OkStatus();
  return RefuseOverlap(op, overlap, Describe(view, name), "itself");
}

absl::Status CheckInterleaved(std::string_view op, const View& to,
                              Operand to_name, const ConstView& from,
                              Operand from_name, InPlace in_place) {
  if (to.num_elements() == 0 || from.num_elements() == 0 ||
      (in_place == InPlace::kAllowed && IsSameView(from, to))) {
    return absl::OkStatus();
  }
  std::array<Region, 2> regions = {RegionOf(to, 0, /*written=*/true),
                                   RegionOf(from, 1, /*written=*/false)};
  const Overlap overlap = FindConflict(absl::MakeSpan(regions)).overlap;
  if (overlap == Overlap::kNo) return absl::OkStatus();
  return RefuseOverlap(op, overlap, Describe(to, to_name),
                       Describe(from, from_name));
}

}  // namespace internal
}  // namespace restride
