// How the library makes and forwards errors. Formatting is cold and out of
// line, so a check that passes costs a comparison and a branch.

#ifndef RESTRIDE_SHAPE_STATUS_H_
#define RESTRIDE_SHAPE_STATUS_H_

#include <utility>

#include "absl/base/attributes.h"
#include "absl/base/optimization.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace restride {

// An InvalidArgument error whose message is the parts, joined.
template <typename... Parts>
ABSL_ATTRIBUTE_COLD ABSL_ATTRIBUTE_NOINLINE absl::Status InvalidArgument(
    const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// Likewise, for an axis or an index that does not exist.
template <typename... Parts>
ABSL_ATTRIBUTE_COLD ABSL_ATTRIBUTE_NOINLINE absl::Status OutOfRange(
    const Parts&... parts) {
  return absl::OutOfRangeError(absl::StrCat(parts...));
}

// `error` with the same code, and "<parts>: " before its message.
template <typename... Parts>
ABSL_ATTRIBUTE_COLD ABSL_ATTRIBUTE_NOINLINE absl::Status Prefixed(
    const absl::Status& error, const Parts&... parts) {
  return {error.code(), absl::StrCat(parts..., ": ", error.message())};
}

}  // namespace restride

#define RESTRIDE_RETURN_IF_ERROR(...)                 \
  do {                                                \
    if (absl::Status restride_status = (__VA_ARGS__); \
        ABSL_PREDICT_FALSE(!restride_status.ok())) {  \
      return restride_status;                         \
    }                                                 \
  } while (false)

// RESTRIDE_ASSIGN_OR_RETURN(const Shape shape, InferStack(...));
#define RESTRIDE_ASSIGN_OR_RETURN(target, ...)                                 \
  RESTRIDE_INTERNAL_ASSIGN(RESTRIDE_INTERNAL_NAME(restride_result_, __LINE__), \
                           target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define RESTRIDE_INTERNAL_ASSIGN(result, target, ...)                      \
  auto result = (__VA_ARGS__);                                             \
  if (ABSL_PREDICT_FALSE(!result.ok())) return std::move(result).status(); \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define RESTRIDE_INTERNAL_NAME(prefix, line) \
  RESTRIDE_INTERNAL_JOIN(prefix, line)
#define RESTRIDE_INTERNAL_JOIN(prefix, line) prefix##line

#endif  // RESTRIDE_SHAPE_STATUS_H_
