#include <cstddef>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "restride/benchmarks/cpu_loops.h"
#include "restride/benchmarks/instance.h"
#include "restride/benchmarks/platform.h"
#include "restride/benchmarks/rows.h"
#include "restride/benchmarks/scratch.h"
#include "restride/benchmarks/timing.h"
#include "restride/benchmarks/touched.h"
#include "restride/benchmarks/workload.h"
#include "restride/cpu/backend.h"
#include "restride/cpu/thread_pool.h"
#include "restride/shape/status.h"

namespace restride::benchmarks {
namespace {

std::string ProcessorName() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (absl::StartsWith(line, "model name")) {
      return line.substr(line.find(':') + 1);
    }
  }
  return "";
}

class CpuPlatform : public Platform {
 public:
  explicit CpuPlatform(int threads)
      : backend_(CpuOptions{threads}), pool_(threads), scratch_(backend_) {}

  std::string Describe() const override {
    return absl::StrCat("CPU:", ProcessorName(), ", ", pool_.threads(),
                        pool_.threads() == 1 ? " thread" : " threads");
  }
  const Backend& backend() const override { return backend_; }
  const Clock* clock() const override { return &clock_; }

  absl::StatusOr<std::vector<Contender>> PlainCopies(
      const Instance& instance) override {
    RESTRIDE_ASSIGN_OR_RETURN(const CopyBuffers buffers,
                              scratch_.For(instance));
    const auto library = [](const std::byte* from, std::byte* to,
                            int64_t lines) {
      std::memcpy(to, from, lines * kLineBytes);
    };
    const auto streaming = [](bool two_ways) {
      return [=](const std::byte* from, std::byte* to, int64_t lines) {
        StreamLines(from, to, lines, two_ways);
      };
    };
    const int threads = pool_.threads();
    std::vector<Contender> copies = {
        InParts("memcpy", buffers, threads, library),
        InParts("streaming", buffers, threads, streaming(false)),
        InParts("two-way streaming", buffers, threads, streaming(true))};
    // Waking a thread can take longer than its part of a short copy.
    if (threads > 1 && buffers.bytes < (4 << 20)) {
      copies.push_back(InParts("memcpy on one thread", buffers, 1, library));
    }
    return copies;
  }

  std::optional<Contender> BareCall(const Instance& instance) const override {
    const Workload& workload = instance.workload();
    const bool adds_f32 = workload.op == Op::kBinary &&
                          workload.binary_op == BinaryOp::kAdd &&
                          workload.dtype(workload.outputs[0]) == DType::kF32;
    if (workload.computes() && !adds_f32) return std::nullopt;
    const std::vector<Row> rows = RowsOf(instance, /*set=*/0);
    if (rows.empty()) return std::nullopt;
    return Repeating("bare loop", 1, [=](int) {
      adds_f32 ? AddF32Rows(rows) : CopyRows(rows);
      return absl::OkStatus();
    });
  }

 private:
  template <typename CopyLines>
  Contender InParts(const std::string& name, const CopyBuffers& buffers,
                    int parts, CopyLines copy_lines) {
    const int64_t lines = buffers.bytes / kLineBytes;
    const auto copy_part = [=](int part) {
      const int64_t first = lines * part / parts;
      copy_lines(buffers.from + first * kLineBytes,
                 buffers.to + first * kLineBytes,
                 lines * (part + 1) / parts - first);
    };
    return Repeating(name, 1, [=](int) {
      parts == 1 ? copy_part(0) : pool_.Run(parts, copy_part);
      return absl::OkStatus();
    });
  }

  CpuBackend backend_;
  cpu::ThreadPool pool_;
  Scratch scratch_;
  Clock clock_;
};

}  // namespace

std::unique_ptr<Platform> OpenCpu(int threads) {
  return std::make_unique<CpuPlatform>(threads > 0 ? threads
                                                   : cpu::AvailableThreads());
}

}  // namespace restride::benchmarks
