#include "core/bitperm/backend.h"

#include "core/aes/backend.h"
#include "core/base/cpu.h"
#include "core/base/status_macros.h"

namespace riffle::bitperm {
namespace {

// The AES backend whose instructions `backend` is compiled with.
AesBackend BaseOf(Backend backend) {
  if (backend == Backend::kPortable) return AesBackend::kPortable;
  if (backend == Backend::kNeon) return AesBackend::kArmv8;
  return backend == Backend::kAvx2Bmi2 ? AesBackend::kVaes : AesBackend::kAesNi;
}

}  // namespace

std::string_view Name(Backend backend) {
  constexpr std::string_view kNames[] = {"portable", "sse4", "avx2", "avx2-bmi2", "neon"};
  return kNames[static_cast<int>(backend)];
}

bool CanRun(Backend backend) {
  return IsSupported(BaseOf(backend)) && (backend != Backend::kAvx2 || ThisCpu().avx2);
}

absl::StatusOr<Backend> DefaultBackend() {
  RIFFLE_ASSIGN_OR_RETURN(const AesBackend aes, ActiveBackend());
  if (aes == AesBackend::kVaes) return Backend::kAvx2Bmi2;
  if (aes == AesBackend::kPortable) return Backend::kPortable;
  if (aes == AesBackend::kArmv8) return Backend::kNeon;
  return CanRun(Backend::kAvx2) ? Backend::kAvx2 : Backend::kSse4;
}

const BitpermKernel& KernelFor(Backend backend) {
#ifdef __x86_64__
  if (backend == Backend::kAvx2) return avx2::kBitpermKernel;
#endif
  return BitpermKernelFor(BaseOf(backend));
}

}  // namespace riffle::bitperm
