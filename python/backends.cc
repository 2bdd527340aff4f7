#include "restride/python/backends.h"

#include <map>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "restride/python/errors.h"
#include "restride/shape/status.h"

namespace restride::python {

CpuBackend& Cpu() {
  static auto& cpu = *new CpuBackend;
  return cpu;
}

const Gpu& Gpu::Of(Device device) {
  static auto& opened = *new std::map<std::pair<DeviceKind, int>, const Gpu*>;
  const std::pair key(device.kind, device.ordinal);
  auto entry = opened.find(key);
  if (entry == opened.end()) entry = opened.emplace(key, new Gpu(device)).first;
  return *entry->second;
}

Gpu::Gpu(Device device) {
  const char* const vendor = device.kind == DeviceKind::kCuda ? "cuda" : "hip";
  const nb::object address =
      nb::module_::import_("restride._drivers").attr("load")(vendor);
  driver_ = static_cast<const Driver*>(PyLong_AsVoidPtr(address.ptr()));
  runtime_ = Unwrap(driver_->make_runtime(device.ordinal));
  backend_ = driver_->make_backend(runtime_, nullptr);
}

absl::Status Gpu::Run(absl::Span<const gpu::Stream> streams, bool wait,
                      Work work) const {
  const nb::gil_scoped_release released;
  const int ordinal = runtime_->device().ordinal;
  RESTRIDE_ASSIGN_OR_RETURN(const int previous,
                            driver_->switch_device(ordinal));
  absl::Status status = RunOnCurrentDevice(streams, wait, work);
  if (previous != ordinal)
    status.Update(driver_->switch_device(previous).status());
  return status;
}

absl::Status Gpu::Release(absl::Span<const gpu::Stream> streams) const {
  return Run({streams[0]}, /*wait=*/false,
             [&](const Backend&) { return OrderAfterFirst(streams); });
}

absl::Status Gpu::OrderAfterFirst(absl::Span<const gpu::Stream> streams) const {
  for (const gpu::Stream other : streams.subspan(1)) {
    RESTRIDE_RETURN_IF_ERROR(driver_->order(streams[0], other));
  }
  return absl::OkStatus();
}

absl::Status Gpu::RunOnCurrentDevice(absl::Span<const gpu::Stream> streams,
                                     bool wait, Work work) const {
  const gpu::Stream ours = streams[0];
  for (const gpu::Stream other : streams.subspan(1)) {
    RESTRIDE_RETURN_IF_ERROR(driver_->order(other, ours));
  }
  const std::unique_ptr<Backend> on = driver_->make_backend(runtime_, ours);
  absl::Status status = work(*on);
  // Even work that failed may have queued a part of itself.
  status.Update(OrderAfterFirst(streams));
  if (status.ok() && wait && !driver_->is_capturing(ours))
    return on->Synchronize();
  return status;
}

}  // namespace restride::python
