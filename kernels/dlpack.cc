#include "restride/kernels/dlpack.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <utility>

#include "absl/base/attributes.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "restride/shape/axes.h"
#include "restride/shape/status.h"

namespace restride {
namespace {

constexpr uint8_t CodeOf(DType dtype) {
  switch (dtype) {
    case DType::kBool:
      return kDLBool;
    case DType::kI8:
    case DType::kI16:
    case DType::kI32:
    case DType::kI64:
      return kDLInt;
    case DType::kU8:
    case DType::kU16:
    case DType::kU32:
    case DType::kU64:
      return kDLUInt;
    case DType::kF16:
    case DType::kF32:
    case DType::kF64:
      return kDLFloat;
    case DType::kBF16:
      return kDLBfloat;
    case DType::kC64:
    case DType::kC128:
      return kDLComplex;
    case DType::kF8E4M3FN:
      return kDLFloat8_e4m3fn;
    case DType::kF8E5M2:
      return kDLFloat8_e5m2;
  }
  return kDLOpaqueHandle;
}

std::optional<DType> DTypeFrom(DLDataType type) {
  // By code and by bytes: one more than the dtype's number, or 0.
  static constexpr auto kTable = [] {
    std::array<std::array<uint8_t, 32>, kDLFloat8_e5m2 + 1> table = {};
    for (const DType dtype : AllDTypes()) {
      table[CodeOf(dtype)][SizeOf(dtype)] = static_cast<uint8_t>(dtype) + 1;
    }
    return table;
  }();
  if (type.lanes != 1 || type.bits % 8 != 0 || type.code >= kTable.size()) {
    return std::nullopt;
  }
  const int entry = kTable[type.code][type.bits / 8];
  if (entry == 0) return std::nullopt;
  return static_cast<DType>(entry - 1);
}

// An optional would come back through memory, at a tenth of a small call's
// cost.
inline bool ReadDevice(DLDevice from, Device& to) {
  switch (from.device_type) {
    case kDLCPU:
    case kDLCUDAHost:
    case kDLROCMHost:
      to = {};
      return true;
    case kDLCUDA:
    case kDLCUDAManaged:
    case kDLROCM:
      to = {from.device_type == kDLROCM ? DeviceKind::kHip : DeviceKind::kCuda,
            from.device_id};
      return from.device_id >= 0;
    default:
      return false;
  }
}

ABSL_ATTRIBUTE_COLD ABSL_ATTRIBUTE_NOINLINE View Failed(absl::Status error) {
  return {nullptr, 0, DType::kU8, std::move(error)};
}

template <typename... Parts>
ABSL_ATTRIBUTE_COLD ABSL_ATTRIBUTE_NOINLINE View Refuse(const Parts&... parts) {
  return Failed(InvalidArgument("DLPack: ", parts...));
}

// Null strides stand for row-major ones.
ABSL_ATTRIBUTE_NOINLINE View Dense(void* first, DType dtype,
                                   absl::Span<const int64_t> extents,
                                   Device device) {
  const absl::StatusOr<Layout> layout = Layout::RowMajor(extents);
  if (!layout.ok()) return Failed(Prefixed(layout.status(), "DLPack"));
  return {first, dtype, extents, layout->strides(), device};
}

template <typename ViewType>
[[gnu::flatten]] ViewType Import(const DLTensor& tensor) {
  const std::optional<DType> dtype = DTypeFrom(tensor.dtype);
  if (!dtype) {
    return Refuse("there is no dtype with code ", int{tensor.dtype.code}, ", ",
                  int{tensor.dtype.bits}, " bits and ", tensor.dtype.lanes,
                  " lanes");
  }
  Device device;
  if (!ReadDevice(tensor.device, device)) {
    return Refuse("there is no back end for device type ",
                  int{tensor.device.device_type}, " with id ",
                  tensor.device.device_id);
  }
  if (tensor.ndim < 0 || tensor.ndim > kMaxRank) {
    return Refuse("rank ", tensor.ndim, " is not from 0 to ", kMaxRank);
  }
  if (tensor.ndim > 0 && tensor.shape == nullptr) {
    return Refuse("the shape of a tensor of rank ", tensor.ndim, " is null");
  }
  // An offset must not make a null pointer look like memory.
  uintptr_t address = 0;
  if (tensor.data != nullptr &&
      __builtin_add_overflow(reinterpret_cast<uintptr_t>(tensor.data),
                             tensor.byte_offset, &address)) {
    return Refuse("an offset of ", tensor.byte_offset,
                  " bytes is outside the address space");
  }
  void* const first = reinterpret_cast<void*>(address);
  const auto rank = static_cast<size_t>(tensor.ndim);
  if (tensor.strides == nullptr) {
    return Dense(first, *dtype, {tensor.shape, rank}, device);
  }
  return ViewType(first, *dtype, {tensor.shape, rank}, {tensor.strides, rank},
                  device);
}

template <typename Managed>
absl::StatusOr<std::unique_ptr<Managed, DLPackDeleter>> Export(
    const ConstView& view, std::shared_ptr<const void> owner) {
  if (!view.ok()) return Prefixed(view.status(), "ExportDLPack");
  struct Context {
    Managed managed;
    Dims shape;
    Dims strides;
    std::shared_ptr<const void> owner;
  };
  auto* context = new Context{{},
                              {view.shape().begin(), view.shape().end()},
                              {view.strides().begin(), view.strides().end()},
                              std::move(owner)};
  const bool empty = view.num_elements() == 0;
  // Some consumers cannot take a negative stride, even one never followed.
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (empty || view.shape()[axis] == 1) {
      context->strides[axis] = std::abs(context->strides[axis]);
    }
  }
  Managed& managed = context->managed;
  managed.dl_tensor = {empty ? nullptr : const_cast<std::byte*>(view.data()),
                       ToDLPack(view.device()),
                       view.rank(),
                       ToDLPack(view.dtype()),
                       context->shape.data(),
                       context->strides.data(),
                       /*byte_offset=*/0};
  managed.manager_ctx = context;
  managed.deleter = [](Managed* self) {
    delete static_cast<Context*>(self->manager_ctx);
  };
  return std::unique_ptr<Managed, DLPackDeleter>(&managed);
}

}  // namespace

