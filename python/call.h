// One call of an op: it imports the operands, allocates what is missing, and
// runs the op on the device and the streams of their frameworks.

#ifndef RESTRIDE_PYTHON_CALL_H_
#define RESTRIDE_PYTHON_CALL_H_

#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "restride/kernels/operands.h"
#include "restride/kernels/view.h"
#include "restride/python/backends.h"
#include "restride/python/errors.h"
#include "restride/python/framework.h"
#include "restride/python/view_object.h"

namespace restride::python {

template <typename ViewType>
using Views = absl::InlinedVector<ViewType, 4>;

// Whether an op can find an error in its data, and if so whether a GPU is
// waited for to raise it.
enum class DataErrors : uint8_t { kNone, kRaised, kDeferred };

// The first operand chooses the device, the stream and the framework of any
// result. Whatever is imported must outlive the call, as arguments do.
class Call {
 public:
  // `op` is the name in errors, as C++ spells it.
  explicit Call(std::string_view op) : op_(op) {}

  // Each takes an array or a view, and raises rather than return a failed view.
  ConstView Source(nb::handle object, Operand name = kTheInput);
  View Destination(nb::handle object, Operand name = kTheOutput);
  // Neither writes nor checks that it could.
  nb::object MakeView(nb::handle object);

  // These take a sequence. The second returns its items.
  void Sources(nb::handle objects, Views<ConstView>& views);
  nb::tuple Destinations(nb::handle objects, Views<View>& views);

  // Allocates a dense array, and sets `result` to what Finish is to be given.
  View Allocate(const Shape& shape, DType dtype, nb::object& result);
  // The same, as a restride.View of memory that no framework owns.
  View AllocateOwn(const Shape& shape, DType dtype, nb::object& result);

  // `out` if it is given, and otherwise a new array of the shape that `infer`
  // returns. Sets `result`, as Allocate does.
  template <typename Infer>
  View Output(nb::handle out, DType dtype, Infer infer, nb::object& result) {
    if (!out) return Allocate(infer(), dtype, result);
    result = nb::borrow(out);
    return Destination(out);
  }

  // Puts a question to the back end, which queues nothing.
  void Ask(Work question) const {
    Check(device_.kind == DeviceKind::kCpu
              ? question(Cpu())
              : Gpu::Of(device_).Run({nullptr}, /*wait=*/false, question));
  }

  // Has the work on a GPU be ordered with one more stream.
  void AddStream(void* stream);

  // Runs `work(backend)`, and raises its error.
  template <typename Function>
  void Run(Function work, DataErrors errors = DataErrors::kNone) {
    const bool brief = device_.kind == DeviceKind::kCpu && bytes_ < kBriefBytes;
    const absl::Status status =
        brief ? work(Cpu()) : RunWithoutGil(work, errors);
    // A data error comes after the rest has been written.
    if (!written_.empty() && (status.ok() || errors != DataErrors::kNone))
      MarkWritten();
    Check(status);
  }

  // Has every other stream wait for the first, and queues nothing.
  void Release() const { Check(Gpu::Of(device_).Release(streams_)); }

  // The finished array, for a result that has been written.
  nb::object Finish(nb::object result) const {
    return adopts_ ? framework_->Adopt(like_, result) : std::move(result);
  }

 private:
  // While its operands total less, an op takes a few microseconds, and getting
  // the GIL back from another thread could take a thousand times that.
  static constexpr int64_t kBriefBytes = 128 << 10;

  enum class Access : uint8_t { kRead, kWrite, kWriteNew };

  template <typename ViewType>
  ViewType Import(nb::handle object, Operand name, Access access);
  template <typename ViewType>
  ViewType ImportArray(nb::handle array, Operand name, Access access);
  const View& ImportView(const ViewObject& object, Operand name, Access access);
  View ImportNew(nb::handle array, DType dtype);
  template <typename ViewType>
  nb::tuple ImportAll(nb::handle objects, Access access,
                      Views<ViewType>& views);

  const Framework& Export(nb::handle array, Operand name,
                          Exported& exported) const;
  void CheckWritable(uint64_t flags, bool versioned, Operand name) const;
  void Enrol(const ConstView& view, const Framework& framework,
             nb::handle array, Access access);
  void AddStreamOf(const Framework& framework);

  absl::Status RunWithoutGil(Work work, DataErrors errors) const;
  void MarkWritten();

  std::string_view op_;
  // Of the first operand.
  const Framework* framework_ = nullptr;
  nb::handle like_;
  Device device_;
  // Of the operands, each counted up to kBriefBytes.
  int64_t bytes_ = 0;
  bool adopts_ = false;
  bool must_wait_ = false;
  const Framework* last_asked_ = nullptr;
  absl::InlinedVector<void*, 2> streams_;
  absl::InlinedVector<nb::object, 4> held_;
  absl::InlinedVector<std::pair<const Framework*, nb::handle>, 2> written_;
};

}  // namespace restride::python

#endif  // RESTRIDE_PYTHON_CALL_H_
