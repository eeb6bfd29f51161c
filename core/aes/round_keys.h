#ifndef RIFFLE_CORE_AES_ROUND_KEYS_H_
#define RIFFLE_CORE_AES_ROUND_KEYS_H_

#include <cstddef>
#include <cstdint>

namespace riffle {

inline constexpr size_t kAesBlockBytes = 16;
inline constexpr size_t kAesBlockBits = 128;

// An expanded AES key in FIPS 197's byte order, the same for every backend.
struct RoundKeys {
  static constexpr size_t kMaxRounds = 14;

  alignas(16) uint32_t words[4 * (kMaxRounds + 1)];
  size_t rounds;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_AES_ROUND_KEYS_H_
