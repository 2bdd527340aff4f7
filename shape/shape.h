// The extents of a tensor, any of which may be unknown.

#ifndef RESTRIDE_SHAPE_SHAPE_H_
#define RESTRIDE_SHAPE_SHAPE_H_

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "restride/shape/axes.h"
#include "restride/shape/status.h"

namespace restride {

// An extent that is not known until run time. It prints as "?".
inline constexpr int64_t kUnknown = -1;

// Whether two extents could turn out to be equal.
constexpr bool Compatible(int64_t a, int64_t b) {
  return a == b || a == kUnknown || b == kUnknown;
}

// What a 0 in the target of a reshape means.
enum class ReshapeMode : uint8_t {
  kNumPy,       // An extent of zero.
  kZeroCopies,  // The source's extent on that axis, as in Paddle and ONNX.
};

// Construction cannot fail. A shape with an extent below -1 or a rank past
// kMaxRank is refused by whatever it is given to.
class Shape {
 public:
  // Rank 0: one element.
  Shape() = default;
  Shape(std::initializer_list<int64_t> extents) : dims_(extents) {}

  // From any span, vector or array of signed integers.
  template <typename List,
            typename Value =
                std::decay_t<decltype(*std::data(std::declval<const List&>()))>,
            typename = std::enable_if_t<std::is_integral_v<Value> &&
                                        std::is_signed_v<Value>>>
  Shape(const List& extents)  // NOLINT(google-explicit-constructor)
      : dims_(std::begin(extents), std::end(extents)) {}

  int rank() const { return static_cast<int>(dims_.size()); }
  absl::Span<const int64_t> dims() const { return dims_; }
  Dims::const_iterator begin() const { return dims_.begin(); }
  Dims::const_iterator end() const { return dims_.end(); }

  // These four take an axis in [0, rank), or [0, rank] to insert, unchecked.
  int64_t operator[](int axis) const { return dims_[axis]; }
  int64_t& operator[](int axis) { return dims_[axis]; }
  void Insert(int axis, int64_t extent) {
    dims_.insert(dims_.begin() + axis, extent);
  }
  void Erase(int axis) { dims_.erase(dims_.begin() + axis); }

  void Append(int64_t extent) { dims_.push_back(extent); }

  bool HasUnknown() const;

  // Whether the two could be equal once their unknown extents are known.
  // Equality is stricter: it holds an unknown extent equal only to another.
  bool IsCompatibleWith(const Shape& other) const;

  // Refuses an extent below -1 and a rank past kMaxRank, in the name of `op`.
  absl::Status Validate(std::string_view op = "Shape") const {
    if (dims_.size() > kMaxRank) {
      return InvalidArgument(op, ": rank ", dims_.size(),
                             " is past the limit of ", kMaxRank);
    }
    for (const int64_t extent : dims_) {
      if (extent < kUnknown) {
        return InvalidArgument(op, ": shape ", *this, " has a negative extent");
      }
    }
    return absl::OkStatus();
  }

  // Validates the shape and returns `axis` as a number in [0, rank).
  absl::StatusOr<int> Axis(std::string_view op, int64_t axis) const {
    RESTRIDE_RETURN_IF_ERROR(Validate(op));
    return ResolveAxis(op, axis, rank());
  }

  // The product of the extents: 0 if one is 0, else kUnknown if one is unknown.
  // Refuses a product of 2^63 or more.
  absl::StatusOr<int64_t> NumElements() const;

  // The axes [begin, end). Negative bounds count from the rank.
  absl::StatusOr<Shape> Subshape(int64_t begin, int64_t end) const;

  // Merges the axes between ascending `cuts`. For [2, 3, 4, 5], no cut gives
  // [120], {1} gives [2, 60] and {1, 3} gives [2, 12, 5].
  absl::StatusOr<Shape> Flatten(absl::Span<const int64_t> cuts = {}) const;

  // For each axis, the product of its extent and all later ones: [24, 12, 4]
  // for [2, 3, 4].
  absl::StatusOr<Dims> SuffixProducts() const;

  // The strides of a dense array: [12, 4, 1] for [2, 3, 4]. An extent of 0
  // counts as 1, and a stride that depends on an unknown extent is kUnknown.
  absl::StatusOr<Dims> RowMajorStrides() const;

  // The same elements in the shape `target`, where one -1 is inferred.
  absl::StatusOr<Shape> Reshape(absl::Span<const int64_t> target,
                                ReshapeMode mode = ReshapeMode::kNumPy) const;

  // Axis i of the result is axis `axes[i]` of this shape.
  absl::StatusOr<Shape> Transpose(absl::Span<const int64_t> axes) const;

  // "[2, ?, 3]".
  std::string ToString() const;

  friend bool operator==(const Shape& a, const Shape& b) {
    // A loop, since a call to memcmp costs more than comparing a few words.
    if (a.rank() != b.rank()) return false;
    const int64_t* other = b.begin();
    for (const int64_t extent : a) {
      if (extent != *other++) return false;
    }
    return true;
  }
  friend bool operator!=(const Shape& a, const Shape& b) { return !(a == b); }

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Shape& shape) {
    return Hash::combine(std::move(hash), shape.dims_);
  }
  template <typename Sink>
  friend void AbslStringify(Sink& sink, const Shape& shape) {
    sink.Append(shape.ToString());
  }
  friend std::ostream& operator<<(std::ostream& stream, const Shape& shape);

 private:
  Dims dims_;
};

}  // namespace restride

#endif  // RESTRIDE_SHAPE_SHAPE_H_