DLDataType ToDLPack(DType dtype) {
  return {CodeOf(dtype), static_cast<uint8_t>(8 * SizeOf(dtype)), 1};
}

DLDevice ToDLPack(Device device) {
  return {device.kind == DeviceKind::kCpu    ? kDLCPU
          : device.kind == DeviceKind::kCuda ? kDLCUDA
                                             : kDLROCM,
          device.ordinal};
}

absl::Status CheckDLPackVersion(DLPackVersion version) {
  if (version.major == 1) return absl::OkStatus();
  return InvalidArgument("DLPack: the tensor has version ", version.major, ".",
                         version.minor, ", but only 1.x is understood");
}

absl::Status CheckDLPackWritable(uint64_t flags) {
  if ((flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) {
    return InvalidArgument("DLPack: the tensor is read-only");
  }
  if ((flags & DLPACK_FLAG_BITMASK_IS_COPIED) != 0) {
    return InvalidArgument(
        "DLPack: the tensor is a copy, so its owner would not see a write");
  }
  return absl::OkStatus();
}

ConstView DLPackSource(const DLTensor& tensor) {
  return Import<ConstView>(tensor);
}

ConstView DLPackSource(const DLManagedTensorVersioned& managed) {
  absl::Status status = CheckDLPackVersion(managed.version);
  if (!status.ok()) return Failed(std::move(status));
  return DLPackSource(managed.dl_tensor);
}

View DLPackDestination(const DLTensor& tensor) { return Import<View>(tensor); }

View DLPackDestination(const DLManagedTensorVersioned& managed) {
  absl::Status status = CheckDLPackVersion(managed.version);
  if (status.ok()) status = CheckDLPackWritable(managed.flags);
  if (!status.ok()) return Failed(std::move(status));
  return DLPackDestination(managed.dl_tensor);
}

absl::StatusOr<Tensor> AdoptDLPack(DLPackTensor managed) {
  if (!managed) return InvalidArgument("DLPack: the tensor is null");
  const View view = DLPackDestination(*managed);
  if (!view.ok()) return view.status();
  return Tensor::Adopt(view, std::move(managed));
}

absl::StatusOr<DLPackTensor> ExportDLPack(const ConstView& view,
                                          std::shared_ptr<const void> owner,
                                          uint64_t flags) {
  RESTRIDE_ASSIGN_OR_RETURN(
      DLPackTensor managed,
      Export<DLManagedTensorVersioned>(view, std::move(owner)));
  managed->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  managed->flags = flags;
  return managed;
}

absl::StatusOr<DLPackTensor> ExportDLPack(const Tensor& tensor) {
  return ExportDLPack(tensor, std::make_shared<const Tensor>(tensor),
                      /*flags=*/0);
}

absl::StatusOr<LegacyDLPackTensor> ExportLegacyDLPack(
    const ConstView& view, std::shared_ptr<const void> owner) {
  return Export<DLManagedTensor>(view, std::move(owner));
}

}  // namespace restride
