// What nvcc made of the kernels, which the emulator cannot know.

#ifndef RESTRIDE_TESTING_TRAFFIC_DEVICE_CODE_H_
#define RESTRIDE_TESTING_TRAFFIC_DEVICE_CODE_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "restride/gpu/kernel.h"

namespace restride::traffic {

// Of one kernel, on sm_90.
struct KernelCode {
  int registers = 0;
  int local_bytes = 0;  // Spills included.
  int wide_divisions = 0;
  int widest_load = 0;  // Of global memory, in bytes.
  int widest_store = 0;
};

class DeviceCode {
 public:
  // Reads the output of describe_kernels.py.
  static absl::StatusOr<DeviceCode> Load(const std::string& path);

  // The twin of one of the emulator's kernels.
  absl::StatusOr<KernelCode> Find(const gpu::Kernel& emulated) const;

 private:
  std::map<std::string, KernelCode> by_function_;
};

}  // namespace restride::traffic

#endif  // RESTRIDE_TESTING_TRAFFIC_DEVICE_CODE_H_
