// The part of lanes.h for AVX2 and PCLMULQDQ. lanes_portable.h describes each function.

#ifndef RIFFLE_CORE_SPRING_LANES_AVX2_H_
#define RIFFLE_CORE_SPRING_LANES_AVX2_H_

#include <immintrin.h>

namespace riffle::avx2::spring {

RIFFLE_INLINE Bytes LoadHalves(const void* first, const void* second) {
  return Bytes(_mm256_set_m128i(Load<__m128i>(second), Load<__m128i>(first)));
}

RIFFLE_INLINE Bytes LoadTwice(const void* half) {
  return Bytes(_mm256_broadcastsi128_si256(Load<__m128i>(half)));
}

// Looks each nibble up among the 16 bytes of its half of `table`. That is a
// register, so no address depends on the nibbles.
RIFFLE_INLINE Bytes LookUp(Bytes table, Bytes nibbles) {
  return Bytes(_mm256_shuffle_epi8(__m256i(table), __m256i(nibbles)));
}

RIFFLE_INLINE Bytes LoadExponents(const Element* const (&blocks)[2], size_t offset) {
  return LoadHalves(blocks[0]->mod257 + offset, blocks[1]->mod257 + offset);
}

RIFFLE_INLINE Bytes Hide(Bytes x) {
  asm("" : "+x"(x));
  return x;
}

RIFFLE_INLINE Lanes Reduce(Lanes x, int shift = 0) {
  const auto weight = static_cast<uint16_t>((1 << shift) - (256 << shift));
  const Lanes weights = Lanes{} + weight;
  return Lanes(_mm256_maddubs_epi16(__m256i(x + kMaxReducible), __m256i(weights)));
}

RIFFLE_INLINE Lanes MultiplyHigh(Lanes x, const Factors& factors) {
  return Lanes(_mm256_mulhi_epi16(__m256i(x), Load<__m256i>(&factors)));
}

RIFFLE_INLINE Lanes InterleaveLow(Lanes a, Lanes b) {
  return Lanes(_mm256_unpacklo_epi16(__m256i(a), __m256i(b)));
}
RIFFLE_INLINE Lanes InterleaveHigh(Lanes a, Lanes b) {
  return Lanes(_mm256_unpackhi_epi16(__m256i(a), __m256i(b)));
}
RIFFLE_INLINE Bytes InterleaveLow(Bytes a, Bytes b) {
  return Bytes(_mm256_unpacklo_epi8(__m256i(a), __m256i(b)));
}
RIFFLE_INLINE Bytes InterleaveHigh(Bytes a, Bytes b) {
  return Bytes(_mm256_unpackhi_epi8(__m256i(a), __m256i(b)));
}

RIFFLE_INLINE uint32_t SignBits(Lanes a, Lanes b) {
  return _mm256_movemask_epi8(_mm256_packs_epi16(__m256i(a), __m256i(b)));
}

// 3^e is the product of a power for each nibble of e. One factor of 3 moves from
// the first to the second, which would otherwise include 128 and not fit.
struct NibblePowers {
  uint8_t low[16];
  int8_t high[16];
};

consteval NibblePowers MakeNibblePowers() {
  NibblePowers powers{};
  for (int nibble = 0; nibble < 16; ++nibble) {
    powers.low[nibble] = static_cast<uint8_t>((PowerOfThree(nibble - 1) + 257) % 257);
    powers.high[nibble] = static_cast<int8_t>(PowerOfThree(16 * nibble + 1));
  }
  return powers;
}

RIFFLE_INLINE void Exponentiate(Bytes exponents, Lanes& even, Lanes& odd) {
  static constexpr NibblePowers kPowers = MakeNibblePowers();
  const auto low = Lanes(LookUp(LoadTwice(kPowers.low), exponents & 15));
  const auto high = __m256i(LookUp(LoadTwice(kPowers.high), exponents >> 4));
  even = Reduce(Lanes(_mm256_maddubs_epi16(__m256i(low & 0x00ff), high)));
  odd = Reduce(Lanes(_mm256_maddubs_epi16(__m256i(low & 0xff00), high)));
}

template <int kA, int kB>
RIFFLE_INLINE Bits MultiplyCarryless(Bits a, Bits b) {
  return Bits(_mm_clmulepi64_si128(__m128i(a), __m128i(b), kA | kB << 4));
}

}  // namespace riffle::avx2::spring

#endif  // RIFFLE_CORE_SPRING_LANES_AVX2_H_
