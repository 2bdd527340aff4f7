#include "restride/benchmarks/report.h"

#include <cmath>
#include <fstream>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/types/span.h"
#include "nlohmann/json.hpp"
#include "restride/benchmarks/measure.h"

namespace restride::benchmarks {
namespace {

using Json = nlohmann::ordered_json;

double GigabytesPerSecond(const Result& result, const Entry& entry) {
  return 1e-9 * result.touched_bytes / entry.time->seconds;
}

std::string FormatFigures(const Result& result) {
  if (!result.ours.time) return "";
  const Duration& ours = *result.ours.time;
  if (const std::optional<double> share = result.share()) {
    return absl::StrFormat(
        "%7.1f GB/s %4.0f%% of the floor (%.1f GB/s, %s)",
        GigabytesPerSecond(result, result.ours), 100 * *share,
        GigabytesPerSecond(result, *result.floor), result.floor->name);
  }
  std::string text = absl::StrFormat("%7.3f us", 1e6 * ours.seconds);
  if (result.floor) {
    const double bare = result.floor->time->host_seconds;
    absl::StrAppendFormat(&text, "   %+.3f us of host time on a %s (%.3f us)",
                          1e6 * (ours.host_seconds - bare), result.floor->name,
                          1e6 * bare);
  }
  return text;
}

Json EntryJson(const Entry& entry) {
  Json json = {{"name", entry.name}, {"correct", entry.status.ok()}};
  if (!entry.status.ok()) json["error"] = std::string(entry.status.message());
  if (entry.time) {
    json["microseconds"] = 1e6 * entry.time->seconds;
    json["host_microseconds"] = 1e6 * entry.time->host_seconds;
  }
  return json;
}

Json ResultJson(const Result& result) {
  Json json = EntryJson(result.ours);
  if (!result.checked && result.ours.status.ok()) json["correct"] = nullptr;
  json["bytes"] = result.touched_bytes;
  if (const std::optional<double> share = result.share()) {
    json["gb_per_second"] = GigabytesPerSecond(result, result.ours);
    json["share"] = *share;
  }
  if (result.floor) {
    json["floor"] = EntryJson(*result.floor);
    json["floor"].erase("correct");
  }
  for (const Entry& rival : result.rivals) {
    json["rivals"].push_back(EntryJson(rival));
    // One that did not run is neither right nor wrong.
    if (!rival.status.ok() && !absl::IsDataLoss(rival.status)) {
      json["rivals"].back()["correct"] = nullptr;
    }
  }
  return json;
}

}  // namespace

std::string FormatResult(const Result& result) {
  std::string text = absl::StrFormat("%-30s ", result.ours.name);
  if (result.ours.status.ok()) {
    absl::StrAppend(&text, result.checked ? "right" : "unchecked",
                    result.ours.time ? " " : "", FormatFigures(result));
  } else {
    absl::StrAppend(&text, "FAILED: ", result.ours.status.message());
  }
  for (const Entry& rival : result.rivals) {
    if (rival.status.ok()) continue;
    absl::StrAppend(&text, "\n    without ", rival.name, ": ",
                    rival.status.message());
  }
  return text;
}

std::string FormatTotals(absl::Span<const Result> results) {
  int right = 0, failed = 0, shares = 0;
  double log_sum = 0;
  const Result* worst = nullptr;
  for (const Result& result : results) {
    failed += !result.ours.status.ok();
    right += result.ours.status.ok() && result.checked;
    if (!result.share()) continue;
    ++shares;
    log_sum += std::log(*result.share());
    if (worst == nullptr || result.share() < worst->share()) worst = &result;
  }
  std::string text = absl::StrFormat("%d workloads: %d right, %d failed",
                                     results.size(), right, failed);
  if (const size_t unchecked = results.size() - right - failed; unchecked > 0) {
    absl::StrAppend(&text, ", ", unchecked, " unchecked");
  }
  if (worst != nullptr) {
    absl::StrAppendFormat(
        &text,
        "\nLowest share of the floor: %.1f%% (%s)"
        "\nGeometric mean share of the floor, over %d large workloads: %.1f%%",
        100 * *worst->share(), worst->ours.name, shares,
        100 * std::exp(log_sum / shares));
  }
  return text;
}

absl::Status WriteJson(const std::string& path, const std::string& device,
                       absl::Span<const Result> results) {
  Json json = {{"device", device}, {"workloads", Json::array()}};
  for (const Result& result : results) {
    json["workloads"].push_back(ResultJson(result));
  }
  std::ofstream file(path);
  file << json.dump(1, ' ', false, Json::error_handler_t::replace) << "\n";
  file.close();
  return file ? absl::OkStatus()
              : absl::UnavailableError(absl::StrCat("cannot write ", path));
}

}  // namespace restride::benchmarks
