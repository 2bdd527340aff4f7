// The Driver of CUDA or of HIP. RESTRIDE_DRIVER names the exported function.

#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "restride/gpu/backend.h"
#include "restride/gpu/runtime.h"
#include "restride/gpu/vendor.h"
#include "restride/gpu/vendor_runtime.h"
#include "restride/python/driver.h"

namespace restride::gpu::RESTRIDE_VENDOR {
namespace {

absl::StatusOr<int> SwitchDevice(int ordinal) {
  int previous = 0;
  Error error = RESTRIDE_API(GetDevice)(&previous);
  if (error == kSuccess && previous != ordinal)
    error = RESTRIDE_API(SetDevice)(ordinal);
  if (error != kSuccess) return ToStatus(error, "make a device current");
  return previous;
}

absl::Status Order(Stream earlier, Stream later) {
  RESTRIDE_API(Event_t) event = nullptr;
  Error error = RESTRIDE_API(EventCreateWithFlags)(
      &event, RESTRIDE_API(EventDisableTiming));
  if (error != kSuccess) return ToStatus(error, "create an event");
  error = RESTRIDE_API(EventRecord)(event, static_cast<NativeStream>(earlier));
  if (error == kSuccess) {
    error = RESTRIDE_API(StreamWaitEvent)(static_cast<NativeStream>(later),
                                          event, 0);
  }
  // The runtime keeps the event until the wait is over.
  static_cast<void>(RESTRIDE_API(EventDestroy)(event));
  return ToStatus(error, "order two streams");
}

bool IsCapturing(Stream stream) {
  auto status = RESTRIDE_API(StreamCaptureStatusNone);
  // It fails on the default stream while another stream's capture includes
  // that.
  const Error error = RESTRIDE_API(StreamIsCapturing)(
      static_cast<NativeStream>(stream), &status);
  if (error != kSuccess) static_cast<void>(RESTRIDE_API(GetLastError)());
  return error == RESTRIDE_API(ErrorStreamCaptureImplicit) ||
         status != RESTRIDE_API(StreamCaptureStatusNone);
}

}  // namespace

extern "C" const python::Driver* RESTRIDE_DRIVER() {
  static constexpr python::Driver kDriver = {
      [](int ordinal) { return MakeRuntime(ordinal); },
      [](const python::Driver::Runtime& runtime,
         Stream stream) -> std::unique_ptr<Backend> {
        return std::make_unique<GpuBackend>(runtime, stream);
      },
      SwitchDevice, Order, IsCapturing};
  return &kDriver;
}

}  // namespace restride::gpu::RESTRIDE_VENDOR
