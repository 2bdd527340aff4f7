// Python exceptions, which travel through this package as nb::python_error.

#ifndef RESTRIDE_PYTHON_ERRORS_H_
#define RESTRIDE_PYTHON_ERRORS_H_

#include <string>
#include <utility>

#include "absl/base/attributes.h"
#include "absl/base/optimization.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "nanobind/nanobind.h"

namespace restride::python {

namespace nb = nanobind;

template <typename... Parts>
[[noreturn]] ABSL_ATTRIBUTE_COLD ABSL_ATTRIBUTE_NOINLINE void Raise(
    PyObject* type, const Parts&... parts) {
  PyErr_SetString(type, absl::StrCat(parts...).c_str());
  nb::raise_python_error();
}

[[noreturn]] ABSL_ATTRIBUTE_COLD inline void Raise(const absl::Status& error) {
  Raise(absl::IsInvalidArgument(error)     ? PyExc_ValueError
        : absl::IsOutOfRange(error)        ? PyExc_IndexError
        : absl::IsResourceExhausted(error) ? PyExc_MemoryError
                                           : PyExc_RuntimeError,
        error.message());
}

inline void Check(const absl::Status& status) {
  if (ABSL_PREDICT_FALSE(!status.ok())) Raise(status);
}

// The reference lasts as long as the argument does.
template <typename T>
T&& Unwrap(absl::StatusOr<T>&& result) {
  Check(result.status());
  return *std::move(result);
}

// Takes the result of a C API call that returns a new reference.
inline nb::object Steal(PyObject* result) {
  if (result == nullptr) nb::raise_python_error();
  return nb::steal(result);
}

inline std::string TypeName(nb::handle object) {
  return nb::inst_name(object).c_str();
}

}  // namespace restride::python

#endif  // RESTRIDE_PYTHON_ERRORS_H_
