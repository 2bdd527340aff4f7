// A Driver for tests: the emulator, with a log of what is asked of streams.

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "restride/gpu/backend.h"
#include "restride/python/driver.h"
#include "restride/testing/emulator/emulator.h"

namespace restride::python {
namespace {

constexpr intptr_t kCapturingStream = 99;

std::string& Log() {
  static auto& log = *new std::string;
  return log;
}

intptr_t Number(gpu::Stream stream) {
  return reinterpret_cast<intptr_t>(stream);
}

int current_device = 0;

class LoggedBackend final : public GpuBackend {
 public:
  using GpuBackend::GpuBackend;

  absl::Status Copy(const ConstView& from, const View& to,
                    Overflow overflow) const override {
    absl::StrAppend(&Log(), "copy on ", Number(stream()), ";");
    return GpuBackend::Copy(from, to, overflow);
  }
  absl::Status Synchronize() const override {
    absl::StrAppend(&Log(), "wait for ", Number(stream()), ";");
    return GpuBackend::Synchronize();
  }
};

absl::StatusOr<Driver::Runtime> MakeRuntime(int ordinal) {
  gpu::EmulatorOptions options;
  options.device.ordinal = ordinal;
  return gpu::MakeEmulator(options);
}

std::unique_ptr<Backend> MakeBackend(const Driver::Runtime& runtime,
                                     gpu::Stream stream) {
  return std::make_unique<LoggedBackend>(runtime, stream);
}

absl::StatusOr<int> SwitchDevice(int ordinal) {
  if (ordinal != current_device)
    absl::StrAppend(&Log(), "device ", ordinal, ";");
  return std::exchange(current_device, ordinal);
}

absl::Status Order(gpu::Stream earlier, gpu::Stream later) {
  absl::StrAppend(&Log(), Number(later), " after ", Number(earlier), ";");
  return absl::OkStatus();
}

bool IsCapturing(gpu::Stream stream) {
  return Number(stream) == kCapturingStream;
}

}  // namespace

extern "C" const Driver* RestrideEmulatorDriver() {
  static constexpr Driver kDriver = {MakeRuntime, MakeBackend, SwitchDevice,
                                     Order, IsCapturing};
  return &kDriver;
}

// What has happened since the last call.
extern "C" const char* RestrideEmulatorLog() {
  static auto& taken = *new std::string;
  taken = std::exchange(Log(), "");
  return taken.c_str();
}

}  // namespace restride::python
