// Bare rounds and decryption in bitsliced form, with no tables. Include rounds.h.

#ifndef RIFFLE_CORE_AES_ROUNDS_PORTABLE_H_
#define RIFFLE_CORE_AES_ROUNDS_PORTABLE_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/aes/bitsliced.h"
#include "core/aes/round_keys.h"
#include "core/base/direction.h"

namespace riffle::portable {

inline constexpr size_t kFeistelChains = 8;
// The rounds take every register, so this only lets kernels use wide groups.
inline constexpr size_t kRegisterVecs = 32;

// Sets blocks[i] to A(A(blocks[i]) ^ keys[i]), and clobbers `keys`. Sanitizers
// would move the planes from registers to checked memory.
__attribute__((noinline, no_sanitize("address", "undefined"))) inline void TwoRounds(Planes& blocks,
                                                                                     Planes& keys) {
  Transpose(blocks);
  Transpose(keys);
  for (size_t round = 0; round < 2; ++round) {
    SubBytes(blocks);
    ShiftRows(blocks);
    MixColumns(blocks);
    if (round == 0) {
      RIFFLE_UNROLL
      for (size_t p = 0; p < 8; ++p) blocks[p] ^= keys[p];
    }
  }
  Transpose(blocks);
}

// The loops stay rolled: beside the rounds they cost little, and kernels have
// hundreds of these calls.
template <size_t N, typename StepAt, typename After = NoSideWork>
__attribute__((noinline)) void FeistelSteps(StepAt step_at, After after = {}) {
  static_assert(N <= kPipelineVecs);
  Planes blocks = {};
  Planes keys = {};
  Vec* targets[N];
  for (size_t i = 0; i < N; ++i) {
    const FeistelStep step = step_at(i);
    blocks[i] = step.source;
    keys[i] = step.key;
    targets[i] = step.target;
  }
  TwoRounds(blocks, keys);
  for (size_t i = 0; i < N; ++i) {
    *targets[i] ^= blocks[i];
    after(i);
  }
}

// Undoes the S-box's affine map, whose inverse has the constant 5.
RIFFLE_INLINE void InverseAffineMap(Planes& v) {
  Planes mapped;
  RIFFLE_UNROLL
  for (size_t p = 0; p < 8; ++p) mapped[p] = v[(p + 2) % 8] ^ v[(p + 5) % 8] ^ v[(p + 7) % 8];
  RIFFLE_UNROLL
  for (size_t p = 0; p < 8; ++p) v[p] = p == 0 || p == 2 ? ~mapped[p] : mapped[p];
}

// The S-box is inversion in GF(256) and then the affine map, and inversion is
// its own inverse. So the forward circuit serves here too.
RIFFLE_INLINE void InverseSubBytes(Planes& v) {
  InverseAffineMap(v);
  SubBytes(v);
  InverseAffineMap(v);
}

RIFFLE_INLINE void InverseShiftRows(Planes& v) {
  RIFFLE_UNROLL
  for (Vec& plane : v) {
    // Rows 1 and 2 move two columns, then rows 1 and 3 move one.
    plane ^= (plane ^ __builtin_shufflevector(plane, plane, 2, 3, 0, 1)) & 0x00ffff00;
    plane ^= (plane ^ __builtin_shufflevector(plane, plane, 1, 2, 3, 0)) & 0xff00ff00;
  }
}

// The inverse matrix is MixColumns after adding 4 (a[r] + a[r+2]) to row r.
RIFFLE_INLINE void InverseMixColumns(Planes& v) {
  Planes sums;
  RIFFLE_UNROLL
  for (size_t p = 0; p < 8; ++p) sums[p] = v[p] ^ ((v[p] >> 16) | (v[p] << 16));
  RIFFLE_UNROLL
  for (size_t p = 2; p < 8; ++p) v[p] ^= sums[p - 2];
  // The top two planes overflow, and are reduced by x^8 = x^4 + x^3 + x + 1.
  RIFFLE_UNROLL
  for (size_t p = 0; p < 2; ++p) {
    v[p] ^= sums[6 + p];
    v[p + 1] ^= sums[6 + p];
    v[p + 3] ^= sums[6 + p];
    v[p + 4] ^= sums[6 + p];
  }
  MixColumns(v);
}

template <size_t kRounds, Direction kDirection>
class RowCipher {
 public:
  explicit RowCipher(const RoundKeys& keys) {
    for (size_t round = 0; round <= kRounds; ++round) {
      for (Vec& copy : keys_[round]) copy = LoadVec(&keys.words[4 * round]);
      Transpose(keys_[round]);
    }
  }
  RowCipher(const RowCipher&) = delete;
  RowCipher& operator=(const RowCipher&) = delete;
  ~RowCipher() { explicit_bzero(keys_, sizeof(keys_)); }

  __attribute__((noinline, no_sanitize("address", "undefined"))) void Apply(
      uint8_t* const* rows) const {
    Planes state;
    RIFFLE_UNROLL
    for (size_t i = 0; i < 8; ++i) state[i] = LoadVec(rows[i]);
    Transpose(state);
    kDirection == Direction::kForward ? Encrypt(state) : Decrypt(state);
    Transpose(state);
    RIFFLE_UNROLL
    for (size_t i = 0; i < 8; ++i) StoreVec(state[i], rows[i]);
  }

 private:
  RIFFLE_INLINE void Encrypt(Planes& state) const {
    AddRoundKey(0, state);
    for (size_t round = 1; round <= kRounds; ++round) {
      SubBytes(state);
      ShiftRows(state);
      if (round < kRounds) MixColumns(state);
      AddRoundKey(round, state);
    }
  }

  RIFFLE_INLINE void Decrypt(Planes& state) const {
    for (size_t round = kRounds; round > 0; --round) {
      AddRoundKey(round, state);
      if (round < kRounds) InverseMixColumns(state);
      InverseShiftRows(state);
      InverseSubBytes(state);
    }
    AddRoundKey(0, state);
  }

  RIFFLE_INLINE void AddRoundKey(size_t round, Planes& state) const {
    RIFFLE_UNROLL
    for (size_t p = 0; p < 8; ++p) state[p] ^= keys_[round][p];
  }

  Planes keys_[kRounds + 1];
};

}  // namespace riffle::portable

#endif  // RIFFLE_CORE_AES_ROUNDS_PORTABLE_H_
