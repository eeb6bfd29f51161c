// The walk of one value below the cached levels. Each level waits for the one
// before, so what matters here is latency, where a batch needs throughput.

#ifndef RIFFLE_CORE_FASTPRP_LONE_UNCACHED_WALK_H_
#define RIFFLE_CORE_FASTPRP_LONE_UNCACHED_WALK_H_

#include <cstddef>
#include <cstdint>

#include "core/fastprp/lone/stretch.h"
#include "core/fastprp/stream/partition.h"

namespace riffle::RIFFLE_BACKEND {

// A partition lies within its parent. So once it fits in a word, the blocks of
// the next several levels are known, and go through AES together.
class LastLevels {
 public:
  static constexpr uint64_t kMaxLength = kLoadBits;
  static constexpr size_t kCount = kPipelinePairs;

  // `first` is the partition's place in the stream.
  RIFFLE_INLINE LastLevels(const BitStream& stream, uint64_t n, uint64_t first)
      : n_(n), first_(first) {
    stream.Gather(kCount, [=](size_t i) { return (first + i * n) / kAesBlockBits; }, words_);
  }

  // The partition's bits, `level` levels further down.
  RIFFLE_INLINE uint64_t Bits(size_t level) const {
    return BitsFrom(words_ + level * kPairWords, (first_ + level * n_) % kAesBlockBits);
  }

 private:
  uint64_t n_;
  uint64_t first_;
  alignas(64) uint64_t words_[kCount * kPairWords];
};

// In the next two, positions count from the start of the partition at `first`.
inline uint64_t PermuteInWord(const BitStream& stream, uint64_t n, uint64_t first, uint64_t length,
                              uint64_t position) {
  for (Partition partition = {0, length};; first += LastLevels::kCount * n) {
    const LastLevels levels(stream, n, first);
    for (size_t level = 0; level < LastLevels::kCount; ++level) {
      const uint64_t all = levels.Bits(level);
      const uint64_t bits = all >> partition.start;
      Descend({all >> position & 1, Popcount(LowBits(bits, position - partition.start)),
               Popcount(LowBits(bits, partition.length))},
              partition, position);
      if (partition.length == 1) return position;
    }
  }
}

inline uint64_t UnpermuteInWord(const BitStream& stream, uint64_t n, uint64_t first,
                                uint64_t length, uint64_t position) {
  const LastLevels levels(stream, n, first);
  uint64_t matches[LastLevels::kCount];
  Partition partition = {0, length};
  size_t depth = 0;
  for (; depth < LastLevels::kCount && partition.length > 1; ++depth) {
    const uint64_t bits = levels.Bits(depth) >> partition.start;
    const uint64_t ones = Popcount(LowBits(bits, partition.length));
    const uint64_t bit = partition.BitLeadingTo(position, ones);
    matches[depth] = bits ^ FlipFor(bit);
    partition = partition.Child(bit, ones);
  }
  uint64_t rank = position - partition.start;
  if (partition.length > 1) {
    rank = UnpermuteInWord(stream, n, first + depth * n + partition.start, partition.length, rank);
  }
  while (depth-- > 0) rank = SelectInWord(matches[depth], rank);
  return rank;
}

// The same idea a little earlier: four levels of a partition that fits in a window.
struct WindowLevels {
  static constexpr size_t kCount = 4;
  static constexpr size_t kPairs = 3;
  static constexpr uint64_t kMaxLength = Window<kPairs>::kBits - kAesBlockBits;

  RIFFLE_INLINE static void Permute(const BitStream& stream, uint64_t n, uint64_t base,
                                    Partition& partition, uint64_t& position) {
    const uint64_t start = partition.start;
    const auto first_block = [=](size_t level) {
      return (base + level * n + start) / kAesBlockBits;
    };
    alignas(64) uint64_t words[kCount * Window<kPairs>::kWords];
    stream.Gather(
        kCount * kPairs,
        [=](size_t i) { return first_block(i / kPairs) + i % kPairs * kPairBlocks; }, words);
    RIFFLE_UNROLL
    for (size_t level = 0; level < kCount; ++level) {
      const Window<kPairs> window(words + level * Window<kPairs>::kWords);
      const uint64_t shift = base + level * n - first_block(level) * kAesBlockBits;
      const uint64_t at_start = window.Rank(shift + partition.start);
      Descend({window.IsMatch(shift + position), window.Rank(shift + position) - at_start,
               window.Rank(shift + partition.end()) - at_start},
              partition, position);
    }
  }
};

// The paper's Figure 2, from the level at `base`.
inline uint64_t PermuteAloneUncached(BitStream& stream, uint64_t n, uint64_t base,
                                     Partition partition, uint64_t position, const Room& room) {
  for (; partition.length > WindowLevels::kMaxLength; base += n) {
    const uint64_t start = base + partition.start;
    const uint64_t end = start + partition.length;
    if (!room.Holds(start, end)) {
      const uint64_t x = position - partition.start;
      Descend(SplitByScan(stream, base, partition, x), partition, position);
      if (stream.interrupted()) return 0;
      continue;
    }
    const Stretch stretch(stream, start, end, room);
    const uint64_t at_start = stretch.Rank(start);
    Descend({stretch.Bit(base + position), stretch.Rank(base + position) - at_start,
             stretch.Rank(end) - at_start},
            partition, position);
  }
  for (; partition.length > LastLevels::kMaxLength; base += WindowLevels::kCount * n) {
    WindowLevels::Permute(stream, n, base, partition, position);
  }
  return partition.start + PermuteInWord(stream, n, base + partition.start, partition.length,
                                         position - partition.start);
}

// Its Figure 3. A level that has room keeps its stretch, so its way up needs no AES.
inline uint64_t UnpermuteAloneUncached(BitStream& stream, uint64_t n, uint64_t base,
                                       Partition partition, uint64_t position, const Room& room) {
  const uint64_t start = base + partition.start;
  const uint64_t end = start + partition.length;
  if (partition.length <= LastLevels::kMaxLength) {
    return partition.start +
           UnpermuteInWord(stream, n, start, partition.length, position - partition.start);
  }
  if (!room.Holds(start, end)) {
    const uint64_t ones = stream.CountOnes(start, end);
    if (stream.interrupted()) return 0;
    const uint64_t bit = partition.BitLeadingTo(position, ones);
    const Partition child = partition.Child(bit, ones);
    const uint64_t below = UnpermuteAloneUncached(stream, n, base + n, child, position, room);
    return partition.start +
           SelectByScan(stream, base, partition, FlipFor(bit), below - child.start, child.length);
  }
  const Stretch stretch(stream, start, end, room);
  const uint64_t ones = stretch.Rank(end) - stretch.Rank(start);
  const uint64_t bit = partition.BitLeadingTo(position, ones);
  const Partition child = partition.Child(bit, ones);
  const uint64_t matches_before = stretch.RankOfMatches(FlipFor(bit), start);
  const uint64_t below =
      UnpermuteAloneUncached(stream, n, base + n, child, position, stretch.Rest(room));
  if (stream.interrupted()) return 0;
  return stretch.Select(FlipFor(bit), matches_before + below - child.start) - base;
}

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_FASTPRP_LONE_UNCACHED_WALK_H_
