// How ordinary code reaches a kernel, which is compiled once for each backend.
// Kernels include this header, so it includes nothing.

#ifndef RIFFLE_CORE_AES_DISPATCH_H_
#define RIFFLE_CORE_AES_DISPATCH_H_

namespace riffle {

// A set of CPU instructions for AES and bit counting. All give the same results.
enum class AesBackend {
  kPortable,  // Bitsliced; any CPU.
  kAesNi,     // AES-NI, SSE4.1 and POPCNT.
  kVaes,      // VAES, AVX2 and BMI2.
  kArmv8,     // ARMv8's AES instructions, and NEON.
};

}  // namespace riffle

// For a table of function pointers called `Table`, RIFFLE_DECLARE_KERNEL declares
// each backend's `kTable`, which the kernel defines, and `TableFor(backend)`.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define RIFFLE_DECLARE_COPY(backend, Table) \
  namespace backend {                       \
  extern const Table k##Table;              \
  }

#ifdef __aarch64__
#define RIFFLE_DECLARE_KERNEL(Table)                           \
  RIFFLE_DECLARE_COPY(portable, Table)                         \
  RIFFLE_DECLARE_COPY(armv8, Table)                            \
  inline const Table& Table##For(AesBackend backend) {         \
    if (backend == AesBackend::kArmv8) return armv8::k##Table; \
    return portable::k##Table;                                 \
  }
#else
#define RIFFLE_DECLARE_KERNEL(Table)                           \
  RIFFLE_DECLARE_COPY(portable, Table)                         \
  RIFFLE_DECLARE_COPY(aesni, Table)                            \
  RIFFLE_DECLARE_COPY(vaes, Table)                             \
  inline const Table& Table##For(AesBackend backend) {         \
    if (backend == AesBackend::kVaes) return vaes::k##Table;   \
    if (backend == AesBackend::kAesNi) return aesni::k##Table; \
    return portable::k##Table;                                 \
  }
#endif
// NOLINTEND(bugprone-macro-parentheses)

#endif  // RIFFLE_CORE_AES_DISPATCH_H_
