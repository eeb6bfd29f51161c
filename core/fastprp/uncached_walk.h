// The walk below the cached levels, where each partition is scanned whole.

#ifndef RIFFLE_CORE_FASTPRP_UNCACHED_WALK_H_
#define RIFFLE_CORE_FASTPRP_UNCACHED_WALK_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/fastprp/bit_stream.h"
#include "core/fastprp/lanes.h"

namespace riffle::RIFFLE_BACKEND {

// A lane that is not yet alone in its partition.
struct LiveLane {
  Partition partition;
  uint64_t* position;
};

// A *partition reader* answers questions about every lane's partition at one
// level. `start` is the partition's place in the stream; x is relative to it.
//
//   Request(lane, start)   Then Fill(count), once for all lanes, and then:
//   Ones(lane, start, length)
//   SplitAt(lane, start, length, x)
//   Select(lane, start, length, flip, rank, matches)   The x of the match that
//                          has `rank` before it, of `matches` in all.

// For long partitions.
class LongReader {
 public:
  explicit LongReader(BitStream& stream) : stream_(stream) {}

  void Request(size_t /*lane*/, uint64_t /*start*/) const {}
  void Fill(size_t /*count*/) const {}
  uint64_t Ones(size_t /*lane*/, uint64_t start, uint64_t length) const {
    return stream_.CountOnes(start, start + length);
  }
  Split SplitAt(size_t /*lane*/, uint64_t start, uint64_t length, uint64_t x) const {
    const uint64_t before_start = stream_.CountInBlock(start).ones;
    const uint64_t before_x = stream_.CountInBlock(start + x).ones;
    const BitStream::Prefix left = stream_.CountFromBlock(start / kAesBlockBits, start + x);
    const BitStream::Prefix right =
        stream_.CountFromBlock((start + x) / kAesBlockBits, start + length);
    const uint64_t ones_before = left.ones - before_start;
    return {left.next_bit, ones_before, ones_before + right.ones - before_x};
  }
  uint64_t Select(size_t /*lane*/, uint64_t start, uint64_t length, uint64_t flip, uint64_t rank,
                  uint64_t matches) const {
    if (stream_.interrupted()) return 0;
    const Search search = rank < matches / 2
                              ? Search{start, static_cast<int64_t>(rank)}
                              : Search{start + length, static_cast<int64_t>(rank - matches)};
    return stream_.Select(flip, search) - start;
  }

 private:
  BitStream& stream_;
};

// For partitions that fit in a window wherever they start in its first block.
template <size_t kPairs>
class ShortReader {
 public:
  static constexpr uint64_t kMaxLength = Window<kPairs>::kBits - kAesBlockBits;

  explicit ShortReader(BitStream& stream) : stream_(stream) {}

  RIFFLE_INLINE void Request(size_t lane, uint64_t start) {
    windows_.Place(lane, start / kAesBlockBits);
  }
  RIFFLE_INLINE void Fill(size_t count) { windows_.Fill(stream_, count); }
  RIFFLE_INLINE uint64_t Ones(size_t lane, uint64_t start, uint64_t length) const {
    return SplitAt(lane, start, length, 0).ones;
  }
  RIFFLE_INLINE Split SplitAt(size_t lane, uint64_t start, uint64_t length, uint64_t x) const {
    const Window<kPairs> window(windows_.words(lane));
    const uint64_t offset = start % kAesBlockBits;
    const uint64_t before = window.Rank(offset);
    return {window.IsMatch(offset + x), window.Rank(offset + x) - before,
            window.Rank(offset + length) - before};
  }
  RIFFLE_INLINE uint64_t Select(size_t lane, uint64_t start, uint64_t /*length*/, uint64_t flip,
                                uint64_t rank, uint64_t /*matches*/) const {
    const Window<kPairs> window(windows_.words(lane), flip);
    const uint64_t offset = start % kAesBlockBits;
    return window.Select(window.Rank(offset) + rank) - offset;
  }

 protected:
  const uint64_t* words(size_t lane) const { return windows_.words(lane); }

 private:
  const BitStream& stream_;
  LaneWindows<kPairs> windows_;
};

// The 57 or more bits that one load holds, from `offset` on.
RIFFLE_INLINE uint64_t BitsFrom(const uint64_t* words, uint64_t offset) {
  uint64_t bits;
  std::memcpy(&bits, reinterpret_cast<const char*>(words) + offset / 8, sizeof(bits));
  return bits >> offset % 8;
}

// For the last levels, whose partitions fit in a register.
class WordReader : private ShortReader<1> {
 public:
  static constexpr uint64_t kMaxLength = 57;

  using ShortReader::Fill;
  using ShortReader::Request;
  using ShortReader::ShortReader;

