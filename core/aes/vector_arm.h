// The backend for ARMv8's AES instructions and NEON. Include vector.h.

#ifndef RIFFLE_CORE_AES_VECTOR_ARM_H_
#define RIFFLE_CORE_AES_VECTOR_ARM_H_

#include <arm_neon.h>

#include <cstddef>
#include <cstdint>

#include "core/aes/round_keys.h"

namespace riffle::armv8 {

using Vec = uint8x16_t;

inline constexpr size_t kBlocksPerVec = 1;

// Neoverse V1 has eight rounds in flight. More spread the cost of loading each key.
inline constexpr size_t kPipelineVecs = 12;

RIFFLE_INLINE Vec LoadVec(const void* in) { return vld1q_u8(static_cast<const uint8_t*>(in)); }
RIFFLE_INLINE void StoreVec(Vec vec, void* out) { vst1q_u8(static_cast<uint8_t*>(out), vec); }
RIFFLE_INLINE Vec LoadBlock(const void* in) { return LoadVec(in); }
RIFFLE_INLINE void StoreBlock(Vec vec, void* out) { StoreVec(vec, out); }

RIFFLE_INLINE Vec CounterVec(uint64_t first) { return vreinterpretq_u8_u64(uint64x2_t{first, 0}); }
RIFFLE_INLINE Vec NextCounterVec(Vec counter) {
  return vreinterpretq_u8_u64(vreinterpretq_u64_u8(counter) + uint64x2_t{1, 0});
}

// ARM adds the key before a round, where FIPS 197 and x86 add it after.
RIFFLE_INLINE Vec KeyThenRound(Vec state, Vec key) { return vaesmcq_u8(vaeseq_u8(state, key)); }

RIFFLE_INLINE uint32_t SubWord(uint32_t word) {
  // With four equal columns, ShiftRows changes nothing.
  const Vec columns = vreinterpretq_u8_u32(vdupq_n_u32(word));
  return vreinterpretq_u32_u8(vaeseq_u8(columns, Vec{}))[0];
}

class Cipher {
 public:
  explicit Cipher(const RoundKeys& keys) : keys_(keys) {}

  template <size_t N, typename SideWork = NoSideWork>
  RIFFLE_INLINE void Encrypt(Vec (&vecs)[N], SideWork side_work = {}) const {
    Rounds(0, vecs);
    RIFFLE_UNROLL
    for (size_t step = 0; step < kSideSteps; ++step) {
      Rounds(1 + step, vecs);
      side_work(step);
    }
    for (size_t round = 1 + kSideSteps; round + 1 < keys_.rounds; ++round) Rounds(round, vecs);
    const Vec key = Key(keys_.rounds - 1);
    const Vec last_key = Key(keys_.rounds);
    RIFFLE_UNROLL
    for (Vec& vec : vecs) vec = vaeseq_u8(vec, key) ^ last_key;
  }

 private:
  RIFFLE_INLINE Vec Key(size_t round) const { return LoadBlock(&keys_.words[4 * round]); }

  template <size_t N>
  RIFFLE_INLINE void Rounds(size_t round, Vec (&vecs)[N]) const {
    const Vec key = Key(round);
    RIFFLE_UNROLL
    for (Vec& vec : vecs) vec = Opaque(KeyThenRound(vec, key));
  }

  const RoundKeys& keys_;
};

}  // namespace riffle::armv8

#endif  // RIFFLE_CORE_AES_VECTOR_ARM_H_
