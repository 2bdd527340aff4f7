// Where memory lives.

#ifndef RESTRIDE_KERNELS_DEVICE_H_
#define RESTRIDE_KERNELS_DEVICE_H_

#include <cstdint>
#include <string>

namespace restride {

enum class DeviceKind : uint8_t { kCpu, kCuda, kHip };

// The default is the host.
struct Device {
  DeviceKind kind = DeviceKind::kCpu;
  int ordinal = 0;

  friend constexpr bool operator==(Device a, Device b) {
    return a.kind == b.kind && a.ordinal == b.ordinal;
  }
  friend constexpr bool operator!=(Device a, Device b) { return !(a == b); }

  // "cpu:0", "cuda:1" or "hip:0".
  template <typename Sink>
  friend void AbslStringify(Sink& sink, Device device) {
    sink.Append(device.kind == DeviceKind::kCpu    ? "cpu:"
                : device.kind == DeviceKind::kCuda ? "cuda:"
                                                   : "hip:");
    sink.Append(std::to_string(device.ordinal));
  }
};

}  // namespace restride

#endif  // RESTRIDE_KERNELS_DEVICE_H_
