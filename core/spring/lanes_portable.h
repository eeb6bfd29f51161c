// The part of lanes.h for any CPU. Its comments hold for lanes_avx2.h too.

#ifndef RIFFLE_CORE_SPRING_LANES_PORTABLE_H_
#define RIFFLE_CORE_SPRING_LANES_PORTABLE_H_

namespace riffle::portable::spring {

// Takes 16 bytes of each block's exponents modulo 257.
RIFFLE_INLINE Bytes LoadExponents(const Element* const (&blocks)[1], size_t offset) {
  return Load<Bytes>(blocks[0]->mod257 + offset);
}

// Returns `x`, and leaves the compiler knowing nothing about it.
RIFFLE_INLINE Bytes Hide(Bytes x) {
#ifdef __aarch64__
  asm("" : "+w"(x));
#else
  asm("" : "+x"(x));
#endif
  return x;
}

RIFFLE_INLINE Lanes SpreadSign(Lanes x) { return Lanes(SignedLanes(x) >> 15); }

// Returns 2^shift times a number from -255 to 255 that is x modulo 257: as 256 is
// -1, the low byte less the high byte. The shift is at most 6.
RIFFLE_INLINE Lanes Reduce(Lanes x, int shift = 0) {
  x += kMaxReducible;
  return ((x & 255) - (x >> 8)) << shift;
}

// The high half of each signed product.
RIFFLE_INLINE Lanes MultiplyHigh(Lanes x, const Factors& factors) {
  int16_t lanes[8];
  Store(lanes, x);
  // Left rolled, so that the compiler finds the CPU's instruction for it.
  _Pragma("GCC unroll 1") for (size_t i = 0; i < 8; ++i) {
    lanes[i] = static_cast<int16_t>(lanes[i] * factors.lane[i] >> 16);
  }
  return Load<Lanes>(lanes);
}

// Alternates the lanes of the first halves of `a` and `b`, or of the second halves.
RIFFLE_INLINE Lanes InterleaveLow(Lanes a, Lanes b) {
  return __builtin_shufflevector(a, b, 0, 8, 1, 9, 2, 10, 3, 11);
}
RIFFLE_INLINE Lanes InterleaveHigh(Lanes a, Lanes b) {
  return __builtin_shufflevector(a, b, 4, 12, 5, 13, 6, 14, 7, 15);
}

// Returns 16 bits for each block: the signs of its lanes in `a`, then in `b`.
RIFFLE_INLINE uint32_t SignBits(Lanes a, Lanes b) {
  constexpr Lanes kWeights = {1, 2, 4, 8, 16, 32, 64, 128};
  const auto halves = Words((SpreadSign(a) & kWeights) | (SpreadSign(b) & kWeights << 8));
  return (halves[0] | halves[1]) * 0x0001000100010001 >> 48;
}

// 3^(2^kBit) in the lanes that have that bit, and 1 in the others.
template <int kBit>
RIFFLE_INLINE Lanes FactorForBit(Lanes exponents) {
  constexpr auto kStep = static_cast<uint16_t>(PowerOfThree(1 << kBit) - 1);
  return (SpreadSign(exponents << (15 - kBit)) & kStep) + 1;
}

RIFFLE_INLINE Lanes ExponentiateLowBytes(Lanes e) {
  // The factors are 3, 9, 81, -121, -8, 64, -16 and -1, grouped so as to fit a lane.
  Lanes power = Reduce(FactorForBit<0>(e) * FactorForBit<1>(e) * FactorForBit<3>(e) *
                       FactorForBit<4>(e) * FactorForBit<7>(e));
  power = Reduce(power * FactorForBit<2>(e));
  power = Reduce(power * FactorForBit<5>(e));
  return Reduce(power * FactorForBit<6>(e));
}

// Raises 3 to the even bytes and to the odd bytes. The results are from -255 to 255.
RIFFLE_INLINE void Exponentiate(Bytes exponents, Lanes& even, Lanes& odd) {
  even = ExponentiateLowBytes(Lanes(exponents));
  odd = ExponentiateLowBytes(Lanes(exponents) >> 8);
}

// Multiplies word kA of `a` by word kB of `b`, as polynomials modulo 2.
template <int kA, int kB>
RIFFLE_INLINE Bits MultiplyCarryless(Bits a, Bits b) {
  // Integers do it, if only every fifth bit is used: a column then sums at most 13
  // bits, so its carries stop short of the next.
  constexpr uint64_t kFifths = 0x1084210842108421;
  constexpr __uint128_t kWideFifths = __uint128_t{kFifths} << 65 | kFifths;
  __uint128_t product = 0;
  RIFFLE_UNROLL
  for (int column = 0; column < 5; ++column) {
    __uint128_t sum = 0;
    RIFFLE_UNROLL
    for (int i = 0; i < 5; ++i) {
      sum ^= __uint128_t{a[kA] & kFifths << i} * (b[kB] & kFifths << (column + 5 - i) % 5);
    }
    product |= sum & kWideFifths << column;
  }
  return Bits{static_cast<uint64_t>(product), static_cast<uint64_t>(product >> 64)};
}

}  // namespace riffle::portable::spring

#endif  // RIFFLE_CORE_SPRING_LANES_PORTABLE_H_
