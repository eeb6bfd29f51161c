// What Simpira's kernels share. One row's steps depend on each other, so a
// kernel keeps the AES units busy by working on a group of rows in step.

#ifndef RIFFLE_CORE_SIMPIRA_GROUP_H_
#define RIFFLE_CORE_SIMPIRA_GROUP_H_

#include <cstddef>
#include <cstdint>

#include "core/aes/rounds.h"

namespace riffle::RIFFLE_BACKEND {

// A column is the same block of each row of a group.
template <size_t kVecs>
RIFFLE_INLINE void LoadColumn(uint8_t* const* rows, size_t block, Vec (&column)[kVecs]) {
  RIFFLE_UNROLL
  for (size_t v = 0; v < kVecs; ++v) {
    column[v] = LoadLanes(rows + v * kBlocksPerVec, block * kAesBlockBytes);
  }
}

template <size_t kVecs>
RIFFLE_INLINE void StoreColumn(const Vec (&column)[kVecs], uint8_t* const* rows, size_t block) {
  RIFFLE_UNROLL
  for (size_t v = 0; v < kVecs; ++v) {
    StoreLanes(column[v], rows + v * kBlocksPerVec, block * kAesBlockBytes);
  }
}

// Calls transform(group) on each group of rows. A short last group repeats its
// last row. That is harmless, as long as a whole column is loaded before any of
// it is stored, and costs little, since those AES units would have been idle.
template <size_t kVecs, typename Transform>
RIFFLE_INLINE void ForEachGroup(uint8_t* const* rows, size_t count, Transform transform) {
  constexpr size_t kRows = kVecs * kBlocksPerVec;
  uint8_t* padded[kRows];
  for (size_t first = 0; first < count; first += kRows) {
    uint8_t* const* group = rows + first;
    if (count - first < kRows) {
      for (size_t i = 0; i < kRows; ++i)
        padded[i] = rows[first + i < count ? first + i : count - 1];
      group = padded;
    }
    transform(group);
  }
}

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_SIMPIRA_GROUP_H_
