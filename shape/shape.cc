#include "restride/shape/shape.h"

#include <algorithm>
#include <optional>
#include <ostream>

#include "absl/strings/str_cat.h"
#include "restride/shape/status.h"

namespace restride {
namespace {

// A running product of extents. Overflow is held back until the value is asked
// for, because a later zero or unknown extent makes it harmless.
class Product {
 public:
  Product() = default;
  explicit Product(absl::Span<const int64_t> extents) {
    for (const int64_t extent : extents) Multiply(extent);
  }

  void Multiply(int64_t extent) {
    if (extent == 0) {
      zero_ = true;
    } else if (extent == kUnknown) {
      unknown_ = true;
    } else {
      overflow_ |= __builtin_mul_overflow(known_, extent, &known_);
    }
  }

  // The product or kUnknown; nothing if it does not fit.
  std::optional<int64_t> value() const {
    if (zero_) return 0;
    if (unknown_) return kUnknown;
    if (overflow_) return std::nullopt;
    return known_;
  }

  // Whether some values of the unknown extents make the product `count`.
  bool CouldBe(int64_t count) const {
    if (value() != kUnknown) return value() == count;
    return count == 0 || (!overflow_ && count % known_ == 0);
  }

 private:
  int64_t known_ = 1;
  bool zero_ = false;
  bool unknown_ = false;
  bool overflow_ = false;
};

absl::StatusOr<int64_t> ValueOf(std::string_view op, const Product& product,
                                const Shape& shape) {
  if (const std::optional<int64_t> value = product.value()) return *value;
  return InvalidArgument(op, ": a product of the extents of ", shape,
                         " does not fit in 63 bits");
}

// A boundary between axes, as a number in [0, rank].
absl::StatusOr<int> ResolveCut(std::string_view op, int64_t cut,
                               const Shape& shape) {
  if (cut < -shape.rank() || cut > shape.rank()) {
    return OutOfRange(op, ": position ", cut, " is outside shape ", shape);
  }
  return static_cast<int>(cut < 0 ? cut + shape.rank() : cut);
}

}  // namespace

bool Shape::HasUnknown() const {
  return std::find(begin(), end(), kUnknown) != end();
}

bool Shape::IsCompatibleWith(const Shape& other) const {
  return std::equal(begin(), end(), other.begin(), other.end(), Compatible);
}

absl::StatusOr<int64_t> Shape::NumElements() const {
  RESTRIDE_RETURN_IF_ERROR(Validate("NumElements"));
  return ValueOf("NumElements", Product(dims_), *this);
}

absl::StatusOr<Shape> Shape::Subshape(int64_t begin, int64_t end) const {
  constexpr std::string_view kOp = "Subshape";
  RESTRIDE_RETURN_IF_ERROR(Validate(kOp));
  RESTRIDE_ASSIGN_OR_RETURN(const int first, ResolveCut(kOp, begin, *this));
  RESTRIDE_ASSIGN_OR_RETURN(const int last, ResolveCut(kOp, end, *this));
  if (first > last) {
    return InvalidArgument(kOp, ": begin ", begin, " is after end ", end,
                           " in shape ", *this);
  }
  return Shape(dims().subspan(first, last - first));
}

absl::StatusOr<Shape> Shape::Flatten(absl::Span<const int64_t> cuts) const {
  constexpr std::string_view kOp = "Flatten";
  RESTRIDE_RETURN_IF_ERROR(Validate(kOp));
  Shape result;
  int first = 0;
  for (size_t i = 0; i <= cuts.size(); ++i) {
    RESTRIDE_ASSIGN_OR_RETURN(
        const int last,
        ResolveCut(kOp, i < cuts.size() ? cuts[i] : rank(), *this));
    if (last < first) {
      return InvalidArgument(kOp, ": cuts ", Listed{cuts}, " of shape ", *this,
                             " do not ascend");
    }
    const Product merged(dims().subspan(first, last - first));
    RESTRIDE_ASSIGN_OR_RETURN(result.dims_.emplace_back(),
                              ValueOf(kOp, merged, *this));
    first = last;
  }
  RESTRIDE_RETURN_IF_ERROR(result.Validate(kOp));
  return result;
}

absl::StatusOr<Dims> Shape::SuffixProducts() const {
  constexpr std::string_view kOp = "SuffixProducts";
  RESTRIDE_RETURN_IF_ERROR(Validate(kOp));
  Dims products(dims_.size());
  Product suffix;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    suffix.Multiply(dims_[axis]);
    RESTRIDE_ASSIGN_OR_RETURN(products[axis], ValueOf(kOp, suffix, *this));
  }
  return products;
}

