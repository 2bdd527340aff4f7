// The interface between the validated ops and the code that moves the data.

#ifndef RESTRIDE_KERNELS_BACKEND_H_
#define RESTRIDE_KERNELS_BACKEND_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "restride/kernels/device.h"
#include "restride/kernels/op_kinds.h"
#include "restride/kernels/view.h"

namespace restride {

// Where pieces lie in a whole: one after another along `axis` of the whole.
// Stacked pieces lack that axis, and take one position of it each.
struct JoinAxis {
  int axis = 0;
  bool stacked = false;
  // If true, the pieces differ only in where they are, so a plan need read no
  // more than the address of each. Strides that are never followed may differ.
  bool alike = false;
};

// Where indices point. The indexed tensor has shape [before..., extent,
// after...], and the other one [before..., shape of the indices..., after...].
struct Indexing {
  int axis = 0;
  BadIndex bad_index = BadIndex::kError;
  // Indices below zero count from the end. If false they are bad indices.
  bool wrap_negative = true;
};

struct ScatterMode {
  bool add = false;
  // The caller's promise that no position is indexed twice.
  bool distinct = false;
  // ScatterScratchBytes() bytes on the device, at any alignment.
  absl::Span<std::byte> scratch;
};

// Before CopyMany, Join and Split, the op checks that the host has this much
// room for the back end's lists: a JoinPlan, and 128 bytes a piece beside it.
// `rank` is the whole's, or 0 for the pairs of CopyMany.
constexpr size_t PlanningBytes(size_t pieces, int rank) {
  return pieces * (160 + sizeof(int64_t) * rank);
}

// Runs ops on one device. Call it through the ops, which validate: a back end
// trusts that views are in bounds and on its device, that shapes and dtypes
// suit the op, that axes are not negative, and that a destination overlaps
// nothing, except that it may be the identical view of a source in Copy and
// Binary. Any operand may be empty. Many threads may call one back end.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Device device() const = 0;

  // Copy, CopyMany and Join convert where a source's dtype is not its
  // destination's, and only then look at `overflow`.
  virtual absl::Status Copy(const ConstView& from, const View& to,
                            Overflow overflow) const = 0;
  virtual absl::Status CopyMany(absl::Span<const ConstView> from,
                                absl::Span<const View> to,
                                Overflow overflow) const = 0;
  virtual absl::Status Join(absl::Span<const ConstView> pieces, JoinAxis along,
                            const View& whole, Overflow overflow) const = 0;
  virtual absl::Status Split(const ConstView& whole, JoinAxis along,
                             absl::Span<const View> pieces) const = 0;

  // Sets every element of every view, all of one dtype, to `value`.
  virtual absl::Status Fill(const ElementBits& value,
                            absl::Span<const View> to) const = 0;

  // `a` and `b` have one dtype, and broadcast to `out` by NumPy's rule.
  virtual absl::Status Binary(BinaryOp op, const ConstView& a,
                              const ConstView& b, const View& out) const = 0;

  // Indices are int32 or int64.
  virtual absl::Status Gather(const ConstView& table, const ConstView& indices,
                              const Indexing& indexing, const ElementBits& fill,
                              const View& out) const = 0;
  virtual absl::Status Scatter(const ConstView& values,
                               const ConstView& indices,
                               const Indexing& indexing,
                               const ScatterMode& mode,
                               const View& table) const = 0;
  // The scratch that Scatter needs for indices that may repeat.
  virtual absl::StatusOr<size_t> ScatterScratchBytes(
      int64_t num_indices) const = 0;

  // Waits for the work queued so far, and returns any data error in it.
  virtual absl::Status Synchronize() const = 0;

  // Memory on the device, aligned to 64 bytes or more. No op calls these.
  virtual absl::StatusOr<void*> Allocate(size_t bytes) const = 0;
  virtual void Deallocate(void* memory) const = 0;

  // Transfers, ordered after the queued work and complete on return.
  virtual absl::Status Upload(const void* host, void* to,
                              size_t bytes) const = 0;
  virtual absl::Status Download(const void* from, void* host,
                                size_t bytes) const = 0;
};

}  // namespace restride

#endif  // RESTRIDE_KERNELS_BACKEND_H_
