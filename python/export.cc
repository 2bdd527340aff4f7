// View.__dlpack__, as the array API standard has it.

#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "dlpack/dlpack.h"
#include "restride/kernels/copy.h"
#include "restride/kernels/dlpack.h"
#include "restride/python/call.h"
#include "restride/python/capsule.h"
#include "restride/python/errors.h"
#include "restride/python/module.h"
#include "restride/python/values.h"
#include "restride/python/view_object.h"

namespace restride::python {
namespace {

// A consumer may call its deleter on any thread, and at any time.
std::shared_ptr<const void> OwnerOf(nb::handle self) {
  const ViewObject& view = *ViewObject::From(self);
  if (view.array.is_none())
    return std::make_shared<const Tensor>(view.origin->buffer);
  return {self.inc_ref().ptr(), [](PyObject* object) {
            if (!nb::is_alive()) return;
            const nb::gil_scoped_acquire gil;
            Py_DECREF(object);
          }};
}

// Whether the consumer wants its stream ordered; if so, adds it to the call.
bool AddConsumerStream(nb::handle stream, Device device, Call& call) {
  const int64_t number = stream.is_none() ? 0 : ToInt(stream, "stream");
  if (number == -1) return false;
  if (number < 0 || (device.kind == DeviceKind::kCpu && !stream.is_none())) {
    Raise(PyExc_ValueError, "__dlpack__: ", number, " is no stream of ",
          device);
  }
  call.AddStream(reinterpret_cast<void*>(number));
  return device.kind != DeviceKind::kCpu;
}

void RefuseNegativeStrides(const ConstView& view) {
  if (view.data() == view.span_begin() || view.num_elements() == 0) return;
  Raise(PyExc_BufferError, "__dlpack__: the view has strides ",
        Listed{view.strides()},
        ", and some consumers abort the process on a negative one; copy it "
        "first, with restride.copy()");
}

}  // namespace

nb::object ExportView(nb::handle self, nb::handle stream,
                      nb::handle max_version, nb::handle dl_device,
                      nb::handle copy) {
  Call call("__dlpack__");
  const ConstView view = call.Source(self, {"the view"});
  const DLDevice device = ToDLPack(view.device());
  if (!dl_device.is_none() && ToInts(dl_device, "dl_device") !=
                                  Dims{device.device_type, device.device_id}) {
    Raise(PyExc_BufferError, "__dlpack__: the view is on ", view.device(),
          ", and does not move between devices");
  }
  const Dims version =
      max_version.is_none() ? Dims() : ToInts(max_version, "max_version");
  const bool ordered = AddConsumerStream(stream, view.device(), call);

  nb::object exported = nb::borrow(self);
  uint64_t flags = 0;
  if (ToBool(copy, false)) {
    const View dense = call.AllocateOwn(view.shape(), view.dtype(), exported);
    call.Run([&](const Backend& on) { return Copy(on, view, dense); });
    flags = DLPACK_FLAG_BITMASK_IS_COPIED;
  } else {
    RefuseNegativeStrides(view);
    if (ordered) call.Release();
  }

  const ViewObject& object = *ViewObject::From(exported);
  const bool writable = CheckDLPackWritable(object.origin->flags).ok();
  if (!version.empty() && version[0] >= 1) {
    if (!writable) flags |= DLPACK_FLAG_BITMASK_READ_ONLY;
    return ToCapsule(
        Unwrap(ExportDLPack(object.view, OwnerOf(exported), flags)));
  }
  // What came in a legacy capsule loses nothing by leaving in one.
  if (!writable && object.origin->versioned) {
    Raise(PyExc_BufferError,
          "__dlpack__: the view is read-only, which only DLPack 1.0 and later "
          "can say");
  }
  return ToCapsule(Unwrap(ExportLegacyDLPack(object.view, OwnerOf(exported))));
}

}  // namespace restride::python