  RIFFLE_INLINE uint64_t Ones(size_t lane, uint64_t start, uint64_t length) const {
    return Popcount(LowBits(Bits(lane, start), length));
  }
  RIFFLE_INLINE Split SplitAt(size_t lane, uint64_t start, uint64_t length, uint64_t x) const {
    const uint64_t bits = Bits(lane, start);
    return {bits >> x & 1, Popcount(LowBits(bits, x)), Popcount(LowBits(bits, length))};
  }
  RIFFLE_INLINE uint64_t Select(size_t lane, uint64_t start, uint64_t /*length*/, uint64_t flip,
                                uint64_t rank, uint64_t /*matches*/) const {
    return SelectInWord(Bits(lane, start) ^ flip, rank);
  }

 private:
  RIFFLE_INLINE uint64_t Bits(size_t lane, uint64_t start) const {
    return BitsFrom(words(lane), start % kAesBlockBits);
  }
};

// Calls `step.operator()<Reader>()` with the cheapest reader that suits all lanes.
template <typename Step>
RIFFLE_INLINE void WithPartitionReader(const LiveLane* lanes, size_t count, Step step) {
  uint64_t longest = 0;
  for (size_t i = 0; i < count; ++i) {
    longest = lanes[i].partition.length > longest ? lanes[i].partition.length : longest;
  }
  if (longest <= WordReader::kMaxLength) return step.template operator()<WordReader>();
  if (longest <= ShortReader<1>::kMaxLength) return step.template operator()<ShortReader<1>>();
  if (longest <= ShortReader<2>::kMaxLength) return step.template operator()<ShortReader<2>>();
  if (longest <= ShortReader<3>::kMaxLength) return step.template operator()<ShortReader<3>>();
  if (longest <= ShortReader<5>::kMaxLength) return step.template operator()<ShortReader<5>>();
  if (longest <= ShortReader<9>::kMaxLength) return step.template operator()<ShortReader<9>>();
  return step.template operator()<LongReader>();
}

// Moves the lanes down from the level at `base`, and returns how many stay live.
template <typename Reader>
__attribute__((noinline)) size_t PermuteLevel(BitStream& stream, uint64_t base, LiveLane* lanes,
                                              size_t count) {
  Reader reader(stream);
  for (size_t i = 0; i < count; ++i) reader.Request(i, base + lanes[i].partition.start);
  reader.Fill(count);
  size_t live = 0;
  for (size_t i = 0; i < count; ++i) {
    auto [partition, position] = lanes[i];
    Descend(
        reader.SplitAt(i, base + partition.start, partition.length, *position - partition.start),
        partition, *position);
    lanes[live] = {partition, position};
    live += static_cast<size_t>(partition.length > 1);
  }
  return live;
}

// The paper's Figure 2, from the level at `base` until every lane is alone.
inline void PermuteUncached(BitStream& stream, uint64_t n, uint64_t base, LiveLane* lanes,
                            size_t count) {
  for (; count > 0 && !stream.interrupted(); base += n) {
    WithPartitionReader(lanes, count, [&]<typename Reader>() {
      count = PermuteLevel<Reader>(stream, base, lanes, count);
    });
  }
}

inline void UnpermuteUncached(BitStream& stream, uint64_t n, uint64_t base, const LiveLane* lanes,
                              size_t count);

// The reader keeps its blocks across the recursion, so the way up reuses them.
template <typename Reader>
__attribute__((noinline)) void UnpermuteLevel(BitStream& stream, uint64_t n, uint64_t base,
                                              const LiveLane* lanes, size_t count) {
  Reader reader(stream);
  for (size_t i = 0; i < count; ++i) reader.Request(i, base + lanes[i].partition.start);
  reader.Fill(count);
  uint64_t flips[kLanes];
  Partition children[kLanes];
  LiveLane live_children[kLanes];
  size_t live = 0;
  for (size_t i = 0; i < count; ++i) {
    const auto [partition, position] = lanes[i];
    const uint64_t ones = reader.Ones(i, base + partition.start, partition.length);
    const uint64_t bit = partition.BitLeadingTo(*position, ones);
    const Partition child = partition.Child(bit, ones);
    flips[i] = FlipFor(bit);
    children[i] = child;
    live_children[live] = {child, position};
    live += static_cast<size_t>(child.length > 1);
  }
  if (live > 0) UnpermuteUncached(stream, n, base + n, live_children, live);
  if (stream.interrupted()) return;
  for (size_t i = 0; i < count; ++i) {
    const auto [partition, position] = lanes[i];
    *position =
        partition.start + reader.Select(i, base + partition.start, partition.length, flips[i],
                                        *position - children[i].start, children[i].length);
  }
}

// The paper's Figure 3. Turns each lane's final position into its position in
// the level at `base`.
inline void UnpermuteUncached(BitStream& stream, uint64_t n, uint64_t base, const LiveLane* lanes,
                              size_t count) {
  if (count == 0 || stream.interrupted()) return;
  WithPartitionReader(lanes, count, [&]<typename Reader>() {
    UnpermuteLevel<Reader>(stream, n, base, lanes, count);
  });
}

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_FASTPRP_UNCACHED_WALK_H_
