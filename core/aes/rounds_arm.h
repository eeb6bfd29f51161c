// Bare rounds and decryption with ARMv8's AES instructions. Include rounds.h.

#ifndef RIFFLE_CORE_AES_ROUNDS_ARM_H_
#define RIFFLE_CORE_AES_ROUNDS_ARM_H_

#include <arm_neon.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/aes/round_keys.h"
#include "core/base/direction.h"

namespace riffle::armv8 {

inline constexpr size_t kFeistelChains = 8;
// Of 32, beside a zero, a key and a step's two rounds.
inline constexpr size_t kRegisterVecs = 28;

template <size_t N, typename StepAt, typename After = NoSideWork>
RIFFLE_INLINE void FeistelSteps(StepAt step_at, After after = {}) {
  RIFFLE_UNROLL
  for (size_t i = 0; i < N; ++i) {
    const FeistelStep step = step_at(i);
    *step.target = Opaque(*step.target ^ KeyThenRound(KeyThenRound(Vec{}, step.source), step.key));
    after(i);
  }
}

template <size_t kRounds, Direction kDirection>
class RowCipher {
 public:
  // Decryption is FIPS 197's equivalent inverse cipher.
  explicit RowCipher(const RoundKeys& keys) {
    for (size_t round = 0; round <= kRounds; ++round) {
      const Vec key = LoadVec(&keys.words[4 * (kIsForward ? round : kRounds - round)]);
      keys_[round] = kIsForward || round == 0 || round == kRounds ? key : vaesimcq_u8(key);
    }
  }
  RowCipher(const RowCipher&) = delete;
  RowCipher& operator=(const RowCipher&) = delete;
  ~RowCipher() { explicit_bzero(keys_, sizeof(keys_)); }

  RIFFLE_INLINE void Apply(uint8_t* const* rows) const {
    Vec vecs[kPipelineVecs];
    RIFFLE_UNROLL
    for (size_t v = 0; v < kPipelineVecs; ++v) vecs[v] = LoadVec(rows[v]);
    RIFFLE_UNROLL
    for (size_t round = 0; round + 1 < kRounds; ++round) {
      RIFFLE_UNROLL
      for (Vec& vec : vecs) vec = Opaque(Mix(Substitute(vec, keys_[round])));
    }
    RIFFLE_UNROLL
    for (size_t v = 0; v < kPipelineVecs; ++v) {
      StoreVec(Substitute(vecs[v], keys_[kRounds - 1]) ^ keys_[kRounds], rows[v]);
    }
  }

 private:
  static constexpr bool kIsForward = kDirection == Direction::kForward;

  // AddRoundKey, SubBytes and ShiftRows, or their inverses.
  RIFFLE_INLINE static Vec Substitute(Vec state, Vec key) {
    return kIsForward ? vaeseq_u8(state, key) : vaesdq_u8(state, key);
  }
  RIFFLE_INLINE static Vec Mix(Vec state) {
    return kIsForward ? vaesmcq_u8(state) : vaesimcq_u8(state);
  }

  Vec keys_[kRounds + 1];
};

}  // namespace riffle::armv8

#endif  // RIFFLE_CORE_AES_ROUNDS_ARM_H_
