// ./dev traffic: holds each workload to the traffic budget, and prints the
// figures, worst first. They are counts from the emulator, not timings.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "nlohmann/json.hpp"
#include "restride/benchmarks/workload.h"
#include "restride/shape/status.h"
#include "restride/testing/traffic/budget.h"
#include "restride/testing/traffic/device_code.h"
#include "restride/testing/traffic/measure.h"

ABSL_FLAG(std::string, workloads, "benchmarks/workloads.json",
          "The file of workloads.");
ABSL_FLAG(std::string, json, "", "A file to write the figures to.");
ABSL_FLAG(std::vector<std::string>, filter, {},
          "Only the workloads whose names contain one of these.");
ABSL_FLAG(bool, quick, false,
          "Run only the sampled blocks, on unfilled buffers, and so leave the "
          "results unchecked.");
ABSL_FLAG(uint32_t, sample, 512, "The blocks to count in each launch.");
ABSL_FLAG(std::string, device_code, "",
          "The output of describe_kernels.py; ./dev traffic supplies it.");

namespace restride::traffic {
namespace {

struct Row {
  std::string name;
  absl::StatusOr<Measurement> result;

  // Ok also where nothing was compared.
  absl::Status fault() const {
    return result.ok() ? result->check.value_or(absl::OkStatus())
                       : result.status();
  }
  bool within_budget() const {
    return result.ok() && result->assessment.Failures().empty();
  }
  double badness() const {
    return fault().ok() ? result->assessment.WorstStrain()
                        : std::numeric_limits<double>::infinity();
  }
};

bool Selected(const std::string& name) {
  const std::vector<std::string> filter = absl::GetFlag(FLAGS_filter);
  return filter.empty() ||
         std::any_of(filter.begin(), filter.end(), [&](const auto& part) {
           return absl::StrContains(name, part);
         });
}

// "*" marks a figure that is over budget, and "~" one that has no budget here.
std::string Cell(const Measure& measure) {
  if (!measure.value) return "- ";
  return absl::StrFormat("%.3g%s", *measure.value,
                         measure.Strain() > 1 ? "*"
                         : measure.limit      ? " "
                                              : "~");
}

void PrintTable(const std::vector<Row>& rows) {
  int name_width = 0;
  std::vector<Measure> columns;
  for (const Row& row : rows) {
    name_width = std::max(name_width, static_cast<int>(row.name.size()));
    if (row.result.ok()) columns = row.result->assessment.measures;
  }
  absl::PrintF("%-*s", name_width, "workload");
  for (const Measure& column : columns) absl::PrintF(" %s", column.name);
  absl::PrintF("  kernels\n");
  for (const Row& row : rows) {
    absl::PrintF("%-*s", name_width, row.name);
    if (row.result.ok()) {
      const Assessment& assessment = row.result->assessment;
      for (const Measure& measure : assessment.measures) {
        const auto width = static_cast<int>(std::string(measure.name).size());
        absl::PrintF(" %*s", width, Cell(measure));
      }
      absl::PrintF("  %s", absl::StrJoin(assessment.kernels, ", "));
    }
    if (!row.fault().ok()) absl::PrintF("  WRONG: %s", row.fault().message());
    absl::PrintF("\n");
  }
}

nlohmann::ordered_json ToJson(const Row& row) {
  nlohmann::ordered_json entry = {{"name", row.name},
                                  {"correct", row.fault().ok()},
                                  {"within_budget", row.within_budget()}};
  if (!row.fault().ok()) entry["error"] = row.fault().ToString();
  if (!row.result.ok()) return entry;
  if (!row.result->check) entry["correct"] = nullptr;
  const Assessment& assessment = row.result->assessment;
  for (const Measure& measure : assessment.measures) {
    entry[measure.name] = nullptr;
    if (measure.value) entry[measure.name] = *measure.value;
  }
  entry["over_budget"] = assessment.Failures();
  entry["kernels"] = assessment.kernels;
  entry["explanation"] = row.result->explanation;
  return entry;
}

absl::Status WriteJson(const std::vector<Row>& rows, const std::string& path) {
  nlohmann::ordered_json report;
  for (const Row& row : rows) report["workloads"].push_back(ToJson(row));
  std::ofstream file(path);
  file << report.dump(1) << "\n" << std::flush;
  return file ? absl::OkStatus() : InvalidArgument("Cannot write ", path);
}

// Whether every workload passed.
absl::StatusOr<bool> Run() {
  RESTRIDE_ASSIGN_OR_RETURN(
      const std::vector<benchmarks::Workload> workloads,
      benchmarks::LoadWorkloads(absl::GetFlag(FLAGS_workloads)));
  MeasureOptions options = {!absl::GetFlag(FLAGS_quick),
                            absl::GetFlag(FLAGS_sample)};
  if (options.sampled_blocks == 0) return InvalidArgument("--sample is 0");
  DeviceCode code;
  if (const std::string path = absl::GetFlag(FLAGS_device_code);
      !path.empty()) {
    RESTRIDE_ASSIGN_OR_RETURN(code, DeviceCode::Load(path));
    options.code = &code;
  }

  std::vector<Row> rows;
  for (const benchmarks::Workload& workload : workloads) {
    if (!Selected(workload.name)) continue;
    rows.push_back({workload.name, MeasureWorkload(workload, options)});
  }
  if (rows.empty()) return InvalidArgument("No workload was selected");
  std::stable_sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
    return a.badness() > b.badness();
  });

  PrintTable(rows);
  size_t within = 0;
  size_t right = 0;
  for (const Row& row : rows) {
    within += row.within_budget() ? 1 : 0;
    right += row.fault().ok() ? 1 : 0;
  }
  absl::PrintF(
      "\nCounts from the emulator, not timings. * over budget, ~ no budget, - "
      "nothing to count.\n");
  if (options.code == nullptr) {
    absl::PrintF(
        "No device code: spills, 64-bit division and register pressure were "
        "not checked.\n");
  }
  absl::PrintF(
      "%d of %d within budget, %s\n", within, rows.size(),
      options.check ? absl::StrCat(right, " right") : "results not checked");
  if (const std::string path = absl::GetFlag(FLAGS_json); !path.empty()) {
    RESTRIDE_RETURN_IF_ERROR(WriteJson(rows, path));
  }
  return within == rows.size() && right == rows.size();
}

}  // namespace
}  // namespace restride::traffic

int main(int argc, char** argv) {
  absl::SetProgramUsageMessage(
      "holds the GPU kernels to the traffic budget, on the emulator");
  if (absl::ParseCommandLine(argc, argv).size() > 1) {
    absl::FPrintF(stderr, "traffic: takes only flags; see --help\n");
    return 2;
  }
  const absl::StatusOr<bool> passed = restride::traffic::Run();
  if (!passed.ok()) {
    absl::FPrintF(stderr, "traffic: %s\n", passed.status().message());
    return 2;
  }
  return *passed ? 0 : 1;
}
