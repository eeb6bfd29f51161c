#ifndef RIFFLE_CORE_BASE_CANCELLATION_H_
#define RIFFLE_CORE_BASE_CANCELLATION_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace riffle {

// Long work calls a CancelCheck between steps, and gives up with the first
// error that it returns.
using CancelCheck = absl::FunctionRef<absl::Status()>;

inline absl::Status NeverCancel() { return absl::OkStatus(); }

}  // namespace riffle

#endif  // RIFFLE_CORE_BASE_CANCELLATION_H_
