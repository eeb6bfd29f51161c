#include "core/base/cpu.h"

#include <sys/auxv.h>

namespace riffle {
namespace {

CpuFeatures Probe() {
#ifdef __aarch64__
  return {.arm_aes = (getauxval(AT_HWCAP) & HWCAP_AES) != 0};
#else
  // The compiler's probe also checks that the system saves AVX registers.
  __builtin_cpu_init();
  return {.aes_ni = __builtin_cpu_supports("aes") != 0,
          .avx2 = __builtin_cpu_supports("avx2") != 0,
          .bmi1 = __builtin_cpu_supports("bmi") != 0,
          .bmi2 = __builtin_cpu_supports("bmi2") != 0,
          .pclmul = __builtin_cpu_supports("pclmul") != 0,
          .popcnt = __builtin_cpu_supports("popcnt") != 0,
          .sse4_1 = __builtin_cpu_supports("sse4.1") != 0,
          .vaes = __builtin_cpu_supports("vaes") != 0};
#endif
}

}  // namespace

const CpuFeatures& ThisCpu() {
  static const CpuFeatures kFeatures = Probe();
  return kFeatures;
}

}  // namespace riffle
