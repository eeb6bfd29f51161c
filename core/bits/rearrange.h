// Operations that move bits within a word, for kernels (see core/aes/vector.h).
// None branches on its arguments or uses them as an address.

#ifndef RIFFLE_CORE_BITS_REARRANGE_H_
#define RIFFLE_CORE_BITS_REARRANGE_H_

#include <cstdint>

#include "core/bits/word.h"

namespace riffle::RIFFLE_BACKEND {

// Exchanges each bit under `mask` with the bit `distance` places above it. `Word`
// is uint64_t or a vector of them.
template <typename Word>
RIFFLE_INLINE Word DeltaSwap(Word word, Word mask, uint64_t distance) {
  const Word difference = (word ^ word >> distance) & mask;
  return word ^ difference ^ difference << distance;
}

// For a distance below 64. `Word` is as for DeltaSwap.
template <typename Word>
RIFFLE_INLINE Word RotateLeft(Word word, uint64_t distance) {
  return word << distance | word >> (-distance & 63);
}

// ExtractBits packs the bits of `word` under `mask` into the low end, in order.
// DepositBits spreads the low bits of `word` out under `mask`.
#ifdef __BMI2__

RIFFLE_INLINE uint64_t ExtractBits(uint64_t word, uint64_t mask) { return _pext_u64(word, mask); }
RIFFLE_INLINE uint64_t DepositBits(uint64_t word, uint64_t mask) { return _pdep_u64(word, mask); }

#else

// Packing moves each bit down by the number of gaps below it, one binary digit of
// that number at a time (Warren, Hacker's Delight, chapter 7).
struct PackingMoves {
  static constexpr int kRounds = 6;

  RIFFLE_INLINE explicit PackingMoves(uint64_t mask) {
    uint64_t gaps = ~mask << 1;
    for (int round = 0; round < kRounds; ++round) {
      uint64_t is_odd = gaps;
      RIFFLE_UNROLL
      for (int span = 1; span < 64; span *= 2) is_odd ^= is_odd << span;
      movers[round] = mask & is_odd;
      mask = (mask ^ movers[round]) | movers[round] >> (1 << round);
      gaps &= ~is_odd;
    }
  }

  uint64_t movers[kRounds];  // The bits that go down 2^round places.
};

inline uint64_t ExtractBits(uint64_t word, uint64_t mask) {
  const PackingMoves moves(mask);
  word &= mask;
  for (int round = 0; round < PackingMoves::kRounds; ++round) {
    const uint64_t moving = word & moves.movers[round];
    word = (word ^ moving) | moving >> (1 << round);
  }
  return word;
}

inline uint64_t DepositBits(uint64_t word, uint64_t mask) {
  const PackingMoves moves(mask);
  for (int round = PackingMoves::kRounds - 1; round >= 0; --round) {
    word ^= (word ^ word << (1 << round)) & moves.movers[round];
  }
  return word & mask;
}

#endif

// Packs the bits under `low` into the low end, and those under `high` just above
// them. The masks must not overlap.
RIFFLE_INLINE uint64_t Group(uint64_t word, uint64_t high, uint64_t low) {
  return ExtractBits(word, high) << (Popcount(low) & 63) | ExtractBits(word, low);
}

// Undoes Group.
RIFFLE_INLINE uint64_t Ungroup(uint64_t word, uint64_t high, uint64_t low) {
  return DepositBits(word >> (Popcount(low) & 63), high) | DepositBits(word, low);
}

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_BITS_REARRANGE_H_
