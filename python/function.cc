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
    const unsigned bit = 1U << parameters_.size();
    if (name == part) required_ |= bit;
    if (absl::EndsWith(part, "=None")) defaults_to_none_ |= bit;
    parameters_.push_back(Steal(PyUnicode_InternFromString(name.c_str())));
    if (!keyword_only) ++max_positional_;
  }
}

// A keyword that is spelled out at the call is interned too.
inline size_t Signature::Find(PyObject* keyword) const {
  for (size_t i = 0; i < parameters_.size(); ++i) {
    if (parameters_[i].ptr() == keyword) return i;
  }
  return FindByText(keyword);
}

size_t Signature::FindByText(PyObject* keyword) const {
  for (size_t i = 0; i < parameters_.size(); ++i) {
    if (parameters_[i].equal(nb::handle(keyword))) return i;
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
  const auto set = [&](size_t place, nb::handle value) {
    if (!value.is_none() || (defaults_to_none_ >> place & 1) == 0)
      arguments[place] = value;
  };
  for (size_t i = 0; i < positional; ++i) set(i, values[i]);
  unsigned given = (1U << positional) - 1;
  const Py_ssize_t named = keywords == nullptr ? 0 : Py_SIZE(keywords);
  for (Py_ssize_t i = 0; i < named; ++i) {
    const size_t place = Find(PyTuple_GetItem(keywords, i));
    if ((given >> place & 1) != 0) {
      Raise(PyExc_TypeError, name_, "() got two values for ",
            nb::repr(parameters_[place]).c_str());
    }
    given |= 1U << place;
    set(place, values[positional + i]);
  }
  if (const unsigned missing = required_ & ~given; missing != 0) {
    Raise(PyExc_TypeError, name_, "() is missing the argument ",
          nb::repr(parameters_[__builtin_ctz(missing)]).c_str());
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