absl::StatusOr<Dims> Shape::RowMajorStrides() const {
  constexpr std::string_view kOp = "RowMajorStrides";
  RESTRIDE_RETURN_IF_ERROR(Validate(kOp));
  Dims strides(dims_.size());
  Product inner;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    RESTRIDE_ASSIGN_OR_RETURN(strides[axis], ValueOf(kOp, inner, *this));
    if (dims_[axis] != 0) inner.Multiply(dims_[axis]);
  }
  return strides;
}

absl::StatusOr<Shape> Shape::Reshape(absl::Span<const int64_t> target,
                                     ReshapeMode mode) const {
  constexpr std::string_view kOp = "Reshape";
  const auto refuse = [&](std::string_view reason) {
    return InvalidArgument(kOp, ": cannot reshape ", *this, " to ",
                           Listed{target}, ": ", reason);
  };
  Shape result(target);
  RESTRIDE_RETURN_IF_ERROR(Validate(kOp));
  RESTRIDE_RETURN_IF_ERROR(result.Validate(kOp));
  RESTRIDE_RETURN_IF_ERROR(ValueOf(kOp, Product(dims_), *this).status());

  // Copied extents cancel from both sides, even when they are unknown.
  Shape rest = *this;
  Product copied;
  Product stated;
  std::optional<int> inferred;
  for (int axis = 0; axis < result.rank(); ++axis) {
    if (target[axis] == -1) {
      if (inferred) return refuse("only one extent may be -1");
      inferred = axis;
    } else if (target[axis] == 0 && mode == ReshapeMode::kZeroCopies) {
      if (axis >= rank()) return refuse("a 0 has no extent to copy");
      result[axis] = std::exchange(rest[axis], 1);
      copied.Multiply(result[axis]);
    } else {
      stated.Multiply(target[axis]);
    }
  }
  const Product available(rest.dims());
  RESTRIDE_ASSIGN_OR_RETURN(const int64_t count, ValueOf(kOp, stated, result));

  if (!inferred) {
    if (copied.CouldBe(0) || available.CouldBe(count)) return result;
    return refuse("the element counts differ");
  }
  if (count == 0) return refuse("beside a 0, the -1 could be anything");
  RESTRIDE_ASSIGN_OR_RETURN(const int64_t total, ValueOf(kOp, available, rest));
  if (total != kUnknown) {
    if (total % count != 0) return refuse("no extent fits the -1");
    result[*inferred] = total / count;
  }
  return result;
}

absl::StatusOr<Shape> Shape::Transpose(absl::Span<const int64_t> axes) const {
  constexpr std::string_view kOp = "Permute";
  RESTRIDE_RETURN_IF_ERROR(Validate(kOp));
  if (axes.size() != dims_.size()) {
    return InvalidArgument(kOp, ": axes ", Listed{axes},
                           " must name each axis of shape ", *this, " once");
  }
  Shape result;
  RESTRIDE_ASSIGN_OR_RETURN(result.dims_, ResolveAxes(kOp, axes, rank()));
  for (int64_t& entry : result.dims_) entry = dims_[entry];
  return result;
}

std::string Shape::ToString() const {
  std::string text = "[";
  for (size_t axis = 0; axis < dims_.size(); ++axis) {
    absl::StrAppend(&text, axis == 0 ? "" : ", ",
                    dims_[axis] == kUnknown ? "?" : absl::StrCat(dims_[axis]));
  }
  return text + "]";
}

std::ostream& operator<<(std::ostream& stream, const Shape& shape) {
  return stream << shape.ToString();
}

}  // namespace restride
