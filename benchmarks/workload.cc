#include "restride/benchmarks/workload.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "nlohmann/json.hpp"
#include "restride/kernels/op_kinds.h"
#include "restride/shape/axes.h"
#include "restride/shape/dtype.h"
#include "restride/shape/layout.h"
#include "restride/shape/status.h"

namespace restride::benchmarks {
namespace {

using Json = nlohmann::json;

constexpr int kMany = -1;

struct OpInfo {
  std::string_view name;
  Op op;
  int inputs;
  int outputs;
  BinaryOp binary_op = BinaryOp::kAdd;
};

constexpr OpInfo kOps[] = {
    {"copy", Op::kCopy, 1, 1},
    {"cast", Op::kCast, 1, 1},
    {"concat", Op::kConcat, kMany, 1},
    {"stack", Op::kStack, kMany, 1},
    {"split", Op::kSplit, 1, kMany},
    {"unstack", Op::kUnstack, 1, kMany},
    {"gather", Op::kGather, 2, 1},
    {"scatter", Op::kScatter, 2, 1},
    {"add", Op::kBinary, 2, 1, BinaryOp::kAdd},
    {"sub", Op::kBinary, 2, 1, BinaryOp::kSub},
    {"mul", Op::kBinary, 2, 1, BinaryOp::kMul},
    {"div", Op::kBinary, 2, 1, BinaryOp::kDiv},
    {"div_trunc", Op::kBinary, 2, 1, BinaryOp::kDivTrunc},
    {"div_floor", Op::kBinary, 2, 1, BinaryOp::kDivFloor},
    {"minimum", Op::kBinary, 2, 1, BinaryOp::kMinimum},
    {"maximum", Op::kBinary, 2, 1, BinaryOp::kMaximum},
    {"equal", Op::kBinary, 2, 1, BinaryOp::kEqual},
    {"not_equal", Op::kBinary, 2, 1, BinaryOp::kNotEqual},
    {"less", Op::kBinary, 2, 1, BinaryOp::kLess},
    {"less_equal", Op::kBinary, 2, 1, BinaryOp::kLessEqual},
    {"greater", Op::kBinary, 2, 1, BinaryOp::kGreater},
    {"greater_equal", Op::kBinary, 2, 1, BinaryOp::kGreaterEqual},
};

// Far past any memory, and low enough that sums of sizes cannot overflow.
constexpr int64_t kMaxBufferElements = int64_t{1} << 40;

// The only way to the parser's message, with its line and column, that throws
// nothing.
struct SyntaxError : nlohmann::json_sax<Json> {
  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool start_object(size_t) override { return true; }
  bool key(string_t&) override { return true; }
  bool end_object() override { return true; }
  bool start_array(size_t) override { return true; }
  bool end_array() override { return true; }
  bool parse_error(size_t, const std::string&,
                   const Json::exception& error) override {
    message = error.what();
    return false;
  }
  std::string message;
};

absl::Status Expected(std::string_view field, std::string_view wanted,
                      const Json& found) {
  return InvalidArgument(
      field, " must be ", wanted, ", but is ",
      found.is_null() ? "missing" : found.dump(-1, ' ', true).substr(0, 80));
}

absl::StatusOr<int64_t> Integer(const Json& json, std::string_view field) {
  if (!json.is_number_integer() ||
      (json.is_number_unsigned() && json.get<uint64_t>() > INT64_MAX)) {
    return Expected(field, "a 64-bit integer", json);
  }
  return json.get<int64_t>();
}

// Parses each item of a list, and names the one that fails.
template <typename Item, typename Parser>
absl::StatusOr<std::vector<Item>> List(const Json& json, std::string_view field,
                                       const Parser& parse) {
  if (!json.is_array()) return Expected(field, "a list", json);
  std::vector<Item> items;
  for (const Json& item : json) {
    RESTRIDE_ASSIGN_OR_RETURN(
        Item parsed, parse(item, absl::StrCat(field, "[", items.size(), "]")));
    items.push_back(std::move(parsed));
  }
  return items;
}

absl::StatusOr<Buffer> ParseBuffer(const Json& json, std::string_view field) {
  if (!json.is_array() || json.size() != 2 || !json[0].is_string()) {
    return Expected(field, "[dtype, elements]", json);
  }
  const std::optional<DType> dtype = ParseDType(json[0].get<std::string>());
  if (!dtype) {
    return Expected(absl::StrCat(field, "'s dtype"),
                    absl::StrCat("one of ", absl::StrJoin(AllDTypes(), ", ")),
                    json[0]);
  }
  const std::string size = absl::StrCat(field, "'s size");
  RESTRIDE_ASSIGN_OR_RETURN(const int64_t elements, Integer(json[1], size));
  if (elements < 0 || elements > kMaxBufferElements) {
    return Expected(size, "from 0 to 2^40", json[1]);
  }
  return Buffer{*dtype, elements};
}

absl::StatusOr<Operand> ParseOperand(const Json& json,
                                     const std::vector<Buffer>& buffers) {
  RESTRIDE_ASSIGN_OR_RETURN(const int64_t buffer, Integer(json[0], "buffer"));
  if (buffer < 0 || buffer >= static_cast<int64_t>(buffers.size())) {
    return InvalidArgument("there is no buffer ", buffer, " among ",
                           buffers.size());
  }
  Operand x{static_cast<int>(buffer)};
  RESTRIDE_ASSIGN_OR_RETURN(x.offset, Integer(json[1], "offset"));
  RESTRIDE_ASSIGN_OR_RETURN(x.shape, List<int64_t>(json[2], "shape", Integer));
  RESTRIDE_ASSIGN_OR_RETURN(x.strides,
                            List<int64_t>(json[3], "strides", Integer));
  RESTRIDE_ASSIGN_OR_RETURN(const Layout layout,
                            Layout::Strided(x.shape, x.strides, x.offset));
  RESTRIDE_RETURN_IF_ERROR(layout.CheckFits(buffers[buffer].elements));
  return x;
}

absl::StatusOr<std::vector<Operand>> ParseOperands(
    const Json& json, std::string_view field, int count,
    const std::vector<Buffer>& buffers) {
  if (json.is_array() &&
      (count == kMany ? json.empty() : json.size() != size_t{1} * count)) {
    return InvalidArgument(field, " has ", json.size(),
                           " operands, but the op takes ",
                           count == kMany ? "1 or more" : absl::StrCat(count));
  }
  return List<Operand>(
      json, field,
      [&](const Json& item, std::string_view name) -> absl::StatusOr<Operand> {
        if (!item.is_array() || item.size() != 4) {
          return Expected(name, "[buffer, offset, shape, strides]", item);
        }
        absl::StatusOr<Operand> x = ParseOperand(item, buffers);
        return x.ok() ? x : Prefixed(x.status(), name);
      });
}

absl::Status CheckRanks(const Workload& workload) {
  const auto check = [&](const std::vector<Operand>& operands, size_t i,
                         int least, int most) {
    const int rank = operands[i].rank();
    if (least <= rank && rank <= most) return absl::OkStatus();
    return InvalidArgument(
        &operands == &workload.inputs ? "inputs[" : "outputs[", i,
        "] has rank ", rank, ", but must have ",
        least == most ? "" : "at most ", most);
  };
  if (workload.indexed()) {
    const int rank = workload.whole().rank() - 1 + workload.indices().rank();
    return check(
        workload.op == Op::kGather ? workload.outputs : workload.inputs, 0,
        rank, rank);
  }
  const auto& others = workload.splits() ? workload.outputs : workload.inputs;
  const int rank = workload.whole().rank() - workload.stacked();
  for (size_t i = 0; i < others.size(); ++i) {
    RESTRIDE_RETURN_IF_ERROR(
        check(others, i, workload.op == Op::kBinary ? 0 : rank, rank));
  }
  return absl::OkStatus();
}

// Whether data.h can draw the indices.
absl::Status CheckIndices(const Workload& workload) {
  const Operand& indices = workload.indices();
  const DType dtype = workload.dtype(indices);
  if (dtype != DType::kI32 && dtype != DType::kI64) {
    return InvalidArgument(
        "inputs[1] holds indices, so it must be i32 or i64, "
        "but is ",
        dtype);
  }
  const int64_t extent = workload.whole().shape[workload.axis];
  if (indices.elements() > extent &&
      (extent == 0 || workload.op == Op::kScatter)) {
    return InvalidArgument("inputs[1] has ", indices.elements(),
                           " indices, but the axis has only ", extent,
                           " positions");
  }
  return absl::OkStatus();
}

absl::Status ParseFields(Json& json, Workload& workload) {
  const OpInfo* info =
      std::find_if(std::begin(kOps), std::end(kOps), [&](const OpInfo& known) {
        return json["op"] == std::string(known.name);
      });
  if (info == std::end(kOps)) {
    const auto name = [](std::string* out, const OpInfo& known) {
      out->append(known.name);
    };
    return Expected("op", "one of " + absl::StrJoin(kOps, ", ", name),
                    json["op"]);
  }
  workload.op = info->op;
  workload.binary_op = info->binary_op;
  RESTRIDE_ASSIGN_OR_RETURN(
      workload.buffers, List<Buffer>(json["buffers"], "buffers", ParseBuffer));
  RESTRIDE_ASSIGN_OR_RETURN(
      workload.inputs,
      ParseOperands(json["inputs"], "inputs", info->inputs, workload.buffers));
  RESTRIDE_ASSIGN_OR_RETURN(
      workload.outputs, ParseOperands(json["outputs"], "outputs", info->outputs,
                                      workload.buffers));
  if (workload.joins() || workload.splits() || workload.indexed()) {
    RESTRIDE_ASSIGN_OR_RETURN(const int64_t axis,
                              Integer(json["axis"], "axis"));
    RESTRIDE_ASSIGN_OR_RETURN(
        workload.axis, ResolveAxis(info->name, axis, workload.whole().rank()));
  }
  RESTRIDE_RETURN_IF_ERROR(CheckRanks(workload));
  return workload.indexed() ? CheckIndices(workload) : absl::OkStatus();
}

// Takes a copy, because looking up a missing field adds it, as null.
absl::StatusOr<Workload> ParseWorkload(Json json, std::string_view field) {
  if (!json.is_object()) return Expected(field, "an object", json);
  if (!json["name"].is_string()) {
    return Expected(absl::StrCat(field, "'s name"), "a string", json["name"]);
  }
  Workload workload{json["name"].get<std::string>()};
  if (const absl::Status status = ParseFields(json, workload); !status.ok()) {
    return Prefixed(status, "workload \"", workload.name, "\"");
  }
  return workload;
}

}  // namespace

int64_t Operand::elements() const {
  // Unsigned, as the extents before a zero may overflow.
  uint64_t product = 1;
  for (const int64_t extent : shape) product *= extent;
  return static_cast<int64_t>(product);
}

absl::StatusOr<std::vector<Workload>> ParseWorkloads(absl::string_view json) {
  if (SyntaxError error; !Json::sax_parse(json, &error)) {
    return InvalidArgument("not JSON: ", error.message);
  }
  RESTRIDE_ASSIGN_OR_RETURN(
      std::vector<Workload> workloads,
      List<Workload>(Json::parse(json, nullptr, /*allow_exceptions=*/false),
                     "workloads", ParseWorkload));
  std::set<std::string_view> names;
  for (const Workload& workload : workloads) {
    if (!names.insert(workload.name).second) {
      return InvalidArgument("two workloads are named \"", workload.name, "\"");
    }
  }
  return workloads;
}

absl::StatusOr<std::vector<Workload>> LoadWorkloads(const std::string& path) {
  const std::ifstream file(path);
  if (!file) return absl::NotFoundError(absl::StrCat("cannot read ", path));
  std::ostringstream text;
  text << file.rdbuf();
  auto workloads = ParseWorkloads(text.str());
  if (!workloads.ok()) return Prefixed(workloads.status(), path);
  return workloads;
}

std::string ToJson(const Workload& workload) {
  Json json = {{"name", workload.name}, {"axis", workload.axis}};
  for (const OpInfo& info : kOps) {
    if (info.op == workload.op && info.binary_op == workload.binary_op) {
      json["op"] = info.name;
    }
  }
  for (const Buffer& buffer : workload.buffers) {
    json["buffers"].push_back(
        Json::array({DTypeName(buffer.dtype), buffer.elements}));
  }
  const auto add = [](Json& list, const std::vector<Operand>& operands) {
    for (const Operand& x : operands) {
      list.push_back({x.buffer, x.offset, x.shape, x.strides});
    }
  };
  add(json["inputs"], workload.inputs);
  add(json["outputs"], workload.outputs);
  return json.dump();
}

}  // namespace restride::benchmarks
