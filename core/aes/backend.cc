#include "core/aes/backend.h"

#include <cstdlib>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_cat.h"

namespace riffle {
namespace {

constexpr AesBackend kFastestFirst[] = {AesBackend::kVaes, AesBackend::kAesNi,
                                        AesBackend::kPortable};

}  // namespace

std::string_view BackendName(AesBackend backend) {
  if (backend == AesBackend::kVaes) return "vaes";
  if (backend == AesBackend::kAesNi) return "aesni";
  return "portable";
}

bool IsSupported(AesBackend backend) {
  if (backend == AesBackend::kPortable) return true;
  // The compiler's probe also checks that the system saves AVX registers.
  __builtin_cpu_init();
  const bool has_aesni = __builtin_cpu_supports("aes") && __builtin_cpu_supports("sse4.1") &&
                         __builtin_cpu_supports("popcnt");
  if (backend == AesBackend::kAesNi) return has_aesni;
  return has_aesni && __builtin_cpu_supports("vaes") && __builtin_cpu_supports("avx2") &&
         __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}

absl::StatusOr<AesBackend> ChooseBackend(std::string_view name) {
  for (const AesBackend backend : kFastestFirst) {
    if (!name.empty() && name != BackendName(backend)) continue;
    if (IsSupported(backend)) return backend;
    if (!name.empty()) {
      return absl::FailedPreconditionError(
          absl::StrCat("RIFFLE_AES_BACKEND asks for ", name, ", which this CPU cannot run"));
    }
  }
  return absl::InvalidArgumentError("RIFFLE_AES_BACKEND must be vaes, aesni or portable");
}

const absl::StatusOr<AesBackend>& ActiveBackend() {
  static const absl::NoDestructor<absl::StatusOr<AesBackend>> kActive([] {
    const char* name = std::getenv("RIFFLE_AES_BACKEND");
    return ChooseBackend(name == nullptr ? "" : name);
  }());
  return *kActive;
}

}  // namespace riffle
