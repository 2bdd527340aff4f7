#include "restride/python/numpy.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "absl/base/attributes.h"
#include "absl/types/span.h"
#include "dlpack/dlpack.h"
#include "restride/kernels/dlpack.h"
#include "restride/python/errors.h"
#include "restride/python/values.h"

namespace restride::python {
namespace {

static_assert(sizeof(Py_ssize_t) == sizeof(int64_t));

// Places in the API table.
constexpr int kGetAbiVersion = 0;
constexpr int kArrayType = 2;
constexpr int kNewFromDescr = 94;

constexpr int kWriteable = 0x400;

// Strides that are not whole elements pass only if they are never followed.
ABSL_ATTRIBUTE_COLD ABSL_ATTRIBUTE_NOINLINE void CheckUnfollowed(
    const int64_t* extents, absl::Span<const int64_t> byte_strides, int bytes) {
  bool ragged = false;
  for (size_t axis = 0; axis < byte_strides.size(); ++axis) {
    if (extents[axis] == 0) return;
    ragged |= byte_strides[axis] % bytes != 0 && extents[axis] > 1;
  }
  if (!ragged) return;
  Raise(PyExc_ValueError, "strides of ", Listed{byte_strides},
        " bytes are not whole elements of ", bytes);
}

}  // namespace

// The leading fields of PyArray_Descr and of PyArrayObject.
struct NumPy::Descriptor {
  PyObject head;
  PyObject* scalar_type;
  char kind;
  char code;
  char byte_order;
  char flags;
  int number;
};
struct NumPy::Array {
  PyObject head;
  void* data;
  int rank;
  int64_t* extents;
  int64_t* byte_strides;
  PyObject* base;
  Descriptor* descriptor;
  int flags;
};

std::unique_ptr<NumPy> NumPy::Open(nb::handle api, nb::object make_dtype) {
  auto numpy = std::make_unique<NumPy>();
  numpy->api_ = static_cast<void**>(PyCapsule_GetPointer(api.ptr(), nullptr));
  if (numpy->api_ == nullptr) nb::raise_python_error();
  const unsigned version =
      reinterpret_cast<unsigned (*)()>(numpy->api_[kGetAbiVersion])();
  if (version != 0x01000009 && version != 0x02000000) return nullptr;
  numpy->make_dtype_ = std::move(make_dtype);
  return numpy;
}

DLDataType NumPy::LookUp(Descriptor* descriptor) {
  const nb::handle object(&descriptor->head);
  const std::optional<DType> dtype =
      ParseCommonName(nb::str(object.attr("name")).c_str());
  if (!dtype || descriptor->byte_order == '>') {
    Raise(PyExc_TypeError, nb::repr(object).c_str(),
          " is not a dtype that restride has");
  }
  const auto number = static_cast<size_t>(descriptor->number);
  if (number < types_.size()) types_[number] = ToDLPack(*dtype);
  return ToDLPack(*dtype);
}

uint64_t NumPy::Describe(nb::handle object, DLTensor& tensor,
                         int64_t* strides) {
  const Array& array = *reinterpret_cast<const Array*>(object.ptr());
  const auto number = static_cast<size_t>(array.descriptor->number);
  const bool known = number < types_.size() && types_[number].bits != 0 &&
                     array.descriptor->byte_order != '>';
  const DLDataType type = known ? types_[number] : LookUp(array.descriptor);
  tensor = {array.data,    {kDLCPU, 0}, array.rank, type,
            array.extents, strides,     0};

  const int bytes = type.bits / 8;
  const int shift = __builtin_ctz(bytes);
  const int64_t* const byte_strides = array.byte_strides;
  const auto rank = static_cast<size_t>(array.rank);
  int64_t bits = 0;
  for (size_t axis = 0; axis < rank; ++axis) {
    bits |= byte_strides[axis];
    strides[axis] = byte_strides[axis] >> shift;
  }
  if ((bits & (bytes - 1)) != 0)
    CheckUnfollowed(array.extents, {byte_strides, rank}, bytes);
  return (array.flags & kWriteable) != 0 ? 0 : DLPACK_FLAG_BITMASK_READ_ONLY;
}

nb::object NumPy::Allocate(const Shape& shape, DType dtype) {
  nb::object& descriptor = descriptors_[static_cast<int>(dtype)];
  if (!descriptor) descriptor = make_dtype_(CommonName(dtype));
  // It takes over a reference to the descriptor.
  using NewFromDescr =
      PyObject* (*)(void* type, PyObject* descriptor, int rank,
                    const int64_t* extents, const int64_t* strides, void* data,
                    int flags, PyObject* parent);
  return Steal(reinterpret_cast<NewFromDescr>(api_[kNewFromDescr])(
      api_[kArrayType], descriptor.inc_ref().ptr(), shape.rank(), shape.begin(),
      nullptr, nullptr, 0, nullptr));
}

}  // namespace restride::python
