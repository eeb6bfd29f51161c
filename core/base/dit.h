#ifndef RIFFLE_CORE_BASE_DIT_H_
#define RIFFLE_CORE_BASE_DIT_H_

#include <sys/auxv.h>

#include <cstdint>

namespace riffle::ct {

// An ARM CPU promises that an instruction's time does not depend on its data only
// while the thread's DIT bit is set. If `is_wanted`, a DitScope sets that bit for
// its lifetime. Scopes may nest. On a CPU with no such bit, it does nothing.
class [[maybe_unused]] DitScope {
 public:
  DitScope(const DitScope&) = delete;
  DitScope& operator=(const DitScope&) = delete;

#ifdef __aarch64__
  explicit DitScope(bool is_wanted) : is_active_(is_wanted && (getauxval(AT_HWCAP) & kHasDit)) {
    if (!is_active_) return;
    asm volatile("mrs %0, s3_3_c4_c2_5" : "=r"(before_));
    Write(kDit);
  }
  ~DitScope() {
    if (is_active_) Write(before_);
  }

 private:
  // HWCAP_DIT, which glibc 2.28 lacks, and the bit in its register.
  static constexpr uint64_t kHasDit = 1 << 24;
  static constexpr uint64_t kDit = 1 << 24;

  // The register goes by its number, as its name needs ARMv8.4.
  static void Write(uint64_t value) {
    asm volatile("msr s3_3_c4_c2_5, %0" : : "r"(value) : "memory");
  }

  const bool is_active_;
  uint64_t before_ = 0;
#else
  explicit DitScope(bool /*is_wanted*/) {}
#endif
};

}  // namespace riffle::ct

#endif  // RIFFLE_CORE_BASE_DIT_H_
