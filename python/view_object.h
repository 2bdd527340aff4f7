// The state of a restride.View.

#ifndef RESTRIDE_PYTHON_VIEW_OBJECT_H_
#define RESTRIDE_PYTHON_VIEW_OBJECT_H_

#include <cstdint>
#include <memory>

#include "restride/kernels/tensor.h"
#include "restride/kernels/view.h"
#include "restride/python/errors.h"
#include "restride/python/framework.h"

namespace restride::python {

// What the views of one array share. It is only touched with the GIL held.
struct Origin {
  const Framework* framework;
  nb::object capsule = {};
  // From the array's export.
  const std::byte* span_begin = nullptr;
  const std::byte* span_end = nullptr;
  uint64_t flags = 0;
  bool versioned = true;
  Tensor buffer = {};
};

struct ViewObject {
  // The Python class, once DefineView has made it. It has no subclasses.
  static inline PyTypeObject* type = nullptr;

  // Null if the object is no view.
  static const ViewObject* From(nb::handle object) {
    if (Py_TYPE(object.ptr()) != type) return nullptr;
    if (!nb::inst_ready(object))
      Raise(PyExc_TypeError, "the view was not made by restride.view()");
    return nb::inst_ptr<ViewObject>(object);
  }

  // Raises the error of a view that failed.
  static nb::object Make(const View& view, nb::handle array,
                         const std::shared_ptr<const Origin>& origin) {
    Check(view.status());
    nb::object object = nb::inst_alloc(reinterpret_cast<PyObject*>(type));
    new (nb::inst_ptr<ViewObject>(object))
        ViewObject{view, nb::borrow(array), origin};
    nb::inst_mark_ready(object);
    return object;
  }

  // Whether it may be written is in the origin's flags.
  View view;
  // None if the memory is the module's own, which the origin's buffer then
  // holds. Each view has its own reference, for the garbage collector to count.
  nb::object array;
  std::shared_ptr<const Origin> origin;
};

}  // namespace restride::python

#endif  // RESTRIDE_PYTHON_VIEW_OBJECT_H_
