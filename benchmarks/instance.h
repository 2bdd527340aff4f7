// A workload with memory behind it, ready to run on one back end.

#ifndef RESTRIDE_BENCHMARKS_INSTANCE_H_
#define RESTRIDE_BENCHMARKS_INSTANCE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "restride/benchmarks/memory.h"
#include "restride/benchmarks/timing.h"
#include "restride/benchmarks/workload.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/view.h"

namespace restride::benchmarks {

// Host copies of the buffers that a workload writes to, by buffer number.
using Snapshot = std::map<int, Memory>;

// What one call leaves behind, according to the reference.
absl::StatusOr<Snapshot> ReferenceOutputs(const Workload& workload);

struct InstanceOptions {
  // If not 0 there are several sets of buffers, which touch this much together.
  int64_t rotation_bytes = 0;
  // If false only indices are filled in, which is enough to follow accesses.
  bool fill_values = true;
};

class Instance {
 public:
  // Allocates the buffers and fills them as data.h says. The back end must
  // outlive the instance.
  static absl::StatusOr<Instance> Create(const Workload& workload,
                                         const Backend& backend,
                                         const InstanceOptions& options = {});

  const Workload& workload() const { return workload_; }
  int64_t touched_bytes() const { return touched_bytes_; }
  int sets() const { return static_cast<int>(views_.size()); }
  std::byte* data(int buffer, int set = 0) const;

  // Calls the op on the first set, and waits for it.
  absl::Status Run() const;
  // Calls the op on each set in turn, through a back end on the same device.
  Contender On(const Backend& backend, std::string name) const;

  // These four concern the first set, and whole buffers, gaps included. A
  // difference, other than between two computed NaNs, is a kDataLoss error.
  absl::Status ResetOutputs() const;
  absl::StatusOr<Snapshot> ReadOutputs() const;
  absl::Status Compare(const Snapshot& expected) const;
  // Compares with the reference, after one call.
  absl::Status Check() const;

 private:
  friend absl::StatusOr<Snapshot> ReferenceOutputs(const Workload& workload);

  struct Views {
    std::vector<ConstView> inputs;
    std::vector<View> outputs;
  };

  Instance(const Workload& workload, const Backend& backend)
      : workload_(workload), backend_(&backend) {}
  absl::Status Fill(int buffer, int sets) const;
  absl::StatusOr<Memory> Download(int buffer) const;
  View ViewOf(const Operand& x, int set) const;
  absl::Status Call(const Backend& on, int64_t set) const;

  Workload workload_;
  const Backend* backend_;
  int64_t touched_bytes_ = 0;
  std::vector<Memory> memory_;  // For each buffer, with its sets in a row.
  std::vector<Views> views_;    // For each set.
};

}  // namespace restride::benchmarks

#endif  // RESTRIDE_BENCHMARKS_INSTANCE_H_
