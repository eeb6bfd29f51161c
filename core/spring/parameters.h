// Kernels include this header, so it defines no function.

#ifndef RIFFLE_CORE_SPRING_PARAMETERS_H_
#define RIFFLE_CORE_SPRING_PARAMETERS_H_

#include <cstddef>

namespace riffle {

inline constexpr size_t kSpringSeedBytes = 32;
inline constexpr size_t kSpringNonceBytes = 12;

// How SPRING turns a ring element into unbiased bits.
enum class SpringVariant {
  kBch,  // 64 bits.
  kCrt,  // 127 bits. As an output they fill 16 bytes, of which the top bit is 0.
};

}  // namespace riffle

#endif  // RIFFLE_CORE_SPRING_PARAMETERS_H_
