#include "restride/benchmarks/workload.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gtest/gtest.h"
#include "restride/benchmarks/data.h"
#include "restride/benchmarks/offsets.h"
#include "restride/benchmarks/reduce.h"
#include "restride/benchmarks/touched.h"

namespace restride::benchmarks {
namespace {

constexpr char kGather[] = R"([{"name": "rows", "op": "gather", "axis": -2,
  "buffers": [["f32", 60], ["i32", 8], ["f32", 24]],
  "inputs": [[0, 0, [10, 6], [6, 1]], [1, 7, [4], [-2]]],
  "outputs": [[2, 0, [4, 6], [6, 1]]]}])";

std::vector<Workload> Load(const std::string& file) {
  return LoadWorkloads("benchmarks/" + file).value();
}

Workload Named(const std::string& name) {
  const std::vector<Workload> all = Load("workloads.json");
  return *std::find_if(all.begin(), all.end(),
                       [&](const Workload& w) { return w.name == name; });
}

TEST(ParseWorkloads, ReadsEveryFieldAndWritesItBack) {
  const Workload first = ParseWorkloads(kGather).value()[0];
  const Workload w =
      ParseWorkloads(absl::StrCat("[", ToJson(first), "]")).value()[0];
  EXPECT_EQ(w.name, "rows");
  EXPECT_EQ(w.op, Op::kGather);
  EXPECT_EQ(w.axis, 0);
  EXPECT_EQ(w.buffers[1].bytes(), 32);
  EXPECT_EQ(w.indices().offset, 7);
  EXPECT_EQ(w.indices().strides, std::vector<int64_t>{-2});
  EXPECT_EQ(w.outputs[0].shape, (std::vector<int64_t>{4, 6}));
}

TEST(ParseWorkloads, NamesTheWorkloadAndTheField) {
  const struct {
    const char *text, *replacement, *message;
  } faults[] = {
      {"\"axis\": -2,", "\"axis\": -2", "line 2"},
      {"\"name\"", "\"Name\"", "workloads[0]'s name must be a string"},
      {"gather", "take", "\"rows\": op must be one of copy, "},
      {"\"axis\"", "\"dim\"", "axis must be a 64-bit integer, but is missing"},
      {"-2,", "2,", "\"rows\": gather: axis"},
      {"i32", "int", "buffers[1]'s dtype must be one of bool, "},
      {"i32", "f32", "inputs[1] holds indices"},
      {"60]", "-1]", "buffers[0]'s size must be from 0"},
      {"60]", "59]", "\"rows\": inputs[0]: "},
      {"[1, 7,", "[3, 7,", "inputs[1]: there is no buffer 3"},
      {"[1, 7,", "[1, 7.5,", "inputs[1]: offset must be a 64-bit integer"},
      {"[1, 7,", "[1,", "inputs[1] must be [buffer, offset, shape, strides]"},
      {"[4], ", "[18446744073709551615], ", "inputs[1]: shape[0] must be"},
      {", [1, 7, [4], [-2]]", "", "inputs has 1 operands, but the op takes 2"},
      {"[4, 6], [6, 1]", "[24], [1]", "outputs[0] has rank 1, but must have 2"},
  };
  for (const auto& fault : faults) {
    const auto result = ParseWorkloads(
        absl::StrReplaceAll(kGather, {{fault.text, fault.replacement}}));
    EXPECT_NE(result.status().message().find(fault.message), std::string::npos)
        << fault.message << " is not in " << result.status();
  }
}

TEST(FillBuffer, PlacesDistinctIndicesWhereTheViewHasThem) {
  const Workload w = ParseWorkloads(kGather).value()[0];
  int32_t buffer[8];
  FillBuffer(w, 1, reinterpret_cast<std::byte*>(buffer));
  const std::vector<int64_t> seen = {buffer[7], buffer[5], buffer[3],
                                     buffer[1]};
  EXPECT_EQ(seen, Indices(w));
  const std::set<int64_t> distinct(seen.begin(), seen.end());
  EXPECT_EQ(distinct.size(), 4);
  EXPECT_GE(*distinct.begin(), 0);
  EXPECT_LT(*distinct.rbegin(), 10);
}

