#ifndef RIFFLE_CORE_AES_BACKEND_H_
#define RIFFLE_CORE_AES_BACKEND_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "core/aes/dispatch.h"

namespace riffle {

// BackendName returns "vaes", "aesni", "armv8" or "portable".
std::string_view BackendName(AesBackend backend);

// IsSupported returns whether this CPU and operating system can run `backend`.
bool IsSupported(AesBackend backend);

// ChooseBackend returns the backend called `name`, or the fastest supported one
// if `name` is empty. The error is InvalidArgument for an unknown name, and
// FailedPrecondition for a backend that this CPU lacks.
absl::StatusOr<AesBackend> ChooseBackend(std::string_view name);

// ActiveBackend returns the process's backend: ChooseBackend of the environment
// variable RIFFLE_AES_BACKEND, read once. If that is an error, so is every
// attempt to make an AES key.
const absl::StatusOr<AesBackend>& ActiveBackend();

}  // namespace riffle

#endif  // RIFFLE_CORE_AES_BACKEND_H_
