#include "restride/python/call.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "absl/base/attributes.h"
#include "absl/status/status.h"
#include "restride/kernels/dlpack.h"
#include "restride/kernels/tensor.h"
#include "restride/python/errors.h"
#include "restride/python/values.h"
#include "restride/shape/infer_join.h"
#include "restride/shape/status.h"

namespace restride::python {
namespace {

// Says which operand a framework would not export. Frameworks refuse with a
// BufferError or a RuntimeError, but to the caller it is a bad argument.
[[noreturn]] ABSL_ATTRIBUTE_COLD ABSL_ATTRIBUTE_NOINLINE void RaiseRefusal(
    nb::python_error& error, std::string_view op, Operand name) {
  PyObject* type = nullptr;
  if (error.matches(PyExc_TypeError) || error.matches(PyExc_AttributeError)) {
    type = PyExc_TypeError;
  } else if (error.matches(PyExc_ValueError) ||
             error.matches(PyExc_BufferError) ||
             error.matches(PyExc_RuntimeError)) {
    type = PyExc_ValueError;
  } else {
    throw;
  }
  const nb::str text(error.value());
  const std::string_view words = text.c_str();
  // PyTorch's messages go on with a C++ stack.
  Raise(type, op, ": ", name, ": ", words.substr(0, words.find('\n')));
}

// The first write to a new result faults its pages in, which with small pages
// takes several times as long as the op. NumPy gives this advice itself;
// PyTorch does not.
void AdviseHugePages(const View& view) {
#ifdef MADV_HUGEPAGE
  constexpr uintptr_t kHugePage = 2 << 20;
  const auto address = reinterpret_cast<uintptr_t>(view.data());
  const uintptr_t begin = (address + kHugePage - 1) & ~(kHugePage - 1);
  const uintptr_t end = (address + view.storage_bytes()) & ~(kHugePage - 1);
  if (begin < end && view.storage_bytes() >= int64_t{2 * kHugePage} &&
      view.device() == Device{}) {
    madvise(reinterpret_cast<void*>(begin), end - begin, MADV_HUGEPAGE);
  }
#endif
}

// An allocator may give an array less memory at the address that it had.
bool StillCovers(const DLTensor& array, const Origin& origin) {
  const ConstView now = DLPackSource(array);
  return now.ok() && now.span_begin() == origin.span_begin &&
         now.span_end() >= origin.span_end;
}

// Converts to the result of a function, which is thereby built in place.
template <typename Function>
struct ResultOf {
  // NOLINTNEXTLINE(google-explicit-constructor)
  operator std::invoke_result_t<Function>() const { return function(); }
  Function function;
};
template <typename Function>
ResultOf(Function) -> ResultOf<Function>;

}  // namespace

inline const Framework& Call::Export(nb::handle array, Operand name,
                                     Exported& exported) const {
  try {
    const Framework& framework = Framework::Of(array);
    framework.Export(array, exported);
    return framework;
  } catch (nb::python_error& error) {
    RaiseRefusal(error, op_, name);
  }
}

ABSL_ATTRIBUTE_NOINLINE void Call::CheckWritable(uint64_t flags, bool versioned,
                                                 Operand name) const {
  if (!versioned) {
    Raise(PyExc_ValueError, op_, ": ", name,
          " is read-only: it comes in an unversioned DLPack capsule, as JAX's "
          "immutable arrays do");
  }
  const absl::Status status = CheckDLPackWritable(flags);
  if (!status.ok()) Raise(Prefixed(status, op_, ": ", name));
}

inline void Call::Enrol(const ConstView& view, const Framework& framework,
                        nb::handle array, Access access) {
  if (framework_ == nullptr) {
    framework_ = &framework;
    like_ = array;
    device_ = view.device();
  }
  bytes_ += std::min(view.num_elements() * view.element_bytes(), kBriefBytes);
  // The op refuses an operand that is on another device.
  if (device_.kind != DeviceKind::kCpu && view.device() == device_)
    AddStreamOf(framework);
  if (access == Access::kWrite && framework.counts_writes() &&
      !array.is_none()) {
    written_.emplace_back(&framework, array);
  }
}

ABSL_ATTRIBUTE_NOINLINE void Call::AddStreamOf(const Framework& framework) {
  if (std::exchange(last_asked_, &framework) == &framework) return;
  // Otherwise the framework might reuse an array's memory while the op reads
  // it.
  must_wait_ |= !framework.has_streams();
  AddStream(framework.CurrentStream(device_));
}

void Call::AddStream(void* stream) {
  // CUDA's default stream is both 0 and 1.
  if (device_.kind == DeviceKind::kCuda && stream == reinterpret_cast<void*>(1))
    stream = nullptr;
  if (std::find(streams_.begin(), streams_.end(), stream) == streams_.end()) {
    streams_.push_back(stream);
  }
}

template <typename ViewType>
inline ViewType Call::ImportArray(nb::handle array, Operand name,
                                  Access access) {
  Exported exported;
  const Framework& framework = Export(array, name, exported);
  if (access == Access::kWrite && exported.flags != 0) {
    CheckWritable(exported.flags, exported.versioned, name);
  }
  ViewType view = [&] {
    if constexpr (std::is_same_v<ViewType, View>) {
      return DLPackDestination(exported.tensor);
    } else {
      return DLPackSource(exported.tensor);
    }
  }();
  if (!view.ok()) Raise(Prefixed(view.status(), op_, ": ", name));
  if (exported.capsule) held_.push_back(std::move(exported.capsule));
  Enrol(view, framework, array, access);
  return view;
}

ABSL_ATTRIBUTE_NOINLINE const View& Call::ImportView(const ViewObject& object,
                                                     Operand name,
                                                     Access access) {
  const Origin& origin = *object.origin;
  const Framework& framework = *origin.framework;
  if (access == Access::kWrite && origin.flags != 0) {
    CheckWritable(origin.flags, origin.versioned, name);
  }
  const bool orders_by_export =
      object.view.device().kind != DeviceKind::kCpu && !framework.has_streams();
  if ((framework.resizes() || orders_by_export) && !object.array.is_none()) {
    Exported exported;
    Export(object.array, name, exported);
    if (framework.resizes() && object.view.num_elements() > 0 &&
        !StillCovers(exported.tensor, origin)) {
      Raise(PyExc_ValueError, op_, ": ", name,
            " is a view of an array that has since been given other memory");
    }
  }
  Enrol(object.view, framework, object.array, access);
  return object.view;
}

template <typename ViewType>
inline ViewType Call::Import(nb::handle object, Operand name, Access access) {
  if (const ViewObject* view = ViewObject::From(object))
    return ImportView(*view, name, access);
  return ImportArray<ViewType>(object, name, access);
}

[[gnu::flatten]] ConstView Call::Source(nb::handle object, Operand name) {
  return Import<ConstView>(object, name, Access::kRead);
}

[[gnu::flatten]] View Call::Destination(nb::handle object, Operand name) {
  return Import<View>(object, name, Access::kWrite);
}

nb::object Call::MakeView(nb::handle object) {
  if (ViewObject::From(object) != nullptr) return nb::borrow(object);
  Exported exported;
  const Framework& framework = Export(object, {"the array"}, exported);
  const View view = DLPackDestination(exported.tensor);
  return ViewObject::Make(
      view, object,
      std::make_shared<const Origin>(
          Origin{&framework, std::move(exported.capsule), view.span_begin(),
                 view.span_end(), exported.flags, exported.versioned}));
}

template <typename ViewType>
[[gnu::flatten]] nb::tuple Call::ImportAll(nb::handle objects, Access access,
                                           Views<ViewType>& views) {
  const bool reads = access == Access::kRead;
  const char* const role = reads ? "input" : "output";
  nb::tuple items = ToTuple(objects, reads ? "xs" : "out");
  const int64_t count = Py_SIZE(items.ptr());
  Check(CheckOperandCount(op_, role, count));
  views.reserve(count);
  for (int64_t i = 0; i < count; ++i) {
    views.emplace_back(ResultOf{[&] {
      return Import<ViewType>(PyTuple_GetItem(items.ptr(), i), {role, i},
                              access);
    }});
  }
  return items;
}

void Call::Sources(nb::handle objects, Views<ConstView>& views) {
  held_.push_back(ImportAll(objects, Access::kRead, views));
}

nb::tuple Call::Destinations(nb::handle objects, Views<View>& views) {
  return ImportAll(objects, Access::kWrite, views);
}

View Call::Allocate(const Shape& shape, DType dtype, nb::object& result) {
  result = framework_->Allocate(like_, device_, shape, dtype);
  if (result.is_none()) {
    adopts_ = true;
    return AllocateOwn(shape, dtype, result);
  }
  return ImportNew(result, dtype);
}

View Call::ImportNew(nb::handle array, DType dtype) {
  View view = ImportArray<View>(array, kTheOutput, Access::kWriteNew);
  if (view.dtype() != dtype) {
    Raise(PyExc_TypeError, op_, ": a ", TypeName(array), " cannot hold ",
          CommonName(dtype));
  }
  AdviseHugePages(view);
  return view;
}

View Call::AllocateOwn(const Shape& shape, DType dtype, nb::object& result) {
  const Backend& backend =
      device_.kind == DeviceKind::kCpu ? Cpu() : Gpu::Of(device_).backend();
  Origin origin = {framework_};
  origin.buffer = Unwrap(Tensor::Allocate(backend, dtype, shape));
  const View view = origin.buffer;
  result = ViewObject::Make(view, nb::none(),
                            std::make_shared<const Origin>(std::move(origin)));
  Enrol(view, *framework_, nb::none(), Access::kWriteNew);
  AdviseHugePages(view);
  return view;
}

absl::Status Call::RunWithoutGil(Work work, DataErrors errors) const {
  if (device_.kind != DeviceKind::kCpu) {
    return Gpu::Of(device_).Run(
        streams_, must_wait_ || errors == DataErrors::kRaised, work);
  }
  const CpuBackend cpu = Cpu();
  const nb::gil_scoped_release released;
  return work(cpu);
}

void Call::MarkWritten() {
  for (auto run = written_.begin(); run != written_.end();) {
    const Framework* const framework = run->first;
    const auto end = std::find_if(run, written_.end(), [&](const auto& entry) {
      return entry.first != framework;
    });
    const nb::object arrays = Steal(PyTuple_New(end - run));
    for (Py_ssize_t i = 0; run != end; ++run, ++i) {
      PyTuple_SetItem(arrays.ptr(), i, run->second.inc_ref().ptr());
    }
    framework->MarkWritten(arrays);
  }
}

}  // namespace restride::python
