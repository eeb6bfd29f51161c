// A permutation in the form that real instructions run. Kernels include this
// header, so it holds only plain data. Unlike the paper, it counts bits and bytes
// from the least significant, as the CPU does.

#ifndef RIFFLE_CORE_BITPERM_PLAN_H_
#define RIFFLE_CORE_BITPERM_PLAN_H_

#include <cstddef>
#include <cstdint>

namespace riffle::bitperm {

enum class Strategy {
  kDeltaSwaps,   // CROSS's stages, or fewer swaps if the bits of the index are permuted.
  kRotations,    // A rotation and a mask for each distance that some bit travels.
  kGroups,       // GRP, by PEXT.
  kUngroups,     // The inverse's GRP program run backwards, by PDEP.
  kByteShuffle,  // One shuffle, if whole bytes move.
  kByteGather,   // PPERM, by byte shuffles and masks.
};
inline constexpr size_t kStrategyCount = 6;

// Plans work on 128-bit lanes. A narrower word's plan repeats across the lane.
inline constexpr int kLaneBits = 128;
inline constexpr int kLaneBytes = kLaneBits / 8;

// A lane's low and high words.
struct Lane {
  uint64_t low;
  uint64_t high;
};

struct Step {
  // kDeltaSwaps: the lower bit of each pair. kRotations: the result bits supplied.
  // kGroups and kUngroups: the two masks of Group(), which both apply to one word.
  Lane mask;
  uint32_t distance;
  // Whether the bits come from the other word of the lane.
  bool crosses_words;
};

struct Plan {
  static constexpr uint8_t kZeroByte = 0x80;

  Strategy strategy;
  size_t step_count;
  // For the byte strategies: the byte that each result bit comes from, and its mask there.
  alignas(32) uint8_t source_byte[kLaneBits];
  alignas(32) uint8_t source_mask[kLaneBits];
  // The same, with bit i of result byte j at [i][j].
  alignas(32) uint8_t plane_byte[8][kLaneBytes];
  alignas(32) uint8_t plane_mask[8][kLaneBytes];
  Step steps[kLaneBits];
};

}  // namespace riffle::bitperm

#endif  // RIFFLE_CORE_BITPERM_PLAN_H_
