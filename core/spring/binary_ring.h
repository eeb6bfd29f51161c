// Arithmetic in Z_2[X]/(X^128 + 1) (the paper's sections 3.2 and 5.1).

#ifndef RIFFLE_CORE_SPRING_BINARY_RING_H_
#define RIFFLE_CORE_SPRING_BINARY_RING_H_

#include "core/spring/lanes.h"

namespace RIFFLE_SPRING_NAMESPACE {

inline constexpr size_t kWordsPerVector = kVectorBytes / 8;

// Polynomials side by side, one in each word of a vector.
struct Polynomials {
  Words low;
  Words high;
};

// With Y = 1 + X, generator j to the power 2^l is 1 + Y^m, where m = (2j + 1) 2^l.
// Y^128 is 0, so each m from 1 to 127 has one bit of the exponents, and no other bit
// matters. Returns all ones where that bit is set.
RIFFLE_INLINE Words HasFactor(const Words (&exponents)[8], int m) {
  const int l = __builtin_ctz(m);
  const int j = m >> l >> 1;
  return Words(SignedWords(exponents[j / 8] << (63 - 8 * (j % 8) - l)) >> 63);
}

// Algorithm 3.1: multiplies the factors out, as polynomials in Y.
RIFFLE_INLINE Polynomials ExponentsToRadix(const Words (&exponents)[8]) {
  Words low = Words{} + 1;
  Words high = {};
  // From Y^64 up, the cross terms vanish.
  RIFFLE_UNROLL
  for (int m = 127; m >= 64; --m) high = high + high - HasFactor(exponents, m);
  RIFFLE_UNROLL
  for (int m = 63; m > 0; --m) {
    const Words mask = HasFactor(exponents, m);
    high ^= (high << m | low >> (64 - m)) & mask;
    low ^= low << m & mask;
  }
  return {low, high};
}

// Algorithm 5.1: substitutes 1 + X for Y.
RIFFLE_INLINE Polynomials RadixToPower(Polynomials p) {
  p.low ^= p.high;
  uint64_t lower_halves = 0xffffffff;
  RIFFLE_UNROLL
  for (int width = 32; width > 0; width /= 2) {
    p.low ^= p.low >> width & lower_halves;
    p.high ^= p.high >> width & lower_halves;
    lower_halves ^= lower_halves << width / 2;
  }
  return p;
}

RIFFLE_INLINE Bits MultiplyMod2(Bits a, Bits b) {
  // X^128 is 1, so to multiply by X^64 is to swap the words.
  const Bits cross = MultiplyCarryless<0, 1>(a, b) ^ MultiplyCarryless<1, 0>(a, b);
  return MultiplyCarryless<0, 0>(a, b) ^ MultiplyCarryless<1, 1>(a, b) ^
         Bits { cross[1], cross[0] };
}

// Section 5.3: the low half of the product with the generator of the BCH code
// [127, 64, 21], plus the parity bit that extends it.
RIFFLE_INLINE uint64_t CompressWithBch(Bits y) {
  constexpr Bits kGenerator = {0xa40137e3da81d585, 0};
  return MultiplyCarryless<0, 0>(y, kGenerator)[0] ^ MultiplyCarryless<1, 0>(y, kGenerator)[1] ^
         (0 - (y[1] & 1));
}

}  // namespace RIFFLE_SPRING_NAMESPACE

#endif  // RIFFLE_CORE_SPRING_BINARY_RING_H_
