// NumPy arrays, read from their structs and made by NumPy's C API, both of
// which are fixed for all of NumPy 1.x and 2.x. The buffer protocol costs ten
// times as much, and like DLPack it refuses the dtypes of ml_dtypes.

#ifndef RESTRIDE_PYTHON_NUMPY_H_
#define RESTRIDE_PYTHON_NUMPY_H_

#include <array>
#include <cstdint>
#include <memory>

#include "dlpack/dlpack.h"
#include "restride/python/errors.h"
#include "restride/shape/dtype.h"
#include "restride/shape/shape.h"

namespace restride::python {

class NumPy {
 public:
  // Null if the API table is of an unknown version. `make_dtype` takes a name.
  static std::unique_ptr<NumPy> Open(nb::handle api, nb::object make_dtype);

  // Returns the DLPack flags. `strides` has room for kMaxRank.
  uint64_t Describe(nb::handle object, DLTensor& tensor, int64_t* strides);

  nb::object Allocate(const Shape& shape, DType dtype);

 private:
  struct Descriptor;
  struct Array;
  DLDataType LookUp(Descriptor* descriptor);

  void** api_ = nullptr;
  nb::object make_dtype_;
  std::array<nb::object, kNumDTypes> descriptors_;
  // By type number, as they are met. ml_dtypes numbers its own from 256.
  std::array<DLDataType, 512> types_ = {};
};

}  // namespace restride::python

#endif  // RESTRIDE_PYTHON_NUMPY_H_
