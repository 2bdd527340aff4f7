// Tensors to and from other libraries, by DLPack 1.x. Nothing here moves data
// or orders streams.
//
//   Copy(on, DLPackSource(*theirs).Permute({1, 0}), DLPackDestination(*out));

#ifndef RESTRIDE_KERNELS_DLPACK_H_
#define RESTRIDE_KERNELS_DLPACK_H_

#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "dlpack/dlpack.h"
#include "restride/kernels/device.h"
#include "restride/kernels/tensor.h"
#include "restride/kernels/view.h"
#include "restride/shape/dtype.h"

namespace restride {

DLDataType ToDLPack(DType dtype);
DLDevice ToDLPack(Device device);

// Views that borrow a tensor's elements, though not its shape or strides. Their
// storage is the span that the elements cover. Pinned memory is the host's, and
// managed memory its GPU's. The view fails for another major version, a vector
// or sub-byte dtype, or a dtype or device that the library lacks.
ConstView DLPackSource(const DLTensor& tensor);
ConstView DLPackSource(const DLManagedTensorVersioned& managed);

// A bare DLTensor has no flags, so the caller vouches that it may be written.
// That of a legacy DLManagedTensor may be immutable, as JAX's are.
View DLPackDestination(const DLTensor& tensor);
// Also fails for a tensor that is read-only or is a copy.
View DLPackDestination(const DLManagedTensorVersioned& managed);

// The checks of the header alone. Under another major version no field may be
// read but the deleter.
absl::Status CheckDLPackVersion(DLPackVersion version);
absl::Status CheckDLPackWritable(uint64_t flags);

struct DLPackDeleter {
  template <typename Managed>
  void operator()(Managed* managed) const {
    if (managed->deleter != nullptr) managed->deleter(managed);
  }
};
using DLPackTensor = std::unique_ptr<DLManagedTensorVersioned, DLPackDeleter>;
using LegacyDLPackTensor = std::unique_ptr<DLManagedTensor, DLPackDeleter>;

// DLPackDestination, as a Tensor that calls the deleter when its last copy is
// gone. A refused tensor is deleted at once.
absl::StatusOr<Tensor> AdoptDLPack(DLPackTensor managed);

// An exported tensor holds `owner` until its deleter is called. It always has
// strides, and an empty one has a null pointer.
absl::StatusOr<DLPackTensor> ExportDLPack(
    const ConstView& view, std::shared_ptr<const void> owner,
    uint64_t flags = DLPACK_FLAG_BITMASK_READ_ONLY);
// Writable, and keeps the storage alive.
absl::StatusOr<DLPackTensor> ExportDLPack(const Tensor& tensor);
// For a consumer from before 1.0, which cannot be told not to write.
absl::StatusOr<LegacyDLPackTensor> ExportLegacyDLPack(
    const ConstView& view, std::shared_ptr<const void> owner);

}  // namespace restride

#endif  // RESTRIDE_KERNELS_DLPACK_H_
