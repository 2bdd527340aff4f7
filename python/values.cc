#include "restride/python/values.h"

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "restride/python/errors.h"

namespace restride::python {
namespace {

[[noreturn]] void RaiseType(nb::handle value, const char* name,
                            const char* wanted) {
  Raise(PyExc_TypeError, name, " must be ", wanted, ", not ", TypeName(value));
}

std::string_view TextOf(nb::handle string) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(string.ptr(), &size);
  if (text == nullptr) nb::raise_python_error();
  return {text, static_cast<size_t>(size)};
}

DType LookUpDType(nb::handle value) {
  const nb::object name =
      nb::module_::import_("restride._frameworks").attr("dtype_name")(value);
  std::optional<DType> dtype = ParseCommonName(TextOf(name));
  if (!dtype) dtype = ParseDType(TextOf(name));
  if (!dtype)
    Raise(PyExc_TypeError, nb::repr(value).c_str(),
          " is not a dtype that restride has");
  return *dtype;
}

Scalar IntegerScalar(nb::handle value, DType dtype) {
  const bool is_signed = CommonName(dtype)[0] == 'i';
  const int bits =
      dtype == DType::kBool ? 1 : 8 * SizeOf(dtype) - int{is_signed};
  const nb::object number = Steal(PyNumber_Index(value.ptr()));
  // In range, the bits above the magnitude only repeat the sign.
  const nb::object above = number >> nb::int_(bits);
  if (!above.equal(nb::int_(0)) && !(is_signed && above.equal(nb::int_(-1)))) {
    Raise(PyExc_ValueError, nb::repr(number).c_str(), " is out of range for ",
          CommonName(dtype));
  }
  // Its low bytes come first, on every machine that the library runs on.
  const uint64_t word = PyLong_AsUnsignedLongLongMask(number.ptr());
  return Scalar::FromBits(dtype, &word);
}

}  // namespace

int64_t ToInt(nb::handle value, const char* name, Huge huge) {
  if (!PyLong_CheckExact(value.ptr()) && !PyIndex_Check(value.ptr())) {
    RaiseType(value, name, "an integer");
  }
  int overflow = 0;
  const int64_t result = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (result == -1 && PyErr_Occurred() != nullptr) nb::raise_python_error();
  if (overflow == 0) return result;
  if (huge == Huge::kRefuse)
    Raise(PyExc_ValueError, name, " must fit in 64 bits");
  using Limits = std::numeric_limits<int64_t>;
  return overflow > 0 ? Limits::max() : Limits::min();
}

bool IsInt(nb::handle value) {
  // An array of any rank has __index__.
  if (PyLong_CheckExact(value.ptr())) return true;
  if (!PyIndex_Check(value.ptr())) return false;
  return nb::getattr(value, "ndim", nb::int_(0)).equal(nb::int_(0));
}

Dims ToInts(nb::handle values, const char* name, Huge huge) {
  if (IsInt(values)) return {ToInt(values, name, huge)};
  Dims result;
  for (const nb::handle value : ToTuple(values, name)) {
    result.push_back(ToInt(value, name, huge));
  }
  return result;
}

nb::object FromInts(absl::Span<const int64_t> values) {
  nb::object tuple = Steal(PyTuple_New(values.size()));
  for (size_t i = 0; i < values.size(); ++i) {
    PyTuple_SetItem(tuple.ptr(), i,
                    Steal(PyLong_FromLongLong(values[i])).release().ptr());
  }
  return tuple;
}

nb::tuple ToTuple(nb::handle values, const char* name) {
  if (!PyList_CheckExact(values.ptr()) && !PySequence_Check(values.ptr()) &&
      !PyIter_Check(values.ptr()) && !nb::hasattr(values, "__iter__")) {
    RaiseType(values, name, "a sequence");
  }
  return nb::steal<nb::tuple>(Steal(PySequence_Tuple(values.ptr())).release());
}

size_t ToChoice(nb::handle value, const char* name,
                std::initializer_list<std::string_view> choices) {
  if (!nb::isinstance<nb::str>(value)) RaiseType(value, name, "a string");
  const std::string_view text = TextOf(value);
  for (size_t i = 0; i < choices.size(); ++i) {
    if (choices.begin()[i] == text) return i;
  }
  Raise(PyExc_ValueError, name, " is '", text, "', but must be one of '",
        absl::StrJoin(choices, "', '"), "'");
}

const char* CommonName(DType dtype) {
  static constexpr const char* kNames[kNumDTypes] = {
      "bool",          "int8",       "uint8",   "int16",     "uint16",
      "int32",         "uint32",     "int64",   "uint64",    "float16",
      "bfloat16",      "float32",    "float64", "complex64", "complex128",
      "float8_e4m3fn", "float8_e5m2"};
  return kNames[static_cast<int>(dtype)];
}

std::optional<DType> ParseCommonName(std::string_view name) {
  for (const DType dtype : AllDTypes()) {
    if (name == CommonName(dtype)) return dtype;
  }
  return std::nullopt;
}

DType ToDType(nb::handle value) {
  // By identity, since one framework's dtype may raise when compared with
  // another's. The references are never released.
  struct Seen {
    nb::handle value;
    DType dtype;
  };
  static std::array<Seen, 16> recent;
  static size_t oldest = 0;
  for (const Seen& seen : recent) {
    if (seen.value.is(value)) return seen.dtype;
  }
  const Seen found = {value, LookUpDType(value)};
  value.inc_ref();
  std::exchange(recent[oldest++ % recent.size()], found).value.dec_ref();
  return found.dtype;
}

Scalar ToScalar(nb::handle value, DType dtype) {
  if (!value) return {};
  if (!PyNumber_Check(value.ptr())) RaiseType(value, "the value", "a number");
  if (IsComplex(dtype)) {
    const nb::object number =
        nb::handle(reinterpret_cast<PyObject*>(&PyComplex_Type))(value);
    const std::complex<double> parts(PyComplex_RealAsDouble(number.ptr()),
                                     PyComplex_ImagAsDouble(number.ptr()));
    return dtype == DType::kC128 ? Scalar(parts)
                                 : Scalar(std::complex<float>(parts));
  }
  // numpy.bool is no index.
  if (dtype == DType::kBool && !PyIndex_Check(value.ptr()))
    return ToBool(value, false);
  if (dtype <= DType::kU64) return IntegerScalar(value, dtype);
  const double number = PyFloat_AsDouble(value.ptr());
  if (number == -1 && PyErr_Occurred() != nullptr) nb::raise_python_error();
  return Scalar::Converted(number, dtype);
}

}  // namespace restride::python
