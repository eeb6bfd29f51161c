// The AES-NI and VAES backends, which differ only in width. Include vector.h.

#ifndef RIFFLE_CORE_AES_VECTOR_X86_H_
#define RIFFLE_CORE_AES_VECTOR_X86_H_

#include <immintrin.h>

#include <cstddef>
#include <cstdint>

#include "core/aes/round_keys.h"

namespace riffle::RIFFLE_BACKEND {

RIFFLE_INLINE __m128i Load128(const void* in) {
  return _mm_loadu_si128(static_cast<const __m128i*>(in));
}
RIFFLE_INLINE void Store128(__m128i block, void* out) {
  _mm_storeu_si128(static_cast<__m128i*>(out), block);
}

#ifdef RIFFLE_BACKEND_VAES

using Vec = __m256i;

RIFFLE_INLINE Vec LoadVec(const void* in) {
  return _mm256_loadu_si256(static_cast<const Vec*>(in));
}
RIFFLE_INLINE void StoreVec(Vec vec, void* out) {
  _mm256_storeu_si256(static_cast<Vec*>(out), vec);
}
RIFFLE_INLINE Vec LoadBlock(const void* in) { return _mm256_broadcastsi128_si256(Load128(in)); }
RIFFLE_INLINE void StoreBlock(Vec vec, void* out) { Store128(_mm256_castsi256_si128(vec), out); }
RIFFLE_INLINE Vec CounterVec(uint64_t first) {
  return (_mm256_set1_epi64x(static_cast<int64_t>(first)) & Vec{-1, 0, -1, 0}) + Vec{0, 0, 1, 0};
}
RIFFLE_INLINE Vec NextCounterVec(Vec counter) { return counter + Vec{2, 0, 2, 0}; }
RIFFLE_INLINE Vec Round(Vec state, Vec key) { return _mm256_aesenc_epi128(state, key); }
RIFFLE_INLINE Vec LastRound(Vec state, Vec key) { return _mm256_aesenclast_epi128(state, key); }

#else

using Vec = __m128i;

RIFFLE_INLINE Vec LoadVec(const void* in) { return Load128(in); }
RIFFLE_INLINE void StoreVec(Vec vec, void* out) { Store128(vec, out); }
RIFFLE_INLINE Vec LoadBlock(const void* in) { return Load128(in); }
RIFFLE_INLINE void StoreBlock(Vec vec, void* out) { Store128(vec, out); }
RIFFLE_INLINE Vec CounterVec(uint64_t first) { return Vec{static_cast<int64_t>(first), 0}; }
RIFFLE_INLINE Vec NextCounterVec(Vec counter) { return counter + Vec{1, 0}; }
RIFFLE_INLINE Vec Round(Vec state, Vec key) { return _mm_aesenc_si128(state, key); }
RIFFLE_INLINE Vec LastRound(Vec state, Vec key) { return _mm_aesenclast_si128(state, key); }

#endif

inline constexpr size_t kBlocksPerVec = sizeof(Vec) / kAesBlockBytes;

// As many as fit in 16 registers beside a round key and a counter.
inline constexpr size_t kPipelineVecs = 12;

RIFFLE_INLINE uint32_t SubWord(uint32_t word) {
  // With four equal columns, ShiftRows changes nothing.
  const __m128i columns = _mm_set1_epi32(static_cast<int>(word));
  return _mm_cvtsi128_si32(_mm_aesenclast_si128(columns, _mm_setzero_si128()));
}

class Cipher {
 public:
  explicit Cipher(const RoundKeys& keys) : keys_(keys) {}

  template <size_t N, typename SideWork = NoSideWork>
  RIFFLE_INLINE void Encrypt(Vec (&vecs)[N], SideWork side_work = {}) const {
    const Vec first_key = Key(0);
    RIFFLE_UNROLL
    for (Vec& vec : vecs) vec ^= first_key;
    Rounds(1, vecs);
    // Scalar work between rounds runs on units that AES leaves idle.
    RIFFLE_UNROLL
    for (size_t step = 0; step < kSideSteps; ++step) {
      Rounds(2 + step, vecs);
      side_work(step);
    }
    for (size_t round = 2 + kSideSteps; round < keys_.rounds; ++round) Rounds(round, vecs);
    const Vec last_key = Key(keys_.rounds);
    RIFFLE_UNROLL
    for (Vec& vec : vecs) vec = LastRound(vec, last_key);
  }

 private:
  RIFFLE_INLINE Vec Key(size_t round) const { return LoadBlock(&keys_.words[4 * round]); }

  template <size_t N>
  RIFFLE_INLINE void Rounds(size_t round, Vec (&vecs)[N]) const {
    const Vec key = Key(round);
    RIFFLE_UNROLL
    for (Vec& vec : vecs) vec = Opaque(Round(vec, key));
  }

  const RoundKeys& keys_;
};

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_AES_VECTOR_X86_H_
