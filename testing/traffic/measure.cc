#include "restride/testing/traffic/measure.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/status/statusor.h"
#include "restride/benchmarks/instance.h"
#include "restride/benchmarks/touched.h"
#include "restride/benchmarks/workload.h"
#include "restride/gpu/backend.h"
#include "restride/shape/status.h"
#include "restride/testing/emulator/emulator.h"
#include "restride/testing/traffic/budget.h"
#include "restride/testing/traffic/meter.h"

namespace restride::traffic {
namespace {

using benchmarks::Instance;
using benchmarks::Op;
using benchmarks::Operand;
using benchmarks::Workload;

// How many elements of an input the op reads, each repeat counted.
int64_t ExpandedElements(const Workload& workload, const Operand& input) {
  const bool table = workload.op == Op::kGather && &input == &workload.whole();
  return table || workload.op == Op::kBinary ? workload.outputs[0].elements()
                                             : input.elements();
}

bool IsDense(const Operand& operand) {
  int64_t stride = 1;
  for (int axis = operand.rank() - 1; axis >= 0; --axis) {
    if (operand.shape[axis] != 1 && operand.strides[axis] != stride)
      return false;
    stride *= operand.shape[axis];
  }
  return true;
}

Needs NeedsOf(const Workload& workload) {
  const auto touched_bytes = [&](const Operand& operand) {
    return kSectorBytes * TouchedLines(workload, operand, kSectorBytes);
  };
  Needs needs;
  for (const Operand& input : workload.inputs) {
    const int64_t touched = touched_bytes(input);
    const int64_t expanded =
        ExpandedElements(workload, input) * workload.element_size(input);
    needs.read_bytes += touched;
    needs.sectors += 1.0 * std::max(touched, expanded) / kSectorBytes;
  }
  for (const Operand& output : workload.outputs) {
    needs.written_bytes += touched_bytes(output);
  }
  needs.sectors += needs.written_bytes / kSectorBytes;

  const auto& operands = workload.splits() ? workload.outputs : workload.inputs;
  needs.one_launch = operands.size() <= 500 &&
                     std::all_of(operands.begin(), operands.end(), IsDense);
  needs.small = workload.small();
  return needs;
}

// The spans of the operands that have long runs of adjacent bytes.
Ranges WideOperands(const Instance& instance, bool inputs) {
  const Workload& workload = instance.workload();
  Ranges ranges;
  for (const Operand& operand : inputs ? workload.inputs : workload.outputs) {
    if (operand.elements() == 0 || RunBytes(workload, operand) < 64) continue;
    int64_t first = operand.offset;
    int64_t last = operand.offset;
    for (int axis = 0; axis < operand.rank(); ++axis) {
      const int64_t reach = operand.strides[axis] * (operand.shape[axis] - 1);
      (reach < 0 ? first : last) += reach;
    }
    const auto base =
        reinterpret_cast<uintptr_t>(instance.data(operand.buffer));
    const int64_t width = workload.element_size(operand);
    ranges.Add(base + first * width, base + (last + 1) * width);
  }
  return ranges;
}

}  // namespace

absl::StatusOr<Measurement> MeasureWorkload(const Workload& workload,
                                            const MeasureOptions& options) {
  Meter meter;
  gpu::EmulatorOptions emulation;
  emulation.observer = &meter;
  const GpuBackend backend(gpu::MakeEmulator(emulation));
  benchmarks::InstanceOptions memory;
  // Unfilled divisors would be zero.
  memory.fill_values = options.check ||
                       workload.binary_op == BinaryOp::kDivTrunc ||
                       workload.binary_op == BinaryOp::kDivFloor;
  RESTRIDE_ASSIGN_OR_RETURN(const Instance instance,
                            Instance::Create(workload, backend, memory));
  meter.Reset({options.sampled_blocks, options.check,
               WideOperands(instance, /*inputs=*/true),
               WideOperands(instance, /*inputs=*/false)});
  RESTRIDE_RETURN_IF_ERROR(instance.Run());

  Measurement result;
  RESTRIDE_ASSIGN_OR_RETURN(
      result.assessment,
      Assess(meter.launches(), NeedsOf(workload), options.code));
  RESTRIDE_ASSIGN_OR_RETURN(result.explanation,
                            backend.Explain([&](const Backend& on) {
                              return instance.On(on, "explain").run(0, 1);
                            }));
  if (options.check) result.check = instance.Check();
  return result;
}

}  // namespace restride::traffic
