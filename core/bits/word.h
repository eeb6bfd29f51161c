// Operations on the bits of a word, for kernels (see core/aes/vector.h). None
// branches on its arguments or uses them as an address.

#ifndef RIFFLE_CORE_BITS_WORD_H_
#define RIFFLE_CORE_BITS_WORD_H_

#include <cstddef>
#include <cstdint>

#include "core/aes/vector.h"

namespace riffle::RIFFLE_BACKEND {

// All ones if `bit` is 1, and zero if it is 0.
RIFFLE_INLINE uint64_t Spread(uint64_t bit) { return 0 - bit; }

// The lowest `count` bits of `word`, for a count below 64.
RIFFLE_INLINE uint64_t LowBits(uint64_t word, uint64_t count) {
  return word & ((uint64_t{1} << count) - 1);
}

RIFFLE_INLINE uint64_t Popcount(uint64_t word) {
#if defined(__POPCNT__) || defined(RIFFLE_BACKEND_ARMV8)
  return __builtin_popcountll(word);
#else
  // The compiler's own fallback may use a table.
  word -= word >> 1 & 0x5555555555555555;
  word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
  return ((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
#endif
}

// The ones in `kBlocks` AES blocks in memory.
template <size_t kBlocks>
RIFFLE_INLINE uint64_t PopcountBlocks(const uint64_t* words) {
#ifdef RIFFLE_BACKEND_ARMV8
  // ARM counts bits only in vectors, and each move out of one is slow.
  Vec counts = {};
  RIFFLE_UNROLL
  for (size_t i = 0; i < kBlocks; ++i) counts += vcntq_u8(LoadVec(words + 2 * i));
  return vaddlvq_u8(counts);
#else
  uint64_t ones = 0;
  RIFFLE_UNROLL
  for (size_t i = 0; i < kBlocks; ++i) ones += Popcount(words[2 * i]) + Popcount(words[2 * i + 1]);
  return ones;
#endif
}

// The position of the set bit that has `rank` set bits below it. The result is
// meaningless, but at most 64, if there is none.
RIFFLE_INLINE uint64_t SelectInWord(uint64_t word, uint64_t rank) {
#ifdef __BMI2__
  // Only the VAES backend gets here, and every CPU with VAES has a fast PDEP.
  return _tzcnt_u64(_pdep_u64(uint64_t{1} << (rank & 63), word));
#else
  uint64_t position = 0;
  RIFFLE_UNROLL
  for (uint64_t width = 32; width > 0; width /= 2) {
    const uint64_t below = Popcount(LowBits(word >> position, width));
    const uint64_t is_above = Spread((below - rank - 1) >> 63);
    position += width & is_above;
    rank -= below & is_above;
  }
  return position;
#endif
}

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_BITS_WORD_H_
