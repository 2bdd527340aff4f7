// A short cut to PyTorch's tensors. Through Python, the export and the three
// checks that it lacks cost twice what torch.cat spends on an operand, so this
// calls the same functions in the loaded libtorch. They are found by mangled
// names, which spell out their parameters; nothing is linked.

#ifndef RESTRIDE_PYTHON_TORCH_H_
#define RESTRIDE_PYTHON_TORCH_H_

#include <memory>

#include "dlpack/dlpack.h"
#include "restride/python/errors.h"

namespace restride::python {

class Torch {
 public:
  // Null unless `library` has every function, and the object of the tensor
  // `sample` is laid out as expected.
  static std::unique_ptr<Torch> Open(const char* library, nb::handle sample);

  // False for a tensor that may have to be refused.
  bool Describe(nb::handle object, DLTensor& tensor) const noexcept;

 private:
  struct AtTensor;
  bool (*requires_grad_)(const void* impl) = nullptr;
  bool (*is_conj_)(const AtTensor&) = nullptr;
  bool (*is_neg_)(const AtTensor&) = nullptr;
  void (*describe_)(const AtTensor&, DLTensor*) = nullptr;
};

}  // namespace restride::python

#endif  // RESTRIDE_PYTHON_TORCH_H_
