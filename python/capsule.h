// DLPack tensors in Python capsules.

#ifndef RESTRIDE_PYTHON_CAPSULE_H_
#define RESTRIDE_PYTHON_CAPSULE_H_

#include <memory>
#include <type_traits>

#include "dlpack/dlpack.h"
#include "restride/kernels/dlpack.h"
#include "restride/python/errors.h"

namespace restride::python {

template <typename Managed>
inline constexpr const char* kCapsuleName =
    std::is_same_v<Managed, DLManagedTensor> ? "dltensor"
                                             : "dltensor_versioned";

// Null if it is another kind of capsule, or if a consumer has renamed it.
template <typename Managed>
Managed* TensorIn(nb::handle capsule) {
  if (!PyCapsule_IsValid(capsule.ptr(), kCapsuleName<Managed>)) return nullptr;
  return static_cast<Managed*>(
      PyCapsule_GetPointer(capsule.ptr(), kCapsuleName<Managed>));
}

template <typename Managed>
nb::object ToCapsule(std::unique_ptr<Managed, DLPackDeleter> managed) {
  nb::object capsule = Steal(
      PyCapsule_New(managed.get(), kCapsuleName<Managed>, [](PyObject* self) {
        const nb::error_scope keeps_any_exception;
        if (auto* unconsumed = TensorIn<Managed>(self))
          DLPackDeleter()(unconsumed);
      }));
  [[maybe_unused]] const Managed* owned_by_capsule = managed.release();
  return capsule;
}

}  // namespace restride::python

#endif  // RESTRIDE_PYTHON_CAPSULE_H_
