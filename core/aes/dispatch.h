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
};

}  // namespace riffle

// For a table of function pointers called `Table`, declares each backend's
// `kTable`, which the kernel defines, and `TableFor(backend)`.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define RIFFLE_DECLARE_KERNEL(Table)                           \
  namespace portable {                                         \
  extern const Table k##Table;                                 \
  }                                                            \
  namespace aesni {                                            \
  extern const Table k##Table;                                 \
  }                                                            \
  namespace vaes {                                             \
  extern const Table k##Table;                                 \
  }                                                            \
  inline const Table& Table##For(AesBackend backend) {         \
    if (backend == AesBackend::kVaes) return vaes::k##Table;   \
    if (backend == AesBackend::kAesNi) return aesni::k##Table; \
    return portable::k##Table;                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

#endif  // RIFFLE_CORE_AES_DISPATCH_H_
