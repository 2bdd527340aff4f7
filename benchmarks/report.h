// Results as text and as JSON.

#ifndef RESTRIDE_BENCHMARKS_REPORT_H_
#define RESTRIDE_BENCHMARKS_REPORT_H_

#include <string>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "restride/benchmarks/measure.h"

namespace restride::benchmarks {

// A workload's line, and one more for each rival that failed.
std::string FormatResult(const Result& result);

// How many were right, and the geometric mean of the shares.
std::string FormatTotals(absl::Span<const Result> results);

absl::Status WriteJson(const std::string& path, const std::string& device,
                       absl::Span<const Result> results);

}  // namespace restride::benchmarks

#endif  // RESTRIDE_BENCHMARKS_REPORT_H_
