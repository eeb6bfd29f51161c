#ifndef RIFFLE_CORE_BASE_STATUS_MACROS_H_
#define RIFFLE_CORE_BASE_STATUS_MACROS_H_

#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

// Returns from the calling function if `expression` is an error.
#define RIFFLE_RETURN_IF_ERROR(expression)                    \
  do {                                                        \
    if (absl::Status status_ = (expression); !status_.ok()) { \
      return status_;                                         \
    }                                                         \
  } while (false)

// Assigns the value of a StatusOr to `target`, which may be a declaration, or
// returns its error. It expands to several statements.
#define RIFFLE_ASSIGN_OR_RETURN(target, expression) \
  RIFFLE_ASSIGN_OR_RETURN_VIA(RIFFLE_JOIN(result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define RIFFLE_ASSIGN_OR_RETURN_VIA(result, target, expression) \
  auto result = (expression);                                   \
  if (!result.ok()) return std::move(result).status();          \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define RIFFLE_JOIN(a, b) RIFFLE_JOIN_EXPANDED(a, b)
#define RIFFLE_JOIN_EXPANDED(a, b) a##b

namespace riffle {

// WithContext returns `status` with "`context`: " before an error's message.
inline absl::Status WithContext(std::string_view context, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

}  // namespace riffle

#endif  // RIFFLE_CORE_BASE_STATUS_MACROS_H_
