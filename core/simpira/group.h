// What Simpira's kernels share. One row's steps depend on each other, so a
// kernel keeps the AES units busy by working on a group of rows in step.

#ifndef RIFFLE_CORE_SIMPIRA_GROUP_H_
#define RIFFLE_CORE_SIMPIRA_GROUP_H_

#include <cstddef>
#include <cstdint>

#include "core/aes/rounds.h"

namespace riffle::RIFFLE_BACKEND {

// Calls transform(group) on each group of rows. A short last group repeats its
// last Vec. That is harmless, as long as every Vec loads a block before any
// stores it, and costs little, since those AES units would have been idle.
template <size_t kVecs, typename Transform>
RIFFLE_INLINE void ForEachGroup(uint8_t* const* rows, size_t count, Transform transform) {
  constexpr size_t kRows = kVecs * kBlocksPerVec;
  uint8_t* padded[kRows];
  for (size_t first = 0; first < count; first += kRows) {
    uint8_t* const* group = rows + first;
    if (count - first < kRows) {
      for (size_t i = 0; i < kRows; ++i) {
        padded[i] =
            first + i < count ? group[i] : padded[i < kBlocksPerVec ? 0 : i - kBlocksPerVec];
      }
      group = padded;
    }
    transform(group);
  }
}

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_SIMPIRA_GROUP_H_
