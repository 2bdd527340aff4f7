#include "restride/benchmarks/session.h"

#include <regex.h>

#include <cstdint>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/flags/usage_config.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "hwy/targets.h"
#include "restride/benchmarks/instance.h"
#include "restride/benchmarks/measure.h"
#include "restride/benchmarks/platform.h"
#include "restride/benchmarks/reduce.h"
#include "restride/benchmarks/report.h"
#include "restride/benchmarks/workload.h"
#include "restride/shape/status.h"

ABSL_FLAG(std::string, workloads, "benchmarks/workloads.json",
          "The file of workloads.");
ABSL_FLAG(std::string, filter, "",
          "Only workloads whose name matches this regular expression.");
ABSL_FLAG(int64_t, reduce, 0,
          "Shrink each workload to at most this many bytes of elements.");
ABSL_FLAG(std::string, json, "", "Where to write the results.");
ABSL_FLAG(std::string, backend, "cpu", "cpu, cuda, hip or emulator.");
ABSL_FLAG(int, threads, 0, "CPU threads; 0 is one for each processor.");
ABSL_FLAG(bool, check, true,
          "Compare with the reference. --nocheck saves its time.");
ABSL_FLAG(double, seconds, restride::benchmarks::Method().seconds,
          "How long to time each contender on each workload.");
ABSL_FLAG(bool, avx512, true,
          "--noavx512 holds the CPU back end and its floor to AVX2.");
ABSL_FLAG(bool, cub, false, "On CUDA, add DeviceMemcpy::Batched as a rival.");
ABSL_FLAG(bool, sweep, false, "On a GPU, add the other tunings as rivals.");

namespace restride::benchmarks {
namespace {

absl::Status ParseFlags(int argc, char** argv) {
  absl::SetProgramUsageMessage("Checks and times workloads.");
  absl::FlagsUsageConfig config;
  config.contains_help_flags = [](absl::string_view file) {
    return absl::StrContains(file, "benchmarks/");
  };
  absl::SetFlagsUsageConfig(config);
  const std::vector<char*> rest = absl::ParseCommandLine(argc, argv);
  if (rest.size() > 1) {
    return absl::InvalidArgumentError(
        absl::StrCat("unexpected argument ", rest[1], "; see --help"));
  }
  if (absl::GetFlag(FLAGS_threads) < 0 || absl::GetFlag(FLAGS_reduce) < 0 ||
      !(absl::GetFlag(FLAGS_seconds) > 0)) {
    return absl::InvalidArgumentError(
        "--threads and --reduce must be 0 or more, and --seconds above 0");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Workload>> SelectedWorkloads() {
  const std::string path = absl::GetFlag(FLAGS_workloads);
  RESTRIDE_ASSIGN_OR_RETURN(const auto all, LoadWorkloads(path));

  // std::regex would report a bad pattern by throwing.
  const std::string filter = absl::GetFlag(FLAGS_filter);
  regex_t pattern;
  if (regcomp(&pattern, filter.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("--filter=", filter, " is not a regular expression"));
  }
  const absl::Cleanup free_pattern = [&] { regfree(&pattern); };

  const int64_t max_bytes = absl::GetFlag(FLAGS_reduce);
  std::vector<Workload> selected;
  for (const Workload& workload : all) {
    if (regexec(&pattern, workload.name.c_str(), 0, nullptr, 0) != 0) continue;
    selected.push_back(max_bytes > 0 ? Reduce(workload, max_bytes) : workload);
  }
  if (selected.empty()) {
    return absl::NotFoundError(
        absl::StrCat(path, " has no workload",
                     filter.empty() ? "" : " that matches ", filter));
  }
  return selected;
}

}  // namespace

absl::StatusOr<Session> Session::Start(int argc, char** argv) {
  RESTRIDE_RETURN_IF_ERROR(ParseFlags(argc, argv));
  // Highway gives the better targets the lower bits.
  if (!absl::GetFlag(FLAGS_avx512)) hwy::DisableTargets(HWY_AVX2 - 1);
  Session session;
  RESTRIDE_ASSIGN_OR_RETURN(session.workloads_, SelectedWorkloads());
  RESTRIDE_ASSIGN_OR_RETURN(
      session.platform_,
      OpenPlatform(absl::GetFlag(FLAGS_backend), absl::GetFlag(FLAGS_threads)));
  RESTRIDE_RETURN_IF_ERROR(session.Save());
  return session;
}

absl::StatusOr<Instance> Session::Instantiate(const Workload& workload) const {
  return Instance::Create(workload, platform_->backend(),
                          {workload.small() ? 0 : platform_->rotation_bytes()});
}

Result Session::Measure(const Workload& workload,
                        const absl::StatusOr<Instance>& instance,
                        std::vector<Contender> rivals) {
  const auto failure = [&](const absl::Status& status) {
    Result result;
    result.ours = {workload.name, status};
    return result;
  };
  if (!instance.ok()) return failure(instance.status());
  const auto add = [&](const std::vector<Contender>& more) {
    rivals.insert(rivals.end(), more.begin(), more.end());
  };
  if (absl::GetFlag(FLAGS_sweep)) add(platform_->Tunings(*instance));
  if (absl::GetFlag(FLAGS_cub)) {
    const auto peers = platform_->VendorPeers(*instance);
    if (!peers.ok()) return failure(peers.status());
    add(*peers);
  }
  return benchmarks::Measure(
      *platform_, *instance, rivals,
      {absl::GetFlag(FLAGS_check), absl::GetFlag(FLAGS_seconds)});
}

void Session::Record(Result result) {
  results_.push_back(std::move(result));
  Save().IgnoreError();  // Finish() reports it, if it lasts.
}

absl::Status Session::Save() const {
  const std::string path = absl::GetFlag(FLAGS_json);
  return path.empty() ? absl::OkStatus()
                      : WriteJson(path, platform_->Describe(), results_);
}

int Session::Finish() const {
  std::cout << FormatTotals(results_) << "\n" << std::flush;
  if (const absl::Status saved = Save(); !saved.ok()) return Refuse(saved);
  for (const Result& result : results_) {
    if (!result.ours.status.ok()) return 1;
    // A peer's failure is its own, but the tunings and the Python module are
    // ours.
    for (const Entry& rival : result.rivals) {
      const bool ours = absl::StartsWith(rival.name, kTuningPrefix) ||
                        absl::StartsWith(rival.name, "restride/");
      if (ours && !rival.status.ok()) return 1;
    }
  }
  return 0;
}

int Refuse(const absl::Status& status) {
  std::cerr << "error: " << status.message() << "\n";
  return 2;
}

}  // namespace restride::benchmarks
