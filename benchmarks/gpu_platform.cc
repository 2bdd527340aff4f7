// Built once for each vendor. Everything runs on the default stream, which is
// also where PyTorch and CuPy put their work.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "restride/benchmarks/gpu_loops.h"
#include "restride/benchmarks/instance.h"
#include "restride/benchmarks/memory.h"
#include "restride/benchmarks/platform.h"
#include "restride/benchmarks/rows.h"
#include "restride/benchmarks/runtime_platform.h"
#include "restride/benchmarks/scratch.h"
#include "restride/benchmarks/timing.h"
#include "restride/gpu/runtime.h"
#include "restride/gpu/vendor.h"
#include "restride/gpu/vendor_runtime.h"
#include "restride/shape/status.h"

namespace restride::benchmarks::RESTRIDE_VENDOR {
namespace {

namespace vendor = gpu::RESTRIDE_VENDOR;
using vendor::ToStatus;

class EventClock : public Clock {
 public:
  absl::StatusOr<Duration> Time(
      absl::FunctionRef<absl::Status()> work) const override {
    RESTRIDE_ASSIGN_OR_RETURN(const Event start, MakeEvent());
    RESTRIDE_ASSIGN_OR_RETURN(const Event stop, MakeEvent());
    RESTRIDE_RETURN_IF_ERROR(Record(start));
    RESTRIDE_ASSIGN_OR_RETURN(Duration duration, Clock::Time(work));
    RESTRIDE_RETURN_IF_ERROR(Record(stop));
    RESTRIDE_RETURN_IF_ERROR(ToStatus(
        RESTRIDE_API(EventSynchronize)(stop.get()), "wait for an event"));
    float milliseconds = 0;
    RESTRIDE_RETURN_IF_ERROR(ToStatus(
        RESTRIDE_API(EventElapsedTime)(&milliseconds, start.get(), stop.get()),
        "read an event"));
    duration.seconds = 1e-3 * milliseconds;
    return duration;
  }

  // A queue holds about a thousand launches.
  int64_t max_calls() const override { return 128; }

 private:
  using Event = std::shared_ptr<std::remove_pointer_t<RESTRIDE_API(Event_t)>>;

  static absl::StatusOr<Event> MakeEvent() {
    RESTRIDE_API(Event_t) event = nullptr;
    RESTRIDE_RETURN_IF_ERROR(
        ToStatus(RESTRIDE_API(EventCreate)(&event), "create an event"));
    return Event(event, RESTRIDE_API(EventDestroy));
  }

  static absl::Status Record(const Event& event) {
    return ToStatus(RESTRIDE_API(EventRecord)(event.get(), nullptr),
                    "record an event");
  }
};

#ifdef RESTRIDE_WITH_CUB
// The arguments of CopyBatched for one set of buffers.
struct Batch {
  Memory memory;
  RowTables tables;
};

absl::StatusOr<Batch> UploadRows(const Backend& backend,
                                 const std::vector<Row>& rows) {
  const size_t count = rows.size();
  const int64_t bytes = count * (2 * sizeof(void*) + sizeof(uint32_t));
  RESTRIDE_ASSIGN_OR_RETURN(const Memory memory, AllocateOn(backend, bytes));
  const auto columns = [&](std::byte* base) {
    auto* const from = reinterpret_cast<const void**>(base);
    auto* const to = reinterpret_cast<void**>(base) + count;
    return std::tuple(from, to, reinterpret_cast<uint32_t*>(to + count));
  };
  RESTRIDE_RETURN_IF_ERROR(
      Produce(backend, memory.get(), bytes, [&](std::byte* host) {
        const auto [from, to, sizes] = columns(host);
        for (size_t i = 0; i < count; ++i) {
          from[i] = rows[i].from;
          to[i] = rows[i].to;
          sizes[i] = static_cast<uint32_t>(rows[i].bytes);
        }
      }));
  const auto [from, to, sizes] = columns(memory.get());
  return Batch{memory, {from, to, sizes, static_cast<int64_t>(count)}};
}
#endif

class GpuPlatform : public RuntimePlatform {
 public:
  GpuPlatform(const std::shared_ptr<const gpu::Runtime>& runtime,
              const vendor::DeviceProperties& device)
      : RuntimePlatform(runtime,
                        absl::StrCat(vendor::kVendorName, ": ", device.name)),
        l2_bytes_(device.l2CacheSize),
        scratch_(backend()) {}

  const Clock* clock() const override { return &clock_; }
  int64_t rotation_bytes() const override { return 4 * l2_bytes_; }

  absl::StatusOr<std::vector<Contender>> PlainCopies(
      const Instance& instance) override {
    RESTRIDE_ASSIGN_OR_RETURN(const CopyBuffers buffers,
                              scratch_.For(instance));
    const auto enter = [&](const char* name, auto copy) {
      return Repeating(name, instance.sets(), [=](int set) {
        const int64_t at = set * buffers.pitch;
        return ToStatus(copy(buffers.from + at, buffers.to + at), "copy");
      });
    };
    const size_t bytes = buffers.bytes;
    const auto kernel = [=](bool unrolled) {
      return [=](const void* from, void* to) {
        return CopyChunks(from, to, bytes, unrolled);
      };
    };
    const auto library = [=](const void* from, void* to) {
      return RESTRIDE_API(MemcpyAsync)(
          to, from, bytes, RESTRIDE_API(MemcpyDeviceToDevice), nullptr);
    };
    return std::vector<Contender>{enter("device memcpy", library),
                                  enter("copy kernel", kernel(false)),
                                  enter("unrolled copy kernel", kernel(true))};
  }

  std::optional<Contender> BareCall(const Instance&) const override {
    return Repeating("bare launch", 1,
                     [](int) { return ToStatus(LaunchNothing(), "launch"); });
  }

#ifdef RESTRIDE_WITH_CUB
  // CUB's tables and its scratch are made beforehand, which favours it.
  absl::StatusOr<std::vector<Contender>> VendorPeers(
      const Instance& instance) const override {
    if (instance.workload().computes() ||
        instance.touched_bytes() > UINT32_MAX) {
      return std::vector<Contender>();
    }
    std::vector<Batch> batches;
    for (int set = 0; set < instance.sets(); ++set) {
      const std::vector<Row> rows = RowsOf(instance, set);
      if (rows.empty()) return std::vector<Contender>();
      RESTRIDE_ASSIGN_OR_RETURN(batches.emplace_back(),
                                UploadRows(backend(), rows));
    }
    size_t needed = 0;
    RESTRIDE_RETURN_IF_ERROR(ToStatus(
        CopyBatched(batches[0].tables, nullptr, needed), "size CUB's scratch"));
    RESTRIDE_ASSIGN_OR_RETURN(const Memory scratch,
                              AllocateOn(backend(), needed));
    return std::vector{Repeating("cub/Batched", instance.sets(), [=](int set) {
      size_t bytes = needed;
      return ToStatus(CopyBatched(batches[set].tables, scratch.get(), bytes),
                      "run CUB's copy");
    })};
  }
#endif

 private:
  int64_t l2_bytes_;
  Scratch scratch_;
  EventClock clock_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Platform>> OpenGpu() {
  RESTRIDE_ASSIGN_OR_RETURN(const auto runtime, vendor::MakeRuntime(0));
  vendor::DeviceProperties device = {};
  RESTRIDE_RETURN_IF_ERROR(ToStatus(
      RESTRIDE_API(GetDeviceProperties)(&device, 0), "describe the device"));
  return std::make_unique<GpuPlatform>(runtime, device);
}

}  // namespace restride::benchmarks::RESTRIDE_VENDOR
