#ifndef RIFFLE_CORE_RANDEN_STATE_H_
#define RIFFLE_CORE_RANDEN_STATE_H_

#include <cstddef>
#include <cstdint>

#include "core/aes/round_keys.h"

namespace riffle {

inline constexpr size_t kRandenBlocks = 16;
inline constexpr size_t kRandenRounds = 17;

// One key for each Feistel step: eight in each round.
struct RandenKeys {
  alignas(16) uint8_t bytes[kRandenRounds * kRandenBlocks / 2 * kAesBlockBytes];
};

// `kStates` independent states, interleaved block by block: the hidden blocks
// come first, and the output of all follows in one piece.
template <size_t kStates>
struct RandenStates {
  static constexpr size_t kBytes = kStates * kRandenBlocks * kAesBlockBytes;
  static constexpr size_t kHiddenBytes = kStates * kAesBlockBytes;
  static constexpr size_t kOutputBytes = kBytes - kHiddenBytes;

  alignas(kHiddenBytes) uint8_t bytes[kBytes];
};

using RandenState = RandenStates<1>;
// One state is bound by AES's latency. VAES runs a second in the same time.
using RandenPair = RandenStates<2>;

// The keys of seeded streams: digits of pi, as Abseil has them.
extern const RandenKeys kPublicRandenKeys;

}  // namespace riffle

#endif  // RIFFLE_CORE_RANDEN_STATE_H_