TEST(FillBuffer, MakesVariedFloatsOfModerateSize) {
  float values[60];
  FillBuffer(ParseWorkloads(kGather).value()[0], 0,
             reinterpret_cast<std::byte*>(values));
  for (const float value : values) {
    EXPECT_TRUE(std::abs(value) >= 2 && std::abs(value) < 32) << value;
  }
  EXPECT_EQ(std::set<float>(values, values + 60).size(), 60);
}

int64_t LinesOneByOne(const Workload& w, const std::vector<Operand>& operands) {
  std::set<std::pair<int, int64_t>> lines;
  for (const Operand& operand : operands) {
    Operand x = operand;
    std::vector<int64_t> indices = {0};
    if (w.indexed() && &operand == &w.whole()) {
      indices = Indices(w);
      x.shape[w.axis] = 1;
    }
    for (const int64_t index : indices) {
      const int64_t first = x.offset + (index ? index * x.strides[w.axis] : 0);
      ForEachOffset(first, x.shape, x.strides, [&](int64_t offset) {
        lines.emplace(x.buffer, offset * w.element_size(x) / kLineBytes);
      });
    }
  }
  return static_cast<int64_t>(lines.size());
}

TEST(TouchedBytes, AgreesWithAWalkOverEveryElement) {
  for (const char* file : {"workloads.json", "generated.json"}) {
    for (const Workload& full : Load(file)) {
      const Workload w = Reduce(full, 8 << 10);
      EXPECT_EQ(TouchedBytes(w), kLineBytes * (LinesOneByOne(w, w.inputs) +
                                               LinesOneByOne(w, w.outputs)))
          << w.name;
    }
  }
}

TEST(Reduce, GivesValidWorkloadsOfAboutTheSizeAskedFor) {
  constexpr int64_t kBytes = 1 << 20;
  for (const Workload& full : Load("workloads.json")) {
    const Workload w = Reduce(full, kBytes);
    EXPECT_EQ(ParseWorkloads(absl::StrCat("[", ToJson(w), "]")).status(),
              absl::OkStatus());
    int64_t bytes = 0;
    for (const auto* operands : {&w.inputs, &w.outputs}) {
      for (const Operand& x : *operands) {
        bytes += x.elements() * w.element_size(x);
      }
    }
    EXPECT_LE(bytes, kBytes) << w.name;
    EXPECT_TRUE(w.small() ? ToJson(w) == ToJson(full) : bytes > kBytes / 4)
        << w.name << " has " << bytes;
  }
}

TEST(Reduce, KeepsTheCharacterOfALayout) {
  const Operand odd = Reduce(Named("transpose_bf16_odd"), 1 << 18).inputs[0];
  EXPECT_EQ(odd.strides, (std::vector<int64_t>{1, odd.shape[0]}));
  EXPECT_EQ(odd.shape[0] % 64, 6143 % 64);
  EXPECT_EQ(odd.shape[1] % 64, 5001 % 64);

  const Operand flipped = Reduce(Named("slice_flip_bgr"), 1 << 16).inputs[0];
  EXPECT_EQ(flipped.strides[2], -3);
  EXPECT_EQ(flipped.offset, flipped.strides[1] - 1);

  const Workload images = Reduce(Named("stack_images_transposed"), 1 << 18);
  EXPECT_EQ(images.inputs.size(), 256);
  EXPECT_EQ(images.inputs[0].strides[2], 3);

  const Workload focus = Reduce(Named("concat_yolo_focus"), 1 << 18);
  EXPECT_EQ(focus.inputs[3].offset, focus.inputs[3].strides[2] / 2 + 1);
  EXPECT_EQ(focus.inputs[3].buffer, focus.inputs[0].buffer);
}

}  // namespace
}  // namespace restride::benchmarks
