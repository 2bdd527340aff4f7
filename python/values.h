// Python values to C++ ones and back. `name` is what an error calls the value.

#ifndef RESTRIDE_PYTHON_VALUES_H_
#define RESTRIDE_PYTHON_VALUES_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "absl/types/span.h"
#include "restride/kernels/scalar.h"
#include "restride/python/errors.h"
#include "restride/shape/axes.h"
#include "restride/shape/dtype.h"

namespace restride::python {

// What an integer past 64 bits does.
enum class Huge : uint8_t { kRefuse, kClamp };

int64_t ToInt(nb::handle value, const char* name, Huge huge = Huge::kRefuse);
inline int64_t ToInt(nb::handle value, const char* name, int64_t if_null) {
  return value ? ToInt(value, name) : if_null;
}

// From a sequence, or from one integer.
Dims ToInts(nb::handle values, const char* name, Huge huge = Huge::kRefuse);
nb::object FromInts(absl::Span<const int64_t> values);

inline bool ToBool(nb::handle value, bool if_null) {
  return value ? static_cast<bool>(nb::bool_(value)) : if_null;
}

// Whether the value stands for one integer and not for a list of them.
bool IsInt(nb::handle value);

// Holds the items of any iterable, whatever then happens to that.
nb::tuple ToTuple(nb::handle values, const char* name);

// The position of a string among `choices`.
size_t ToChoice(nb::handle value, const char* name,
                std::initializer_list<std::string_view> choices);

// `choices` are in the enumeration's order, and the first is the default.
template <typename Enum>
Enum ToEnum(nb::handle value, const char* name,
            std::initializer_list<std::string_view> choices) {
  return static_cast<Enum>(value ? ToChoice(value, name, choices) : 0);
}

// The name that the frameworks agree on, such as "float32".
const char* CommonName(DType dtype);
std::optional<DType> ParseCommonName(std::string_view name);

// From either kind of name, or from any framework's dtype.
DType ToDType(nb::handle value);

// An integer dtype takes only integers in its range. Null is zero.
Scalar ToScalar(nb::handle value, DType dtype);

}  // namespace restride::python

#endif  // RESTRIDE_PYTHON_VALUES_H_
