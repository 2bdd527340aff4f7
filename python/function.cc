#include "restride/python/function.h"

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "restride/python/errors.h"

namespace restride::python {

Signature::Signature(std::string_view text)
    : name_(text.substr(0, text.find('('))) {
  text.remove_prefix(name_.size() + 1);
  text.remove_suffix(1);
  bool keyword_only = false;
  for (const std::string_view part :
       absl::StrSplit(text, ", ", absl::SkipEmpty())) {
    if (part == "*") {
      keyword_only = true;
      continue;
    }
    const std::string name(part.substr(0, part.find('=')));
    parameters_.push_back({Steal(PyUnicode_InternFromString(name.c_str())),
                           name == part, absl::EndsWith(part, "=None")});
    if (!keyword_only) ++max_positional_;
  }
}

size_t Signature::Find(PyObject* keyword) const {
  // A keyword that is spelled out at the call is interned too.
  for (size_t i = 0; i < parameters_.size(); ++i) {
    if (parameters_[i].name.ptr() == keyword) return i;
  }
  for (size_t i = 0; i < parameters_.size(); ++i) {
    if (parameters_[i].name.equal(nb::handle(keyword))) return i;
  }
  Raise(PyExc_TypeError, name_, "() got an unexpected keyword argument ",
        nb::repr(keyword).c_str());
}

void Signature::Parse(PyObject* const* values, size_t positional,
                      PyObject* keywords, Arguments& arguments) const {
  if (positional > max_positional_) {
    Raise(PyExc_TypeError, name_, "() takes at most ", max_positional_,
          " positional arguments, but got ", positional);
  }
  for (size_t i = 0; i < positional; ++i) arguments[i] = values[i];
  const Py_ssize_t named = keywords == nullptr ? 0 : Py_SIZE(keywords);
  for (Py_ssize_t i = 0; i < named; ++i) {
    const size_t place = Find(PyTuple_GetItem(keywords, i));
    if (arguments[place]) {
      Raise(PyExc_TypeError, name_, "() got two values for ",
            nb::repr(parameters_[place].name).c_str());
    }
    arguments[place] = values[positional + i];
  }
  nb::handle* argument = arguments.data();
  for (const Parameter& parameter : parameters_) {
    if (parameter.required && !*argument) {
      Raise(PyExc_TypeError, name_, "() is missing the argument ",
            nb::repr(parameter.name).c_str());
    }
    if (parameter.defaults_to_none && argument->is_none()) *argument = {};
    ++argument;
  }
}

const Signature* AddFunction(nb::module_& module, FastCall call,
                             std::string_view signature, std::string_view doc) {
  struct Function {
    Signature signature;
    std::string doc;
    PyMethodDef definition;
  };
  // inspect.signature() reads a docstring that starts in this way.
  auto* function = new Function{
      Signature(signature), absl::StrCat(signature, "\n--\n\n", doc), {}};
  const char* name = function->signature.name().c_str();
  function->definition = {
      name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call)),
      METH_FASTCALL | METH_KEYWORDS, function->doc.c_str()};
  module.attr(name) =
      Steal(PyCFunction_NewEx(&function->definition, module.ptr(),
                              nb::getattr(module, "__name__").ptr()));
  return &function->signature;
}

}  // namespace restride::python
