// Bare rounds and decryption with AES-NI and VAES. Include rounds.h.

#ifndef RIFFLE_CORE_AES_ROUNDS_X86_H_
#define RIFFLE_CORE_AES_ROUNDS_X86_H_

#include <immintrin.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/aes/round_keys.h"
#include "core/base/direction.h"

namespace riffle::RIFFLE_BACKEND {

#ifdef RIFFLE_BACKEND_VAES

// On Zen 3, an insert takes the place of an AES round, and a blend does not.
RIFFLE_INLINE Vec LoadLanes(const uint8_t* const* rows, size_t offset) {
  return _mm256_blend_epi32(LoadBlock(rows[0] + offset), LoadBlock(rows[1] + offset), 0xf0);
}
RIFFLE_INLINE void StoreLanes(Vec vec, uint8_t* const* rows, size_t offset) {
  StoreBlock(vec, rows[0] + offset);
  Store128(_mm256_extracti128_si256(vec, 1), rows[1] + offset);
}
// An extract takes the place of a round too. This needs one permute for two.
RIFFLE_INLINE void StoreLanes(Vec first, Vec second, uint8_t* const* rows, size_t offset) {
  const Vec crossed = _mm256_permute2x128_si256(first, second, 0x21);
  StoreVec(_mm256_blend_epi32(first, crossed, 0xf0), rows[0] + offset);
  StoreVec(_mm256_blend_epi32(crossed, second, 0xf0), rows[1] + offset);
}
RIFFLE_INLINE Vec ReverseLanes(Vec vec) { return _mm256_permute2x128_si256(vec, vec, 1); }
RIFFLE_INLINE Vec InverseRound(Vec state, Vec key) { return _mm256_aesdec_epi128(state, key); }
RIFFLE_INLINE Vec LastInverseRound(Vec state, Vec key) {
  return _mm256_aesdeclast_epi128(state, key);
}

#else

RIFFLE_INLINE Vec InverseRound(Vec state, Vec key) { return _mm_aesdec_si128(state, key); }
RIFFLE_INLINE Vec LastInverseRound(Vec state, Vec key) { return _mm_aesdeclast_si128(state, key); }

#endif

// Zen 3 has eight rounds in flight. Two more give the scheduler some slack.
inline constexpr size_t kFeistelChains = 10;
// Of 16, beside a key and a step's first round.
inline constexpr size_t kRegisterVecs = 14;

template <size_t N, typename StepAt, typename After = NoSideWork>
RIFFLE_INLINE void FeistelSteps(StepAt step_at, After after = {}) {
  RIFFLE_UNROLL
  for (size_t i = 0; i < N; ++i) {
    const FeistelStep step = step_at(i);
    // The second round's key input does the XOR.
    *step.target = Opaque(Round(Round(step.source, step.key), *step.target));
    after(i);
  }
}

template <size_t kRounds, Direction kDirection>
class RowCipher {
 public:
  // Decryption is FIPS 197's equivalent inverse cipher.
  explicit RowCipher(const RoundKeys& keys) {
    for (size_t round = 0; round <= kRounds; ++round) {
      const __m128i key = Load128(&keys.words[4 * (kIsForward ? round : kRounds - round)]);
      keys_[round] = kIsForward || round == 0 || round == kRounds ? key : _mm_aesimc_si128(key);
    }
  }
  RowCipher(const RowCipher&) = delete;
  RowCipher& operator=(const RowCipher&) = delete;
  ~RowCipher() { explicit_bzero(keys_, sizeof(keys_)); }

  // Loads and stores go between rounds, so that the AES units never drain.
  RIFFLE_INLINE void Apply(uint8_t* const* rows) const {
    Vec vecs[kPipelineVecs];
    const Vec first_key = LoadBlock(&keys_[0]);
    RIFFLE_UNROLL
    for (size_t round = 1; round <= kRounds; ++round) {
      const Vec key = LoadBlock(&keys_[round]);
      RIFFLE_UNROLL
      for (size_t v = 0; v < kPipelineVecs; ++v) {
        uint8_t* const* lanes = rows + v * kBlocksPerVec;
        const Vec vec = round == 1 ? LoadLanes(lanes, 0) ^ first_key : vecs[v];
        if (round < kRounds) {
          vecs[v] = Opaque(kIsForward ? Round(vec, key) : InverseRound(vec, key));
        } else {
          StoreLanes(kIsForward ? LastRound(vec, key) : LastInverseRound(vec, key), lanes, 0);
        }
      }
    }
  }

 private:
  static constexpr bool kIsForward = kDirection == Direction::kForward;

  __m128i keys_[kRounds + 1];
};

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_AES_ROUNDS_X86_H_
