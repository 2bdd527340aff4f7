// The fuzzers of views and of DLPack. Their addresses are made up, since
// nothing here touches an element.

#include <algorithm>
#include <cstdint>
#include <optional>

#include "absl/numeric/int128.h"
#include "absl/status/statusor.h"
#include "restride/kernels/dlpack.h"
#include "restride/kernels/view.h"
#include "restride/shape/infer_view.h"
#include "restride/testing/fuzz/targets.h"

namespace restride::fuzz {
namespace {

using absl::int128;

int128 AddressOf(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

void* ReadPointer(Input& in) {
  return reinterpret_cast<void*>(in.OneIn(4) ? in.Number() : int64_t{1} << 62);
}

// Measures the view anew, in 128 bits.
void RequireSound(const ConstView& view) {
  const Shape& shape = view.shape();
  Require(shape.Validate().ok() && !shape.HasUnknown(), "extents are known");
  if (std::count(shape.begin(), shape.end(), 0) > 0) {
    return Require(view.num_elements() == 0, "an empty view has no elements");
  }
  Require(view.ok(), "a failed view is empty");
  int128 count = 1;
  int128 begin = AddressOf(view.data());
  int128 end = begin + view.element_bytes();
  for (int axis = 0; axis < view.rank(); ++axis) {
    count *= shape[axis];
    Require(count * view.element_bytes() <= INT64_MAX, "sizes are below 2^63");
    const int128 reach = int128(view.strides()[axis]) * (shape[axis] - 1);
    Require(reach >= -INT64_MAX && reach <= INT64_MAX, "spans are below 2^63");
    (reach < 0 ? begin : end) += reach * view.element_bytes();
  }
  Require(count == view.num_elements(), "the count is the extents' product");
  Require(begin == AddressOf(view.span_begin()) &&
              end == AddressOf(view.span_end()),
          "the span is that of the elements");
  Require(begin >= AddressOf(view.storage()) &&
              end <= AddressOf(view.storage()) + view.storage_bytes(),
          "the elements lie within the storage");
}

ConstView ReadView(Input& in) {
  void* const address = ReadPointer(in);
  const DType dtype =
      in.OneIn(64) ? static_cast<DType>(in.Byte()) : in.AnyDType();
  const Dims extents = in.Extents(in.Rank());
  const Dims strides = in.Numbers(static_cast<int>(extents.size()));
  const int64_t bytes = in.OneIn(4) ? in.Number() : INT64_MAX;
  switch (in.Below(3)) {
    case 0:
      return {address, bytes, dtype, Layout::RowMajor(extents)};
    case 1:
      return {address, dtype, extents, strides};
    default:
      return {address, bytes, dtype,
              Layout::Strided(extents, strides, in.Number())};
  }
}

struct Step {
  ConstView view;
  absl::StatusOr<Shape> inferred;
};

// Any method but AsStrided.
Step ReadStep(Input& in, const ConstView& view) {
  const Shape& shape = view.shape();
  const int rank = view.rank();
  const int64_t axis = in.Axis(rank);
  const int64_t a = in.Number();
  const int64_t b = in.Number();
  switch (in.Below(12)) {
    case 0: {
      Range range = {a, b, in.Number()};
      if (in.OneIn(2)) range.start = std::nullopt;
      if (in.OneIn(2)) range.stop = std::nullopt;
      const SliceMode mode = in.UpTo(SliceMode::kPaddle);
      return {view.Slice(axis, range, mode),
              InferSlice(shape, axis, range, mode)};
    }
    case 1: {
      const int count = in.Below(rank + 1);
      const Dims lists[] = {in.Numbers(count), in.Numbers(count),
                            in.Axes(count, rank), in.Numbers(count)};
      const SliceSpec spec = {lists[0], lists[1], lists[2], lists[3],
                              in.UpTo(SliceMode::kPaddle)};
      return {view.Slice(spec), InferSlice(shape, spec)};
    }
    case 2:
      return {view.Flip(axis), InferSlice(shape, axis, {})};
    case 3:
      return {view.Select(axis, a), InferSelect(shape, axis, a)};
    case 4:
      return {view.Squeeze(axis), InferSqueeze(shape, axis)};
    case 5:
      return {view.Unsqueeze(axis), InferUnsqueeze(shape, axis)};
    case 6: {
      const Dims axes = in.Axes(rank, rank);
      return {view.Permute(axes), shape.Transpose(axes)};
    }
    case 7: {
      Shape target = in.Extents(in.Below(3));
      for (const int64_t extent : shape)
        target.Append(extent == 1 ? in.Number() : extent);
      return {view.BroadcastTo(target), InferBroadcastTo(shape, target)};
    }
    case 8: {
      const int64_t other = in.Axis(rank);
      return {view.Diagonal(a, axis, other),
              InferDiagonal(shape, a, axis, other)};
    }
    case 9:
      return {view.Windows(axis, a, b), InferWindows(shape, axis, a, b)};
    case 10: {
      Dims target = in.Extents(in.Rank());
      if (!target.empty())
        target[in.Below(static_cast<int>(target.size()))] = -1;
      const ReshapeMode mode = in.UpTo(ReshapeMode::kZeroCopies);
      return {view.Reshape(target, mode), shape.Reshape(target, mode)};
    }
    default: {
      const DType dtype = in.AnyDType();
      return {view.Reinterpret(dtype),
              InferReinterpret(shape, view.dtype(), dtype)};
    }
  }
}

}  // namespace

bool Views(Input& in) {
  ConstView view = ReadView(in);
  RequireSound(view);
  if (!view.ok()) {
    Require(view.Flip(0).status() == view.status(), "the first error is kept");
    return false;
  }
  for (int steps = 1 + in.Below(8); steps > 0; --steps) {
    if (in.OneIn(8)) {
      const Shape shape = in.Extents(in.Rank());
      const Dims strides = in.Numbers(shape.rank());
      const int64_t offset = in.Number();
      const ConstView next =
          in.OneIn(2) ? view.AsStrided(shape, strides, ByteOffset(offset))
                      : view.AsStrided(shape, strides, ElementOffset(offset));
      RequireSound(next);
      if (next.ok()) view = next;
      continue;
    }
    const auto [next, inferred] = ReadStep(in, view);
    RequireSound(next);
    if (!next.ok()) continue;
    Require(inferred.ok() && *inferred == next.shape(),
            "a view has the shape that inference gives");
    Require(next.num_elements() == 0 ||
                (AddressOf(next.span_begin()) >= AddressOf(view.span_begin()) &&
                 AddressOf(next.span_end()) <= AddressOf(view.span_end())),
            "a method reaches no further than its view did");
    view = next;
  }
  return true;
}

bool DLPack(Input& in) {
  DLManagedTensorVersioned managed = {};
  managed.version = {in.OneIn(16) ? in.Byte() : 1U, in.Byte()};
  managed.flags = in.OneIn(4) ? in.Number() : 0;
  DLTensor& tensor = managed.dl_tensor;
  tensor.data = ReadPointer(in);
  tensor.byte_offset = in.Number();
  tensor.device = {static_cast<DLDeviceType>(in.OneIn(2) ? in.Number() : 1),
                   static_cast<int32_t>(in.Number())};
  tensor.dtype = ToDLPack(in.AnyDType());
  if (in.OneIn(8)) {
    tensor.dtype = {in.Byte(), in.Byte(), static_cast<uint16_t>(in.Number())};
  }
  Dims extents = in.Extents(in.Rank());
  Dims strides = in.Numbers(static_cast<int>(extents.size()));
  strides.resize(extents.size());
  tensor.ndim = static_cast<int32_t>(extents.size());
  if (const auto wild = static_cast<int32_t>(in.Number());
      in.OneIn(4) && (wild < 0 || wild > kMaxRank)) {
    tensor.ndim = wild;
  }
  tensor.shape = in.OneIn(32) ? nullptr : extents.data();
  tensor.strides = in.OneIn(4) ? nullptr : strides.data();

  const ConstView view = DLPackSource(managed);
  RequireSound(view);
  Require(DLPackDestination(managed).ok() ==
              (view.ok() && CheckDLPackWritable(managed.flags).ok()),
          "a destination is a source that may be written");
  if (!view.ok()) return false;
  Require(view.shape() == Shape(extents), "the shape is the tensor's");
  if (view.num_elements() > 0) {
    Require(tensor.data != nullptr &&
                AddressOf(view.data()) ==
                    AddressOf(tensor.data) + tensor.byte_offset,
            "the first element is the tensor's");
    Require(tensor.strides != nullptr || view.is_contiguous(),
            "null strides are row-major");
    for (int axis = 0; axis < view.rank() && tensor.strides != nullptr;
         ++axis) {
      Require(extents[axis] == 1 || view.strides()[axis] == strides[axis],
              "the strides are the tensor's");
    }
  }

  const absl::StatusOr<DLPackTensor> exported = ExportDLPack(view, nullptr);
  Require(exported.ok(), "any view exports");
  const ConstView again = DLPackSource(**exported);
  Require(
      again.ok() && again.shape() == view.shape() &&
          again.dtype() == view.dtype() && again.device() == view.device() &&
          (view.num_elements() == 0 || (again.data() == view.data() &&
                                        again.span_end() == view.span_end())),
      "an export imports as the same view");
  return true;
}

}  // namespace restride::fuzz
