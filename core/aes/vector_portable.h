// The backend for CPUs without AES instructions. Include vector.h.

#ifndef RIFFLE_CORE_AES_VECTOR_PORTABLE_H_
#define RIFFLE_CORE_AES_VECTOR_PORTABLE_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/aes/bitsliced.h"
#include "core/aes/round_keys.h"

namespace riffle::portable {

inline constexpr size_t kBlocksPerVec = 1;
inline constexpr size_t kPipelineVecs = 8;

RIFFLE_INLINE Vec LoadVec(const void* in) {
  Vec vec;
  std::memcpy(&vec, in, sizeof(vec));
  return vec;
}
RIFFLE_INLINE void StoreVec(Vec vec, void* out) { std::memcpy(out, &vec, sizeof(vec)); }
RIFFLE_INLINE Vec LoadBlock(const void* in) { return LoadVec(in); }
RIFFLE_INLINE void StoreBlock(Vec vec, void* out) { StoreVec(vec, out); }

using Vec64 = uint64_t __attribute__((vector_size(16)));
RIFFLE_INLINE Vec CounterVec(uint64_t first) { return reinterpret_cast<Vec>(Vec64{first, 0}); }
RIFFLE_INLINE Vec NextCounterVec(Vec counter) {
  return reinterpret_cast<Vec>(reinterpret_cast<Vec64>(counter) + Vec64{1, 0});
}

inline uint32_t SubWord(uint32_t word) {
  Planes planes = {Vec{word}};
  Transpose(planes);
  SubBytes(planes);
  Transpose(planes);
  return planes[0][0];
}

class Cipher {
 public:
  explicit Cipher(const RoundKeys& keys) : rounds_(keys.rounds) {
    for (size_t round = 0; round <= rounds_; ++round) {
      for (Vec& copy : keys_[round]) copy = LoadVec(&keys.words[4 * round]);
      Transpose(keys_[round]);
    }
  }
  Cipher(const Cipher&) = delete;
  Cipher& operator=(const Cipher&) = delete;
  ~Cipher() { explicit_bzero(keys_, sizeof(keys_)); }

  template <size_t N, typename SideWork = NoSideWork>
  RIFFLE_INLINE void Encrypt(Vec (&vecs)[N], SideWork side_work = {}) const {
    static_assert(N <= kPipelineVecs);
    EncryptUpToEight(vecs, N);
    RIFFLE_UNROLL
    for (size_t step = 0; step < kSideSteps; ++step) side_work(step);
  }

 private:
  // Sanitizers would move the planes from registers to checked memory, which
  // makes tests on large domains take hours.
  __attribute__((noinline, no_sanitize("address", "undefined"))) void EncryptUpToEight(
      Vec* blocks, size_t count) const {
    Planes state;
    RIFFLE_UNROLL
    for (size_t i = 0; i < 8; ++i) state[i] = i < count ? blocks[i] : Vec{};
    Transpose(state);
    AddRoundKey(0, state);
    for (size_t round = 1; round <= rounds_; ++round) {
      SubBytes(state);
      ShiftRows(state);
      if (round < rounds_) MixColumns(state);
      AddRoundKey(round, state);
    }
    Transpose(state);
    RIFFLE_UNROLL
    for (size_t i = 0; i < 8; ++i) {
      if (i < count) blocks[i] = state[i];
    }
  }

  RIFFLE_INLINE void AddRoundKey(size_t round, Planes& state) const {
    RIFFLE_UNROLL
    for (size_t p = 0; p < 8; ++p) state[p] ^= keys_[round][p];
  }

  Planes keys_[RoundKeys::kMaxRounds + 1];
  size_t rounds_;
};

}  // namespace riffle::portable

#endif  // RIFFLE_CORE_AES_VECTOR_PORTABLE_H_
