// Bare rounds and decryption with AES-NI and VAES. Include rounds.h.

#ifndef RIFFLE_CORE_AES_ROUNDS_X86_H_
#define RIFFLE_CORE_AES_ROUNDS_X86_H_

#include <immintrin.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/aes/round_keys.h"

namespace riffle::RIFFLE_BACKEND {

#ifdef RIFFLE_BACKEND_VAES

RIFFLE_INLINE Vec LoadLanes(uint8_t* const* rows, size_t offset) {
  return _mm256_set_m128i(Load128(rows[1] + offset), Load128(rows[0] + offset));
}
RIFFLE_INLINE void StoreLanes(Vec vec, uint8_t* const* rows, size_t offset) {
  StoreBlock(vec, rows[0] + offset);
  Store128(_mm256_extracti128_si256(vec, 1), rows[1] + offset);
}
RIFFLE_INLINE Vec InverseRound(Vec state, Vec key) { return _mm256_aesdec_epi128(state, key); }
RIFFLE_INLINE Vec LastInverseRound(Vec state, Vec key) {
  return _mm256_aesdeclast_epi128(state, key);
}

#else

RIFFLE_INLINE Vec LoadLanes(uint8_t* const* rows, size_t offset) {
  return LoadVec(rows[0] + offset);
}
RIFFLE_INLINE void StoreLanes(Vec vec, uint8_t* const* rows, size_t offset) {
  StoreVec(vec, rows[0] + offset);
}
RIFFLE_INLINE Vec InverseRound(Vec state, Vec key) { return _mm_aesdec_si128(state, key); }
RIFFLE_INLINE Vec LastInverseRound(Vec state, Vec key) { return _mm_aesdeclast_si128(state, key); }

#endif

inline constexpr size_t kFeistelChains = 10;
inline constexpr size_t kSweepVecs = 4;

template <size_t N, typename StepAt>
RIFFLE_INLINE void FeistelSteps(StepAt step_at) {
  RIFFLE_UNROLL
  for (size_t i = 0; i < N; ++i) {
    const FeistelStep step = step_at(i);
    // The second round's key input does the XOR.
    Vec sum = Round(Round(step.source, step.key), *step.target);
    // Keeps the compiler from following one chain of steps ahead of the others.
    asm volatile("" : "+x"(sum));
    *step.target = sum;
  }
}

// FIPS 197's equivalent inverse cipher.
class InverseCipher {
 public:
  explicit InverseCipher(const RoundKeys& keys) : rounds_(keys.rounds) {
    for (size_t round = 0; round <= rounds_; ++round) {
      const __m128i key = Load128(&keys.words[4 * (rounds_ - round)]);
      keys_[round] = round == 0 || round == rounds_ ? key : _mm_aesimc_si128(key);
    }
  }
  InverseCipher(const InverseCipher&) = delete;
  InverseCipher& operator=(const InverseCipher&) = delete;
  ~InverseCipher() { explicit_bzero(keys_, sizeof(keys_)); }

  template <size_t N>
  RIFFLE_INLINE void Decrypt(Vec (&vecs)[N]) const {
    const Vec first_key = LoadBlock(&keys_[0]);
    RIFFLE_UNROLL
    for (Vec& vec : vecs) vec ^= first_key;
    RIFFLE_UNROLL
    for (size_t round = 1; round < kMinRounds; ++round) Rounds(round, vecs);
    for (size_t round = kMinRounds; round < rounds_; ++round) Rounds(round, vecs);
    const Vec last_key = LoadBlock(&keys_[rounds_]);
    RIFFLE_UNROLL
    for (Vec& vec : vecs) vec = LastInverseRound(vec, last_key);
  }

 private:
  static constexpr size_t kMinRounds = 10;

  template <size_t N>
  RIFFLE_INLINE void Rounds(size_t round, Vec (&vecs)[N]) const {
    const Vec key = LoadBlock(&keys_[round]);
    RIFFLE_UNROLL
    for (Vec& vec : vecs) {
      vec = InverseRound(vec, key);
      // Keeps the compiler from finishing one Vec before it starts the next.
      asm volatile("" : "+x"(vec));
    }
  }

  __m128i keys_[RoundKeys::kMaxRounds + 1];
  size_t rounds_;
};

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_AES_ROUNDS_X86_H_
