#ifndef RIFFLE_CORE_BITPERM_BACKEND_H_
#define RIFFLE_CORE_BITPERM_BACKEND_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "core/bitperm/kernel.h"

namespace riffle::bitperm {

// A set of CPU instructions for moving bits. All give the same results. These are
// the AES backends, with AES-NI's split in two by whether the CPU has AVX2.
enum class Backend {
  kPortable,
  kSse4,
  kAvx2,      // Without PEXT and PDEP, whose time on Zen 1 and 2 is long and varies.
  kAvx2Bmi2,  // CPUs with VAES.
  kNeon,
};

// Name returns "portable", "sse4", "avx2", "avx2-bmi2" or "neon".
std::string_view Name(Backend backend);

// CanRun returns whether this CPU and operating system can run `backend`.
bool CanRun(Backend backend);

// DefaultBackend returns the fastest backend that ActiveBackend() in
// core/aes/backend.h allows, or that function's error.
absl::StatusOr<Backend> DefaultBackend();

// KernelFor is for this package's own use.
const BitpermKernel& KernelFor(Backend backend);

}  // namespace riffle::bitperm

#endif  // RIFFLE_CORE_BITPERM_BACKEND_H_
