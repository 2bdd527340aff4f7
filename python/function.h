// Module functions that take their arguments as plain handles. A whole call of
// numpy.copyto costs about what a general binder spends on keyword arguments,
// so these parse their own.

#ifndef RESTRIDE_PYTHON_FUNCTION_H_
#define RESTRIDE_PYTHON_FUNCTION_H_

#include <array>
#include <cstddef>
#include <exception>
#include <new>
#include <string>
#include <string_view>
#include <vector>

#include "absl/base/attributes.h"
#include "restride/python/errors.h"

namespace restride::python {

// In the order of the signature. One that is left out is null, and so is None
// where that is the default.
using Arguments = std::array<nb::handle, 8>;

// For a structured binding.
template <size_t kCount>
std::array<nb::handle, kCount> First(const Arguments& arguments) {
  std::array<nb::handle, kCount> first;
  for (size_t i = 0; i < kCount; ++i) first[i] = arguments[i];
  return first;
}

class Signature {
 public:
  // As in "concat(xs, axis=0, *, out=None)".
  explicit Signature(std::string_view text);

  const std::string& name() const { return name_; }

  void Parse(PyObject* const* values, size_t positional, PyObject* keywords,
             Arguments& arguments) const;

 private:
  size_t Find(PyObject* keyword) const;
  ABSL_ATTRIBUTE_COLD size_t FindByText(PyObject* keyword) const;

  std::string name_;
  std::vector<nb::object> parameters_;  // Their names, interned.
  // A bit for each parameter.
  unsigned required_ = 0;
  unsigned defaults_to_none_ = 0;
  size_t max_positional_ = 0;
};

// Runs `body` for a caller that is C: an exception becomes a null result.
template <typename Body>
PyObject* Guarded(Body body) noexcept {
  try {
    return body().release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

using FastCall = PyObject* (*)(PyObject*, PyObject* const*, Py_ssize_t,
                               PyObject*);

// The result lasts as long as the process.
const Signature* AddFunction(nb::module_& module, FastCall call,
                             std::string_view signature, std::string_view doc);

template <nb::object (*kFunction)(const Arguments&)>
void Define(nb::module_& module, std::string_view signature,
            std::string_view doc) {
  static const Signature* parsed = nullptr;
  const FastCall call = [](PyObject* /*module*/, PyObject* const* values,
                           Py_ssize_t positional, PyObject* keywords) {
    return Guarded([&] {
      Arguments arguments;
      parsed->Parse(values, positional, keywords, arguments);
      return kFunction(arguments);
    });
  };
  parsed = AddFunction(module, call, signature, doc);
}

}  // namespace restride::python

#endif  // RESTRIDE_PYTHON_FUNCTION_H_
