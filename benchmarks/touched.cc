#include "restride/benchmarks/touched.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <utility>
#include <vector>

#include "absl/numeric/bits.h"
#include "restride/benchmarks/data.h"
#include "restride/benchmarks/offsets.h"
#include "restride/benchmarks/workload.h"

namespace restride::benchmarks {
namespace {

// An operand as runs of bytes, every line of which it touches.
struct Runs {
  int64_t first = 0;
  int64_t bytes = 0;
  std::vector<int64_t> shape;
  std::vector<int64_t> byte_strides;
};

bool IsIndexed(const Workload& workload, const Operand& x) {
  return workload.indexed() && &x == &workload.whole();
}

// Leaves out an indexed axis.
Runs RunsOf(const Workload& workload, const Operand& x, int64_t line_bytes) {
  const int64_t element_size = workload.element_size(x);
  Runs runs{x.offset * element_size, element_size};
  std::vector<std::pair<int64_t, int64_t>> axes;  // Byte stride and extent.
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.shape[axis] == 1) continue;
    if (IsIndexed(workload, x) && axis == workload.axis) continue;
    const int64_t stride = x.strides[axis] * element_size;
    if (stride < 0) runs.first += stride * (x.shape[axis] - 1);
    axes.emplace_back(std::abs(stride), x.shape[axis]);
  }
  std::sort(axes.begin(), axes.end());
  for (const auto& [stride, extent] : axes) {
    // A gap shorter than a line skips no line.
    if (stride - runs.bytes < line_bytes) {
      runs.bytes += stride * (extent - 1);
    } else {
      runs.shape.insert(runs.shape.begin(), extent);
      runs.byte_strides.insert(runs.byte_strides.begin(), stride);
    }
  }
  return runs;
}

// A flag for each line of a buffer.
using Marks = std::vector<uint8_t>;

void Mark(const Workload& workload, const Operand& x, int64_t line_bytes,
          Marks& marks) {
  if (x.elements() == 0) return;
  marks.resize(workload.buffers[x.buffer].bytes() / line_bytes + 1);
  std::vector<int64_t> shifts = {0};  // In bytes: where the runs repeat.
  if (IsIndexed(workload, x)) {
    shifts = Indices(workload);
    for (int64_t& shift : shifts) {
      shift *= x.strides[workload.axis];
      shift *= workload.element_size(x);
    }
  }
  const Runs runs = RunsOf(workload, x, line_bytes);
  const int line_bits = absl::countr_zero(static_cast<uint64_t>(line_bytes));
  ForEachOffset(runs.first, runs.shape, runs.byte_strides, [&](int64_t start) {
    for (const int64_t shift : shifts) {
      const int64_t first = (start + shift) >> line_bits;
      const int64_t last = (start + shift + runs.bytes - 1) >> line_bits;
      marks[first] = marks[last] = 1;
      if (last > first + 1) std::fill(&marks[first], &marks[last], 1);
    }
  });
}

int64_t Count(const Marks& marks) {
  return std::count(marks.begin(), marks.end(), 1);
}

}  // namespace

int64_t TouchedBytes(const Workload& workload) {
  int64_t lines = 0;
  for (const auto* operands : {&workload.inputs, &workload.outputs}) {
    std::vector<Marks> marks(workload.buffers.size());
    for (const Operand& x : *operands) {
      Mark(workload, x, kLineBytes, marks[x.buffer]);
    }
    for (const Marks& buffer : marks) lines += Count(buffer);
  }
  return lines * kLineBytes;
}

int64_t TouchedLines(const Workload& workload, const Operand& operand,
                     int64_t line_bytes) {
  Marks marks;
  Mark(workload, operand, line_bytes, marks);
  return Count(marks);
}

int64_t RunBytes(const Workload& workload, const Operand& operand) {
  return operand.elements() == 0 ? 0 : RunsOf(workload, operand, 1).bytes;
}

}  // namespace restride::benchmarks
