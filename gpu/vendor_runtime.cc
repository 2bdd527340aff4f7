#include "restride/gpu/vendor_runtime.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "restride/gpu/kernel.h"
#include "restride/gpu/kernel_tables.h"
#include "restride/gpu/runtime.h"
#include "restride/gpu/vendor.h"
#include "restride/kernels/device.h"

namespace restride::gpu::RESTRIDE_VENDOR {
namespace {

NativeStream Unwrap(Stream stream) { return static_cast<NativeStream>(stream); }

// Runs `call` with `ordinal` current, and then restores the caller's device.
// For set-up, memory and waiting: ops never switch.
absl::Status OnDevice(int ordinal, absl::string_view what,
                      absl::FunctionRef<Error()> call) {
  int previous = 0;
  Error error = RESTRIDE_API(GetDevice)(&previous);
  if (error != kSuccess) return ToStatus(error, what);
  if (previous == ordinal) return ToStatus(call(), what);
  error = RESTRIDE_API(SetDevice)(ordinal);
  if (error != kSuccess) return ToStatus(error, what);
  absl::Status status = ToStatus(call(), what);
  status.Update(ToStatus(RESTRIDE_API(SetDevice)(previous), what));
  return status;
}

// Allocating is otherwise forbidden while any thread captures a graph, and that
// may be just when a framework first asks for a back end.
Error DespiteCapture(absl::FunctionRef<Error()> call) {
  RESTRIDE_API(StreamCaptureMode) mode = RESTRIDE_API(StreamCaptureModeRelaxed);
  Error error = RESTRIDE_API(ThreadExchangeStreamCaptureMode)(&mode);
  if (error != kSuccess) return error;
  error = call();
  const Error restored = RESTRIDE_API(ThreadExchangeStreamCaptureMode)(&mode);
  return error != kSuccess ? error : restored;
}

class VendorRuntime final : public Runtime {
 public:
  VendorRuntime(Device device, const Limits& limits, DataErrorRecord* on_host,
                DataErrorRecord* on_device)
      : Runtime(device, limits, on_host, on_device), record_(on_host) {}

  // A queued kernel may yet write to the record. If the wait fails, as it does
  // while the process exits, the record is left allocated.
  ~VendorRuntime() override {
    OnDevice(device().ordinal, "release a back end", [&] {
      const Error error = RESTRIDE_API(DeviceSynchronize)();
      return error != kSuccess ? error : FreeMapped(record_);
    }).IgnoreError();
  }

  const char* KernelName(KernelId kernel) const override {
    return KernelsOf(kernel.family)[kernel.variant].name;
  }

  absl::Status Run(const Launch& launch, Stream stream) const override {
    const Kernel* kernel = FindKernel(KernelsOf, launch);
    if (kernel == nullptr) return NoSuchKernel(launch);
    absl::Status current = CheckCurrentDevice();
    if (!current.ok()) return current;
    void* parameters[] = {const_cast<void*>(launch.args)};
    const Error error = RESTRIDE_API(LaunchKernel)(
        kernel->entry, dim3(launch.blocks), dim3(launch.threads), parameters,
        launch.shared_bytes, Unwrap(stream));
    if (error == kSuccess) return absl::OkStatus();
    return ToStatus(error, absl::StrCat("launch ", kernel->name));
  }

  absl::Status Sort(const PairSort& sort, Stream stream) const override {
    PairSort copy = sort;
    return CallSort(copy, stream);
  }

  absl::StatusOr<size_t> SortScratchBytes(int64_t count) const override {
    PairSort query = {};
    query.count = count;
    query.key_bits = 64;
    absl::Status status = CallSort(query, nullptr);
    if (!status.ok()) return status;
    return query.scratch_bytes;
  }

  absl::StatusOr<void*> Allocate(size_t bytes) const override {
    void* memory = nullptr;
    absl::Status status =
        OnDevice(device().ordinal, absl::StrCat("allocate ", bytes, " bytes"),
                 [&] { return RESTRIDE_API(Malloc)(&memory, bytes); });
    if (!status.ok()) return status;
    return memory;
  }

  void Deallocate(void* memory) const override {
    OnDevice(device().ordinal, "free memory", [&] {
      return RESTRIDE_API(Free)(memory);
    }).IgnoreError();
  }

  absl::Status Upload(const void* host, void* to, size_t bytes,
                      Stream stream) const override {
    return Transfer(host, to, bytes, RESTRIDE_API(MemcpyHostToDevice), stream);
  }

