#include "core/aes/backend.h"

#include <cstdlib>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_cat.h"
#include "core/base/cpu.h"

namespace riffle {
namespace {

constexpr AesBackend kFastestFirst[] = {AesBackend::kVaes, AesBackend::kAesNi, AesBackend::kArmv8,
                                        AesBackend::kPortable};

}  // namespace

std::string_view BackendName(AesBackend backend) {
  constexpr std::string_view kNames[] = {"portable", "aesni", "vaes", "armv8"};
  return kNames[static_cast<int>(backend)];
}

bool IsSupported(AesBackend backend) {
  const CpuFeatures& cpu = ThisCpu();
  if (backend == AesBackend::kPortable) return true;
  if (backend == AesBackend::kArmv8) return cpu.arm_aes;
  const bool has_aesni = cpu.aes_ni && cpu.sse4_1 && cpu.popcnt;
  if (backend == AesBackend::kAesNi) return has_aesni;
  return has_aesni && cpu.vaes && cpu.avx2 && cpu.bmi1 && cpu.bmi2;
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
  return absl::InvalidArgumentError("RIFFLE_AES_BACKEND must be vaes, aesni, armv8 or portable");
}

const absl::StatusOr<AesBackend>& ActiveBackend() {
  static const absl::NoDestructor<absl::StatusOr<AesBackend>> kActive([] {
    const char* name = std::getenv("RIFFLE_AES_BACKEND");
    return ChooseBackend(name == nullptr ? "" : name);
  }());
  return *kActive;
}

}  // namespace riffle
