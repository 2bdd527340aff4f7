#include "restride/benchmarks/reduce.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <map>
#include <numeric>
#include <vector>

#include "absl/numeric/bits.h"
#include "restride/benchmarks/workload.h"

namespace restride::benchmarks {
namespace {

// The op's axes are those of the whole that is joined or split, of a gather's
// output, of a scatter's values, and else of the output.
const Operand& OperandWithEveryAxis(const Workload& workload) {
  return workload.splits() || workload.op == Op::kScatter ? workload.inputs[0]
                                                          : workload.outputs[0];
}

// Marks an axis whose extent follows from the other operands' shapes.
constexpr int kDerived = -1;

// Which of the op's axes `axis` of `x` is.
int OpAxis(const Workload& workload, const Operand& x, int axis) {
  const int missing = OperandWithEveryAxis(workload).rank() - x.rank();
  if (workload.op == Op::kBinary) return axis + missing;
  if (!workload.joins() && !workload.splits() && !workload.indexed()) {
    return axis;
  }
  if (&x == &workload.whole() && axis == workload.axis) return kDerived;
  if (workload.indexed() && &x == &workload.indices()) {
    return workload.axis + axis;
  }
  return axis < workload.axis ? axis : axis + missing;
}

// An extent from `length` to twice that, with the low bits of `extent`.
int64_t Shorten(int64_t extent, int64_t length) {
  if (extent <= length) return extent;
  const int64_t period = absl::bit_floor(static_cast<uint64_t>(length));
  return length + (extent - length) % period;
}

// The shape of `x` when each of the op's axes is shortened to its length.
std::vector<int64_t> ShortShape(const Workload& workload, const Operand& x,
                                const std::vector<int64_t>& lengths) {
  std::vector<int64_t> shape = x.shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    int64_t& extent = shape[axis];
    if (const int op_axis = OpAxis(workload, x, axis); op_axis != kDerived) {
      extent = Shorten(extent, lengths[op_axis]);
    } else if (workload.indexed()) {
      // The same share of the table is indexed.
      Operand indices = workload.indices();
      const int64_t count = indices.elements();
      indices.shape = ShortShape(workload, workload.indices(), lengths);
      if (indices.elements() < count) {
        const double share = static_cast<double>(extent) / count;
        extent = std::max<int64_t>(1, indices.elements() * share);
      }
    } else if (!workload.stacked()) {
      extent = 0;
      for (const Operand& piece : workload.pieces()) {
        extent += Shorten(piece.shape[axis], lengths[axis]);
      }
    }
  }
  return shape;
}

template <typename Visitor>
void ForEachOperand(const Workload& workload, const Visitor& visit) {
  for (const Operand& x : workload.inputs) visit(x);
  for (const Operand& x : workload.outputs) visit(x);
}

std::vector<int64_t> ChooseLengths(const Workload& workload,
                                   int64_t max_bytes) {
  std::vector<int64_t> lengths = OperandWithEveryAxis(workload).shape;
  // The least byte stride of each axis in any operand that holds data.
  std::vector<int64_t> steps(lengths.size(), INT64_MAX);
  ForEachOperand(workload, [&](const Operand& x) {
    if (workload.indexed() && &x == &workload.indices()) return;
    if (x.elements() == 0) return;
    for (int axis = 0; axis < x.rank(); ++axis) {
      const int op_axis = OpAxis(workload, x, axis);
      if (op_axis == kDerived || x.shape[axis] == 1 || x.strides[axis] == 0) {
        continue;
      }
      steps[op_axis] = std::min(
          steps[op_axis], std::abs(x.strides[axis]) * workload.element_size(x));
    }
  });
  std::vector<int> outermost_first(lengths.size());
  std::iota(outermost_first.begin(), outermost_first.end(), 0);
  std::stable_sort(outermost_first.begin(), outermost_first.end(),
                   [&](int a, int b) { return steps[a] > steps[b]; });

  const auto too_large = [&] {
    double bytes = 0;
    ForEachOperand(workload, [&](const Operand& x) {
      const Operand shortened{x.buffer, 0, ShortShape(workload, x, lengths)};
      bytes +=
          static_cast<double>(shortened.elements()) * workload.element_size(x);
    });
    return bytes > max_bytes;
  };
  // Each pass leaves every axis so many elements, and a span of so many bytes.
  struct Pass {
    int64_t elements;
    int64_t bytes;
  };
  for (const Pass keep :
       {Pass{32, 4096}, Pass{8, 1024}, Pass{2, 512}, Pass{2, 128}, Pass{2, 16},
        Pass{1, 128}, Pass{1, 1}}) {
    for (const int axis : outermost_first) {
      const int64_t least = std::max(keep.elements, keep.bytes / steps[axis]);
      while (lengths[axis] / 2 >= least && too_large()) {
        lengths[axis] =
            absl::bit_floor(static_cast<uint64_t>(lengths[axis] - 1));
      }
    }
  }
  return lengths;
}

// Translates distances in a buffer, in elements, to the shortened buffer.
class DistanceMap {
 public:
  void Add(int64_t before, int64_t after) { units_.emplace(before, after); }