  absl::Status Download(const void* from, void* host, size_t bytes,
                        Stream stream) const override {
    return Transfer(from, host, bytes, RESTRIDE_API(MemcpyDeviceToHost),
                    stream);
  }

  absl::Status Synchronize(Stream stream) const override {
    return OnDevice(device().ordinal, "synchronise", [&] {
      return RESTRIDE_API(StreamSynchronize)(Unwrap(stream));
    });
  }

 private:
  // On the default stream, a launch would otherwise go to the wrong device.
  absl::Status CheckCurrentDevice() const {
    int current = 0;
    const Error error = RESTRIDE_API(GetDevice)(&current);
    if (error != kSuccess) return ToStatus(error, "find the current device");
    if (current == device().ordinal) return absl::OkStatus();
    return absl::FailedPreconditionError(absl::StrCat(
        "The back end is on ", kVendorName, " device ", device().ordinal,
        ", but this thread's current device is ", current,
        "; ops never switch devices, so make it current first"));
  }

  absl::Status CallSort(PairSort& sort, Stream stream) const {
    absl::Status current = CheckCurrentDevice();
    if (!current.ok()) return current;
    return ToStatus(SortPairs(sort, Unwrap(stream)), "sort indices");
  }

  absl::Status Transfer(const void* from, void* to, size_t bytes,
                        RESTRIDE_API(MemcpyKind) kind, Stream stream) const {
    return OnDevice(device().ordinal, "transfer memory", [&] {
      const Error error = bytes == 0
                              ? kSuccess
                              : RESTRIDE_API(MemcpyAsync)(to, from, bytes, kind,
                                                          Unwrap(stream));
      if (error != kSuccess) return error;
      return RESTRIDE_API(StreamSynchronize)(Unwrap(stream));
    });
  }

  DataErrorRecord* const record_;
};

absl::StatusOr<Limits> DeviceLimits(int ordinal) {
  int count = 0;
  const absl::Status counted =
      ToStatus(RESTRIDE_API(GetDeviceCount)(&count), "find a device");
  if (!counted.ok()) return absl::UnavailableError(counted.message());
  if (ordinal < 0 || ordinal >= count) {
    return absl::UnavailableError(absl::StrCat(
        "There is no ", kVendorName, " device ", ordinal, " among ", count));
  }
  DeviceProperties properties = {};
  absl::Status status =
      ToStatus(RESTRIDE_API(GetDeviceProperties)(&properties, ordinal),
               "describe the device");
  if (!status.ok()) return status;
  Limits limits = VendorLimits(properties);
  limits.warp_size = properties.warpSize;
  limits.multiprocessors = properties.multiProcessorCount;
  limits.threads_per_multiprocessor = properties.maxThreadsPerMultiProcessor;
  return limits;
}

}  // namespace

absl::Status ToStatus(Error error, absl::string_view what) {
  if (error == kSuccess) return absl::OkStatus();
  // Or the caller's next check for an error of their own would find this one.
  static_cast<void>(RESTRIDE_API(GetLastError)());
  return {error == RESTRIDE_API(ErrorMemoryAllocation)
              ? absl::StatusCode::kResourceExhausted
              : absl::StatusCode::kInternal,
          absl::StrCat(kVendorName, " could not ", what, ": ",
                       RESTRIDE_API(GetErrorString)(error))};
}

absl::StatusOr<std::shared_ptr<const Runtime>> MakeRuntime(
    int ordinal, void (*override_limits)(Limits&)) {
  absl::StatusOr<Limits> limits = DeviceLimits(ordinal);
  if (!limits.ok()) return limits.status();
  if (override_limits != nullptr) override_limits(*limits);

  void* on_host = nullptr;
  void* on_device = nullptr;
  const auto allocate_record = [&] {
    Error error = AllocateMapped(&on_host, sizeof(DataErrorRecord));
    if (error != kSuccess) return error;
    error = RESTRIDE_API(HostGetDevicePointer)(&on_device, on_host, 0);
    if (error != kSuccess) static_cast<void>(FreeMapped(on_host));
    return error;
  };
  absl::Status status =
      OnDevice(ordinal, "allocate the record of data errors",
               [&] { return DespiteCapture(allocate_record); });
  if (!status.ok()) return status;
  return std::make_shared<const VendorRuntime>(
      Device{kDeviceKind, ordinal}, *limits, new (on_host) DataErrorRecord{},
      static_cast<DataErrorRecord*>(on_device));
}

}  // namespace restride::gpu::RESTRIDE_VENDOR
