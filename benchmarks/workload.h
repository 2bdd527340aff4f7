// A workload: one call of one op, on views of buffers. docs/benchmarks.md gives
// the file format.

#ifndef RESTRIDE_BENCHMARKS_WORKLOAD_H_
#define RESTRIDE_BENCHMARKS_WORKLOAD_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "restride/kernels/op_kinds.h"
#include "restride/shape/dtype.h"

namespace restride::benchmarks {

enum class Op : uint8_t {
  kCopy,
  kCast,
  kConcat,
  kStack,
  kSplit,
  kUnstack,
  kGather,
  kScatter,
  kBinary,
};

struct Buffer {
  DType dtype;
  int64_t elements;

  int64_t bytes() const { return elements * SizeOf(dtype); }
};

// Offset and strides count elements.
struct Operand {
  int buffer = 0;
  int64_t offset = 0;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;

  int rank() const { return static_cast<int>(shape.size()); }
  int64_t elements() const;
};

struct Workload {
  std::string name;
  Op op = Op::kCopy;
  BinaryOp binary_op = BinaryOp::kAdd;  // For Op::kBinary.
  int axis = 0;                         // Never negative.
  std::vector<Buffer> buffers;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;

  // Whether it measures the cost of a call, and not bandwidth.
  bool small() const { return absl::StartsWith(name, "small_"); }

  bool joins() const { return op == Op::kConcat || op == Op::kStack; }
  bool splits() const { return op == Op::kSplit || op == Op::kUnstack; }
  bool stacked() const { return op == Op::kStack || op == Op::kUnstack; }
  bool indexed() const { return op == Op::kGather || op == Op::kScatter; }
  // Whether it makes new values, where the other ops move bits.
  bool computes() const { return op == Op::kCast || op == Op::kBinary; }

  // The operand whose axes `axis` counts: the whole that is joined or split, or
  // the table that is indexed.
  const Operand& whole() const {
    return splits() || op == Op::kGather ? inputs[0] : outputs[0];
  }
  // Of a join or a split.
  const std::vector<Operand>& pieces() const {
    return joins() ? inputs : outputs;
  }
  // Of a gather or a scatter.
  const Operand& indices() const { return inputs[1]; }

  DType dtype(const Operand& x) const { return buffers[x.buffer].dtype; }
  int64_t element_size(const Operand& x) const { return SizeOf(dtype(x)); }
};

// Every operand of the result lies in its buffer and has a rank that suits the
// op; extents and dtypes are left to the op. An error names the workload and
// the field.
absl::StatusOr<std::vector<Workload>> ParseWorkloads(absl::string_view json);
absl::StatusOr<std::vector<Workload>> LoadWorkloads(const std::string& path);

// One entry of a file.
std::string ToJson(const Workload& workload);

}  // namespace restride::benchmarks

#endif  // RESTRIDE_BENCHMARKS_WORKLOAD_H_
