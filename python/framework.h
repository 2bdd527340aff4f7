// What the module needs of the library that an array belongs to. This is the
// fast half; restride/_frameworks.py knows each library's ways.

#ifndef RESTRIDE_PYTHON_FRAMEWORK_H_
#define RESTRIDE_PYTHON_FRAMEWORK_H_

#include <array>
#include <cstdint>
#include <memory>

#include "dlpack/dlpack.h"
#include "restride/kernels/device.h"
#include "restride/python/errors.h"
#include "restride/python/numpy.h"
#include "restride/python/torch.h"
#include "restride/shape/dtype.h"
#include "restride/shape/shape.h"

namespace restride::python {

// An array, described. Read `tensor` before any Python code runs.
struct Exported {
  DLTensor tensor;
  uint64_t flags = 0;
  // False for a capsule from before DLPack 1.0, which is read-only.
  bool versioned = true;
  // If not null, it keeps the memory alive.
  nb::object capsule;
  int64_t strides[kMaxRank];
};

// There is one for each type of array, and it lasts as long as the process.
class Framework {
 public:
  // Raises TypeError for an object that is no array.
  static Framework& Of(nb::handle array) {
    if (Py_TYPE(array.ptr()) != last_type_) LookUp(array);
    return *last_;
  }

  void Export(nb::handle array, Exported& exported) const {
    if (numpy_) {
      exported.flags =
          numpy_->Describe(array, exported.tensor, exported.strides);
    } else if (!torch_ || !torch_->Describe(array, exported.tensor)) {
      ExportByDLPack(array, exported);
    }
  }

  // A dense array on the device of `like`. None if the framework cannot make
  // one to write to; then the caller fills a view of its own, for Adopt.
  nb::object Allocate(nb::handle like, Device device, const Shape& shape,
                      DType dtype) const;
  nb::object Adopt(nb::handle like, nb::handle view) const;

  // Whether an array can be given other memory while a view refers to it.
  bool resizes() const { return resizes_; }

  // Tells automatic differentiation of writes to a tuple of arrays.
  bool counts_writes() const { return !mark_written_.is_none(); }
  void MarkWritten(nb::handle arrays) const { mark_written_(arrays); }

  // If false, Export orders the default stream after the array's producer, and
  // nothing orders the framework's later work after ours.
  bool has_streams() const { return has_streams_; }
  void* CurrentStream(Device device) const;

 private:
  explicit Framework(nb::handle type);
  static void LookUp(nb::handle array);
  void ExportByDLPack(nb::handle array, Exported& exported) const;

  static inline PyTypeObject* last_type_ = nullptr;
  static inline Framework* last_ = nullptr;

  std::unique_ptr<NumPy> numpy_;
  std::unique_ptr<Torch> torch_;
  const DLPackExchangeAPI* exchange_ = nullptr;
  bool writable_ = false;
  bool resizes_ = false;
  bool has_streams_ = false;
  nb::object adaptor_;
  nb::object check_;
  nb::object empty_;
  nb::object empty_on_cpu_;
  // The framework's own, as they are needed.
  mutable std::array<nb::object, kNumDTypes> dtypes_;
  nb::object mark_written_;
};

}  // namespace restride::python

#endif  // RESTRIDE_PYTHON_FRAMEWORK_H_
