// How much work each level does in constant-time mode. It follows from public
// facts alone, and is plain data that kernels can read.

#ifndef RIFFLE_CORE_FASTPRP_CONSTANT_TIME_PADDING_H_
#define RIFFLE_CORE_FASTPRP_CONSTANT_TIME_PADDING_H_

#include <cstddef>
#include <cstdint>

#include "core/fastprp/kernel.h"

namespace riffle {

// A walk goes through the *cached* levels, then the *scanned* levels, and then
// the *word* levels, whose partitions fit in a word. Padding that is too small
// causes overflows, but never a wrong result.
struct Padding {
  static constexpr size_t kMaxLongLevels = 36;
  static constexpr size_t kMaxWordLevels = 72;
  static constexpr uint64_t kMaxWordLength = 63;
  // At a scanned level, Unpermute scans the partition, and later one of this many parts.
  static constexpr size_t kCheckpoints = 8;

  struct LongLevel {
    // The longest partition allowed for.
    uint64_t max_length;
    // At a cached level, Unpermute reads this many counters, each nearer to the
    // bit that it seeks, and then scans this many blocks from the last.
    size_t counter_reads;
    uint64_t search_blocks;
  };

  // 2^63 over the stride in blocks, rounded up. It stands in for division.
  uint64_t stride_reciprocal;
  size_t cached_levels;
  // The cached and the scanned levels together.
  size_t long_levels;
  LongLevel levels[kMaxLongLevels];
  size_t word_levels;
  // The longest partition allowed for at the first word level.
  uint64_t max_word_length;
};

// PaddingFor returns the padding for a permutation of `n` values whose first
// `cached_levels` have a counter every `stride` bits.
Padding PaddingFor(uint64_t n, uint64_t stride, size_t cached_levels);
Padding PaddingFor(const PermutationView& view);

// MaxPartitionLength returns a length that the partition of a given value, or of
// a given token, exceeds at `depth` with probability at most 2^-68.
uint64_t MaxPartitionLength(uint64_t n, size_t depth);

}  // namespace riffle

#endif  // RIFFLE_CORE_FASTPRP_CONSTANT_TIME_PADDING_H_
