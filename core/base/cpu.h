#ifndef RIFFLE_CORE_BASE_CPU_H_
#define RIFFLE_CORE_BASE_CPU_H_

namespace riffle {

// The optional instructions that both the CPU and the operating system support.
struct CpuFeatures {
  // x86-64.
  bool aes_ni = false;
  bool avx2 = false;
  bool bmi1 = false;
  bool bmi2 = false;
  bool pclmul = false;
  bool popcnt = false;
  bool sse4_1 = false;
  bool vaes = false;
  // AArch64.
  bool arm_aes = false;
};

const CpuFeatures& ThisCpu();

}  // namespace riffle

#endif  // RIFFLE_CORE_BASE_CPU_H_
