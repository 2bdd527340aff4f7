#include "restride/benchmarks/rows.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "restride/benchmarks/instance.h"
#include "restride/benchmarks/offsets.h"
#include "restride/benchmarks/workload.h"

namespace restride::benchmarks {
namespace {

// A destination and then its one or two sources, all of one shape.
using Part = std::vector<Operand>;

Operand BroadcastLike(const Operand& x, const Operand& like) {
  Operand result{x.buffer, x.offset, like.shape,
                 std::vector<int64_t>(like.rank())};
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.shape[axis] == 1) continue;
    result.strides[axis + like.rank() - x.rank()] = x.strides[axis];
  }
  return result;
}

std::vector<Part> PartsOf(const Workload& workload) {
  if (!workload.joins() && !workload.splits()) {
    Part part = {workload.outputs[0]};
    for (const Operand& x : workload.inputs) {
      part.push_back(BroadcastLike(x, workload.outputs[0]));
    }
    return {part};
  }
  Operand place = workload.whole();
  const int64_t stride = place.strides[workload.axis];
  if (workload.stacked()) {
    place.strides.erase(place.strides.begin() + workload.axis);
  }
  std::vector<Part> parts;
  for (const Operand& piece : workload.pieces()) {
    place.shape = piece.shape;
    parts.push_back(workload.joins() ? Part{place, piece} : Part{piece, place});
    place.offset +=
        stride * (workload.stacked() ? 1 : piece.shape[workload.axis]);
  }
  return parts;
}

// Takes off the last axes while they are contiguous in every operand, and
// returns the number of elements in them.
int64_t PeelRow(Part& part) {
  int64_t length = 1;
  const auto continues = [&](const Operand& x) {
    return x.shape.back() == 1 || x.strides.back() == length;
  };
  while (part[0].rank() > 0 &&
         std::all_of(part.begin(), part.end(), continues)) {
    length *= part[0].shape.back();
    for (Operand& x : part) {
      x.shape.pop_back();
      x.strides.pop_back();
    }
  }
  return length;
}

}  // namespace

std::vector<Row> RowsOf(const Instance& instance, int set) {
  const Workload& workload = instance.workload();
  if (workload.op == Op::kCast || workload.indexed()) return {};

  const int64_t max_rows = instance.touched_bytes() / sizeof(Row);
  std::vector<Row> rows;
  for (Part& part : PartsOf(workload)) {
    if (part[0].elements() == 0) continue;
    const int64_t bytes = PeelRow(part) * workload.element_size(part[0]);
    const int64_t first = static_cast<int64_t>(rows.size());
    if (part[0].elements() > max_rows - first) return {};
    rows.resize(first + part[0].elements(), {nullptr, nullptr, nullptr, bytes});

    const auto set_addresses = [&](const Operand& x, auto Row::* address) {
      std::byte* const base = instance.data(x.buffer, set);
      const int64_t element_size = workload.element_size(x);
      Row* row = &rows[first];
      ForEachOffset(x.offset, x.shape, x.strides, [&](int64_t offset) {
        row++->*address = base + offset * element_size;
      });
    };
    set_addresses(part[0], &Row::to);
    set_addresses(part[1], &Row::from);
    if (part.size() == 3) set_addresses(part[2], &Row::second);
  }
  return rows;
}

}  // namespace restride::benchmarks
