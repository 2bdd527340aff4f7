#include "restride/benchmarks/run.h"

#include <cstdint>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "restride/benchmarks/instance.h"
#include "restride/benchmarks/measure.h"
#include "restride/benchmarks/report.h"
#include "restride/benchmarks/session.h"
#include "restride/benchmarks/timing.h"
#include "restride/benchmarks/workload.h"

namespace restride::benchmarks {
namespace {

constexpr int kAnswerBytes = 1024;

std::vector<Contender> Enter(const RestridePeers& peers,
                             const Instance& instance) {
  const int buffers = static_cast<int>(instance.workload().buffers.size());
  std::vector<void*> addresses;
  for (int set = 0; set < instance.sets(); ++set) {
    for (int buffer = 0; buffer < buffers; ++buffer) {
      addresses.push_back(instance.data(buffer, set));
    }
  }
  char names[kAnswerBytes] = "";
  peers.prepare(ToJson(instance.workload()).c_str(), addresses.data(),
                instance.sets(), names, kAnswerBytes);

  std::vector<Contender> contenders;
  for (const absl::string_view name :
       absl::StrSplit(names, '\n', absl::SkipEmpty())) {
    const int line = static_cast<int>(contenders.size());
    const auto run = [&peers, line](int64_t first, int64_t count) {
      char error[kAnswerBytes] = "";
      peers.run(line, first, count, error, kAnswerBytes);
      return error[0] == 0 ? absl::OkStatus() : absl::UnknownError(error);
    };
    contenders.push_back({std::string(name), run});
  }
  return contenders;
}

int Run(Session& session, const RestridePeers* peers) {
  std::cout << session.platform().Describe() << "\n" << std::flush;
  for (const Workload& workload : session.workloads()) {
    const absl::StatusOr<Instance> instance = session.Instantiate(workload);
    std::vector<Contender> rivals;
    if (peers != nullptr && instance.ok()) rivals = Enter(*peers, *instance);
    Result result = session.Measure(workload, instance, std::move(rivals));
    std::cout << FormatResult(result) << "\n" << std::flush;
    session.Record(std::move(result));
  }
  return session.Finish();
}

}  // namespace
}  // namespace restride::benchmarks

int RestrideRun(int argc, char** argv, const RestridePeers* peers) {
  auto session = restride::benchmarks::Session::Start(argc, argv);
  return session.ok() ? restride::benchmarks::Run(*session, peers)
                      : restride::benchmarks::Refuse(session.status());
}
