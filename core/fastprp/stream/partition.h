// Partitions, and the step down from one that every walk takes.

#ifndef RIFFLE_CORE_FASTPRP_STREAM_PARTITION_H_
#define RIFFLE_CORE_FASTPRP_STREAM_PARTITION_H_

#include <cstdint>

#include "core/bits/word.h"
#include "core/fastprp/stream/bit_stream.h"
#include "core/fastprp/stream/window.h"

namespace riffle::RIFFLE_BACKEND {

// The part of a level that a value is in: the paper's alpha and l.
struct Partition {
  uint64_t start;
  uint64_t length;

  RIFFLE_INLINE uint64_t end() const { return start + length; }

  // The next level's partition for the values whose bit is `bit`. Zeros go first.
  RIFFLE_INLINE Partition Child(uint64_t bit, uint64_t ones) const {
    return {start + ((length - ones) & Spread(bit)), Matches(FlipFor(bit), ones, length)};
  }

  // The bit of the value that ends up at `final_position`.
  RIFFLE_INLINE uint64_t BitLeadingTo(uint64_t final_position, uint64_t ones) const {
    return static_cast<uint64_t>(final_position >= start + length - ones);
  }
};

// What a level says of the value at one position of a partition.
struct Split {
  uint64_t bit;
  uint64_t ones_before;  // In the partition, before the position.
  uint64_t ones;         // In the whole partition.
};

// One step of the paper's Figure 2.
RIFFLE_INLINE void Descend(const Split& split, Partition& partition, uint64_t& position) {
  const uint64_t rank = Matches(FlipFor(split.bit), split.ones_before, position - partition.start);
  partition = partition.Child(split.bit, split.ones);
  position = partition.start + rank;
}

// The next two scan a partition of any length, in the level at `base`. An x counts
// from the partition's start.
inline Split SplitByScan(BitStream& stream, uint64_t base, Partition partition, uint64_t x) {
  const uint64_t start = base + partition.start;
  const uint64_t before_start = stream.CountInBlock(start).ones;
  const uint64_t before_x = stream.CountInBlock(start + x).ones;
  const BitStream::Prefix left = stream.CountFromBlock(start / kAesBlockBits, start + x);
  const BitStream::Prefix right =
      stream.CountFromBlock((start + x) / kAesBlockBits, start + partition.length);
  const uint64_t ones_before = left.ones - before_start;
  return {left.next_bit, ones_before, ones_before + right.ones - before_x};
}

// Returns the x of the match that has `rank` before it, of `matches` in all.
__attribute__((noinline)) inline uint64_t SelectByScan(BitStream& stream, uint64_t base,
                                                       Partition partition, uint64_t flip,
                                                       uint64_t rank, uint64_t matches) {
  if (stream.interrupted()) return 0;
  const uint64_t start = base + partition.start;
  const Search search =
      rank < matches / 2 ? Search{start, static_cast<int64_t>(rank)}
                         : Search{start + partition.length, static_cast<int64_t>(rank - matches)};
  return stream.Select(flip, search) - start;
}

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_FASTPRP_STREAM_PARTITION_H_
