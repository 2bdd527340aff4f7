#include "restride/python/torch.h"

#include <dlfcn.h>

#include <memory>

#include "dlpack/dlpack.h"
#include "restride/python/errors.h"

namespace restride::python {
namespace {

template <typename Function>
bool Find(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  return function != nullptr;
}

}  // namespace

// An at::Tensor, which directly follows the header of its Python object.
struct Torch::AtTensor {
  static const AtTensor& Of(nb::handle object) {
    return *reinterpret_cast<const AtTensor*>(object.ptr() + 1);
  }
  const void* impl;
};

std::unique_ptr<Torch> Torch::Open(const char* library, nb::handle sample) {
  void* loaded = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  auto torch = std::make_unique<Torch>();
  const bool usable =
      loaded != nullptr &&
      nb::getattr(sample, "_cdata", nb::none())
          .equal(nb::int_(
              reinterpret_cast<uintptr_t>(AtTensor::Of(sample).impl))) &&
      Find(loaded, "_ZNK3c1010TensorImpl13requires_gradEv",
           torch->requires_grad_) &&
      Find(loaded, "_ZN2at6native7is_conjERKNS_6TensorE", torch->is_conj_) &&
      Find(loaded, "_ZN2at6native6is_negERKNS_6TensorE", torch->is_neg_) &&
      Find(loaded, "_ZN2at17toDLPackNonOwningERKNS_6TensorEP8DLTensor",
           torch->describe_);
  if (!usable) return nullptr;
  return torch;
}

bool Torch::Describe(nb::handle object, DLTensor& tensor) const noexcept {
  const AtTensor& at = AtTensor::Of(object);
  try {
    if (requires_grad_(at.impl) || is_conj_(at) || is_neg_(at)) return false;
    describe_(at, &tensor);
    return true;
  } catch (...) {
    // The usual route meets the same error, and words it.
    return false;
  }
}

}  // namespace restride::python