  // Writes the distance as multiples of the known ones, the longest first.
  int64_t operator()(int64_t distance) const {
    int64_t result = 0;
    for (auto unit = units_.rbegin(); unit != units_.rend(); ++unit) {
      result += distance / unit->first * unit->second;
      distance %= unit->first;
    }
    return result;
  }

 private:
  std::map<int64_t, int64_t> units_ = {{1, 1}};
};

// Gives `x` a shorter shape, and returns the size of buffer that it then needs.
// An axis that stepped over all the axes inside it still does, so a destination
// does not come to overlap itself.
int64_t Relayout(Operand& x, const std::vector<int64_t>& shape) {
  if (x.elements() == 0) {
    x = {x.buffer, 0, shape, x.strides};
    return 0;
  }
  std::vector<int> axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.shape[axis] > 1 && x.strides[axis] != 0) axes.push_back(axis);
  }
  std::sort(axes.begin(), axes.end(), [&](int a, int b) {
    return std::abs(x.strides[a]) < std::abs(x.strides[b]);
  });

  DistanceMap map;
  int64_t old_span = 1, new_span = 1;
  int64_t lowest = x.offset, flipped_reach = 0;
  for (const int axis : axes) {
    const int64_t old_step = std::abs(x.strides[axis]);
    const int64_t new_step = map(old_step);
    const int64_t old_reach = old_step * (x.shape[axis] - 1);
    const int64_t new_reach = new_step * (shape[axis] - 1);
    old_span += old_reach;
    new_span += new_reach;
    map.Add(old_step, new_step);
    map.Add(old_reach + old_step, new_reach + new_step);
    map.Add(old_span, new_span);
    if (x.strides[axis] < 0) {
      lowest -= old_reach;
      flipped_reach += new_reach;
    }
    x.strides[axis] = x.strides[axis] < 0 ? -new_step : new_step;
  }
  x.shape = shape;
  x.offset = map(lowest) + flipped_reach;
  return map(lowest) + new_span;
}

bool SameView(const Operand& a, const Operand& b) {
  return a.buffer == b.buffer && a.offset == b.offset && a.shape == b.shape &&
         a.strides == b.strides;
}

}  // namespace

Workload Reduce(const Workload& workload, int64_t max_bytes) {
  const std::vector<int64_t> lengths = ChooseLengths(workload, max_bytes);
  if (lengths == OperandWithEveryAxis(workload).shape) return workload;

  Workload reduced = workload;
  for (Buffer& buffer : reduced.buffers) buffer.elements = 0;
  const auto place = [&](const Operand& original, Operand& x) {
    int64_t& elements = reduced.buffers[x.buffer].elements;
    elements = std::max(elements,
                        Relayout(x, ShortShape(workload, original, lengths)));
  };
  for (size_t i = 0; i < workload.inputs.size(); ++i) {
    place(workload.inputs[i], reduced.inputs[i]);
  }
  for (size_t i = 0; i < workload.outputs.size(); ++i) {
    // Disjoint views of one buffer might meet once shortened, so an output gets
    // a buffer of its own, unless the op works in place.
    Operand& output = reduced.outputs[i];
    if (reduced.buffers[output.buffer].elements != 0 &&
        !SameView(workload.outputs[i], workload.inputs[0])) {
      reduced.buffers.push_back({workload.dtype(output), 0});
      output.buffer = static_cast<int>(reduced.buffers.size()) - 1;
    }
    place(workload.outputs[i], output);
  }
  return reduced;
}

}  // namespace restride::benchmarks
