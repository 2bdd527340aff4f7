#include "restride/python/framework.h"

#include <array>
#include <unordered_map>

#include "dlpack/dlpack.h"
#include "restride/kernels/dlpack.h"
#include "restride/python/capsule.h"
#include "restride/python/errors.h"
#include "restride/python/values.h"

namespace restride::python {
namespace {

// The table of version 1.x in a type's __dlpack_c_exchange_api__, if any.
const DLPackExchangeAPI* FindExchangeApi(nb::handle capsule) {
  constexpr const char* kName = "dlpack_exchange_api";
  if (!PyCapsule_IsValid(capsule.ptr(), kName)) return nullptr;
  const auto* header = static_cast<const DLPackExchangeAPIHeader*>(
      PyCapsule_GetPointer(capsule.ptr(), kName));
  while (header != nullptr && header->version.major != 1)
    header = header->prev_api;
  return reinterpret_cast<const DLPackExchangeAPI*>(header);
}

nb::handle InternedName(DType dtype) {
  static std::array<PyObject*, kNumDTypes> names;
  PyObject*& name = names[static_cast<int>(dtype)];
  if (name == nullptr)
    name = Steal(PyUnicode_InternFromString(CommonName(dtype))).release().ptr();
  return name;
}

}  // namespace

Framework::Framework(nb::handle type)
    : adaptor_(
          nb::module_::import_("restride._frameworks").attr("adapt")(type)),
      check_(adaptor_.attr("check")),
      empty_(adaptor_.attr("empty")),
      empty_on_cpu_(adaptor_.attr("empty_on_cpu")),
      mark_written_(adaptor_.attr("mark_written")) {
  if (const nb::object api = adaptor_.attr("numpy_api"); !api.is_none()) {
    numpy_ = NumPy::Open(api, adaptor_.attr("dtype"));
  }
  if (const nb::object library = adaptor_.attr("libtorch");
      !library.is_none()) {
    torch_ = Torch::Open(nb::str(library).c_str(), adaptor_.attr("sample")());
  }
  exchange_ = FindExchangeApi(nb::getattr(adaptor_, "exchange_api"));
  writable_ = nb::cast<bool>(adaptor_.attr("writable"));
  resizes_ = nb::cast<bool>(adaptor_.attr("resizes"));
  has_streams_ = exchange_ != nullptr || !adaptor_.attr("stream").is_none();
}

void Framework::LookUp(nb::handle array) {
  static auto& known = *new std::unordered_map<PyTypeObject*, Framework*>;
  PyTypeObject* const type = Py_TYPE(array.ptr());
  auto entry = known.find(type);
  if (entry == known.end()) {
    auto* const framework = new Framework(array.type());
    // So that no other type ever takes its address.
    array.type().inc_ref();
    entry = known.emplace(type, framework).first;
  }
  last_type_ = type;
  last_ = entry->second;
}

void Framework::ExportByDLPack(nb::handle array, Exported& exported) const {
  check_(array);
  if (writable_ && exchange_ != nullptr &&
      exchange_->dltensor_from_py_object_no_sync != nullptr) {
    if (exchange_->dltensor_from_py_object_no_sync(array.ptr(),
                                                   &exported.tensor) != 0) {
      nb::raise_python_error();
    }
    return;
  }
  if (exchange_ != nullptr) {
    DLManagedTensorVersioned* managed = nullptr;
    if (exchange_->managed_tensor_from_py_object_no_sync(array.ptr(),
                                                         &managed) != 0) {
      nb::raise_python_error();
    }
    exported.capsule = ToCapsule(DLPackTensor(managed));
  } else {
    exported.capsule = adaptor_.attr("export")(array);
  }

  // The capsule is held and not consumed, so it calls the deleter itself.
  if (const auto* managed =
          TensorIn<DLManagedTensorVersioned>(exported.capsule)) {
    Check(CheckDLPackVersion(managed->version));
    exported.tensor = managed->dl_tensor;
    exported.flags = managed->flags;
  } else if (const auto* legacy = TensorIn<DLManagedTensor>(exported.capsule)) {
    exported.tensor = legacy->dl_tensor;
    if (writable_) return;
    exported.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
    exported.versioned = false;
  } else {
    Raise(PyExc_TypeError, "__dlpack__ returned ",
          nb::repr(exported.capsule).c_str(),
          ", which is no unused DLPack capsule");
  }
}

nb::object Framework::Allocate(nb::handle like, Device device,
                               const Shape& shape, DType dtype) const {
  if (numpy_) return numpy_->Allocate(shape, dtype);
  const nb::object extents = FromInts(shape.dims());
  if (device.kind != DeviceKind::kCpu || empty_on_cpu_.is_none()) {
    return empty_(like, extents, InternedName(dtype));
  }
  nb::object& theirs = dtypes_[static_cast<int>(dtype)];
  if (!theirs) theirs = adaptor_.attr("dtype")(InternedName(dtype));
  return empty_on_cpu_(extents, FromInts(Unwrap(shape.RowMajorStrides())),
                       theirs);
}

nb::object Framework::Adopt(nb::handle like, nb::handle view) const {
  return adaptor_.attr("adopt")(like, view);
}

void* Framework::CurrentStream(Device device) const {
  void* stream = nullptr;
  if (exchange_ != nullptr) {
    if (exchange_->current_work_stream(ToDLPack(device).device_type,
                                       device.ordinal, &stream) != 0) {
      nb::raise_python_error();
    }
  } else if (has_streams_) {
    stream = PyLong_AsVoidPtr(adaptor_.attr("stream")(device.ordinal).ptr());
    if (PyErr_Occurred() != nullptr) nb::raise_python_error();
  }
  return stream;
}

}  // namespace restride::python
