// The class restride.View, and restride.view().

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "restride/kernels/copy.h"
#include "restride/kernels/dlpack.h"
#include "restride/python/call.h"
#include "restride/python/errors.h"
#include "restride/python/function.h"
#include "restride/python/module.h"
#include "restride/python/values.h"
#include "restride/python/view_object.h"

namespace restride::python {
namespace {

using nb::literals::operator""_a;  // NOLINT(misc-unused-using-decls)
using Self = const ViewObject&;

nb::object Derived(Self self, const View& view) {
  return ViewObject::Make(view, self.array, self.origin);
}

// NumPy's basic indexing: integers, slices, None and one ellipsis.
View Index(const View& view, absl::Span<const nb::handle> items) {
  int64_t left_over = view.rank();
  int ellipses = 0;
  for (const nb::handle item : items) {
    ellipses += item.ptr() == Py_Ellipsis;
    left_over -= item.ptr() != Py_Ellipsis && !item.is_none();
  }
  if (ellipses > 1)
    Raise(PyExc_IndexError, "an index can have only one ellipsis");
  if (left_over < 0) {
    Raise(PyExc_IndexError, view.rank() - left_over,
          " indices are too many for rank ", view.rank());
  }
  // Changed in place, where each of the view's methods would copy it.
  absl::StatusOr<Layout> layout = view.layout();
  int64_t axis = 0;
  for (const nb::handle item : items) {
    if (PySlice_Check(item.ptr())) {
      // Python gives an omitted bound as the extreme that clamps to it.
      Py_ssize_t start = 0, stop = 0, step = 0;
      if (PySlice_Unpack(item.ptr(), &start, &stop, &step) != 0)
        nb::raise_python_error();
      if (start != 0 || stop != PY_SSIZE_T_MAX || step != 1)
        Check(layout->Slice(axis, {start, stop, step}));
      ++axis;
    } else if (item.ptr() == Py_Ellipsis) {
      axis += left_over;
    } else if (item.is_none()) {
      Check(layout->Unsqueeze(axis++));
    } else if (IsInt(item) && !PyBool_Check(item.ptr())) {
      Check(layout->Select(axis, ToInt(item, "an index", Huge::kClamp)));
    } else {
      Raise(PyExc_IndexError,
            "a view takes integers, slices, None and an ellipsis, not ",
            TypeName(item), "; restride.gather() takes arrays of indices");
    }
  }
  return {const_cast<std::byte*>(view.storage()), view.storage_bytes(),
          view.dtype(), std::move(layout), view.device()};
}

nb::object GetItem(nb::handle object, nb::handle index) {
  Self self = *ViewObject::From(object);
  if (!PyTuple_CheckExact(index.ptr()) && !PyTuple_Check(index.ptr()))
    return Derived(self, Index(self.view, {index}));
  absl::InlinedVector<nb::handle, kInlineRank> items;
  for (Py_ssize_t i = 0; i < Py_SIZE(index.ptr()); ++i) {
    items.emplace_back(PyTuple_GetItem(index.ptr(), i));
  }
  return Derived(self, Index(self.view, items));
}

void SetItem(nb::handle object, nb::handle index, nb::handle value) {
  const nb::object part = GetItem(object, index);
  Call call("Copy");
  const View to = call.Destination(part);
  const ConstView from = call.Source(value);
  call.Run([&](const Backend& on) { return Copy(on, from, to); });
}

nb::object AsStrided(Self self, nb::handle shape, nb::handle strides,
                     nb::handle offset, nb::handle byte_offset) {
  const Shape extents = ToInts(shape, "shape");
  const Dims steps = ToInts(strides, "strides");
  if (!byte_offset.is_none()) {
    if (!offset.is_none())
      Raise(PyExc_TypeError,
            "as_strided() takes offset or byte_offset, not both");
    return Derived(self, self.view.AsStrided(
                             extents, steps,
                             ByteOffset(ToInt(byte_offset, "byte_offset"))));
  }
  const int64_t elements =
      offset.is_none() ? self.view.layout().offset() : ToInt(offset, "offset");
  return Derived(self,
                 self.view.AsStrided(extents, steps, ElementOffset(elements)));
}

nb::object Slice(Self self, nb::handle starts, nb::handle ends, nb::handle axes,
                 nb::handle steps, nb::handle mode) {
  const Dims first = ToInts(starts, "starts", Huge::kClamp);
  const auto optional = [&](nb::handle values, const char* name) {
    if (values.is_none()) return Dims();
    Dims list = ToInts(values, name, Huge::kClamp);
    // To C++, an empty list stands for the default.
    if (list.empty() && !first.empty())
      Raise(PyExc_ValueError, "Slice: ", name, " is empty, but starts is not");
    return list;
  };
  return Derived(
      self, self.view.Slice({first, ToInts(ends, "ends", Huge::kClamp),
                             optional(axes, "axes"), optional(steps, "steps"),
                             ToEnum<SliceMode>(mode, "mode",
                                               {"numpy", "onnx", "paddle"})}));
}

nb::object Reshape(Self self, nb::handle shape, bool zero_copies) {
  return Derived(self, self.view.Reshape(ToInts(shape, "shape"),
                                         zero_copies ? ReshapeMode::kZeroCopies
                                                     : ReshapeMode::kNumPy));
}

template <View (ViewMethods<View, ConstView>::*kMethod)(int64_t) const>
nb::object OnAxis(Self self, nb::handle axis) {
  return Derived(self, (self.view.*kMethod)(ToInt(axis, "axis")));
}

int64_t Length(Self self) {
  if (self.view.rank() == 0)
    Raise(PyExc_TypeError, "a view of rank 0 has no length");
  return self.view.shape()[0];
}

// Without it, NumPy would make an array of objects, a view for each element.
nb::object ToNumPy(nb::handle self, nb::handle dtype, nb::handle copy) {
  const nb::module_ numpy = nb::module_::import_("numpy");
  return numpy.attr(ToBool(copy, false) ? "array" : "asarray")(
      numpy.attr("from_dlpack")(self), dtype);
}

nb::str Text(const std::string& text) { return nb::str(text.c_str()); }

void DefineProperties(nb::class_<ViewObject>& type) {
  type.def_prop_ro("shape",
                   [](Self self) { return FromInts(self.view.shape().dims()); })
      .def_prop_ro(
          "strides", [](Self self) { return FromInts(self.view.strides()); },
          "In elements.")
      .def_prop_ro(
          "offset", [](Self self) { return self.view.layout().offset(); },
          "Of the first element from the start of the storage, in elements.")
      .def_prop_ro(
          "dtype", [](Self self) { return CommonName(self.view.dtype()); },
          "A name, such as 'float32'.")
      .def_prop_ro(
          "device",
          [](Self self) { return Text(absl::StrCat(self.view.device())); })
      .def_prop_ro("ndim", [](Self self) { return self.view.rank(); })
      .def_prop_ro("size", [](Self self) { return self.view.num_elements(); })
      .def_prop_ro("is_contiguous",
                   [](Self self) { return self.view.is_contiguous(); })
      .def_prop_ro("readonly",
                   [](Self self) {
                     return !CheckDLPackWritable(self.origin->flags).ok();
                   })
      .def("__len__", Length)
      .def("__repr__", [](Self self) {
        return Text(absl::StrCat(
            "<restride.View of ", CommonName(self.view.dtype()), " on ",
            self.view.device(), ": ", self.view.layout(), ">"));
      });
}

void DefineMethods(nb::class_<ViewObject>& type) {
  type.def("as_strided", AsStrided, "shape"_a, "strides"_a,
           "offset"_a = nb::none(), nb::kw_only(), "byte_offset"_a = nb::none(),
           "Any layout within the storage, which is the span that the viewed "
           "array covers. "
           "Strides and offset count elements; without an offset, the view's "
           "own is kept.")
      .def("slice", Slice, "starts"_a, "ends"_a, "axes"_a = nb::none(),
           "steps"_a = nb::none(), nb::kw_only(), "mode"_a = "numpy",
           "Slices several axes. The modes 'onnx' and 'paddle' differ for "
           "negative steps.")
      .def("reshape", Reshape, "shape"_a, nb::kw_only(),
           "zero_copies"_a = false,
           "Never copies. With zero_copies, a 0 keeps the extent of its axis, "
           "as in Paddle and ONNX.")
      .def(
          "permute",
          [](Self self, nb::handle axes) {
            return Derived(self, self.view.Permute(ToInts(axes, "axes")));
          },
          "axes"_a)
      .def(
          "broadcast_to",
          [](Self self, nb::handle shape) {
            return Derived(self, self.view.BroadcastTo(ToInts(shape, "shape")));
          },
          "shape"_a)
      .def("flip", OnAxis<&View::Flip>, "axis"_a)
      .def("squeeze", OnAxis<&View::Squeeze>, "axis"_a)
      .def("unsqueeze", OnAxis<&View::Unsqueeze>, "axis"_a)
      .def(
          "diagonal",
          [](Self self, int64_t offset, int64_t axis1, int64_t axis2) {
            return Derived(self, self.view.Diagonal(offset, axis1, axis2));
          },
          "offset"_a = 0, "axis1"_a = 0, "axis2"_a = 1)
      .def(
          "windows",
          [](Self self, int64_t axis, int64_t size, int64_t step) {
            return Derived(self, self.view.Windows(axis, size, step));
          },
          "axis"_a, "size"_a, "step"_a = 1,
          "Sliding windows: axis counts them, and a new last axis walks along "
          "one.")
      .def(
          "reinterpret",
          [](Self self, nb::handle dtype) {
            return Derived(self, self.view.Reinterpret(ToDType(dtype)));
          },
          "dtype"_a,
          "The same bytes as another dtype. If the widths differ, the last "
          "axis scales.")
      .def("__setitem__", SetItem, "index"_a.none(), "value"_a)
      .def("__array__", ToNumPy, "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack__", ExportView, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(),
           "copy"_a = nb::none())
      .def("__dlpack_device__", [](Self self) {
        const DLDevice device = ToDLPack(self.view.device());
        return FromInts({device.device_type, device.device_id});
      });
}

// An array may hold a view of itself as an attribute. Clearing the array's
// attributes breaks that cycle, so a view needs no tp_clear.
int Traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (nb::inst_ready(self))
    Py_VISIT(nb::inst_ptr<ViewObject>(self)->array.ptr());
  return 0;
}

nb::object MakeView(const Arguments& arguments) {
  return Call("View").MakeView(arguments[0]);
}

}  // namespace

void DefineView(nb::module_& module) {
  const binaryfunc subscript = [](PyObject* self, PyObject* index) {
    return Guarded([&] { return GetItem(self, index); });
  };
  // For iteration, which an IndexError ends, so rank 0 must raise another.
  const ssizeargfunc item = [](PyObject* self, Py_ssize_t index) {
    return Guarded([&] {
      Length(*ViewObject::From(self));
      return GetItem(self, nb::int_(index));
    });
  };
  const PyType_Slot slots[] = {
      {Py_mp_subscript, reinterpret_cast<void*>(subscript)},
      {Py_sq_item, reinterpret_cast<void*>(item)},
      {Py_tp_traverse, reinterpret_cast<void*>(Traverse)},
      {}};
  nb::class_<ViewObject> type(module, "View", nb::is_final(),
                              nb::type_slots(slots),
                              "A bounds-checked layout over an array's memory, "
                              "which it keeps alive. No method moves data.");
  ViewObject::type = reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr());
  DefineProperties(type);
  DefineMethods(type);
  Define<MakeView>(module, "view(array)", "A View of any DLPack array.");
}

}  // namespace restride::python
