// The walk through cached levels (the paper's section 4). Edges give each
// partition's counts, so a level costs one scan, from the nearer counter.

#ifndef RIFFLE_CORE_FASTPRP_CACHED_WALK_H_
#define RIFFLE_CORE_FASTPRP_CACHED_WALK_H_

#include <cstddef>
#include <cstdint>

#include "core/fastprp/bit_stream.h"
#include "core/fastprp/cached_level.h"
#include "core/fastprp/lanes.h"

namespace riffle::RIFFLE_BACKEND {

RIFFLE_INLINE uint64_t NearestCounter(const CachedLevel& level, uint64_t offset) {
  return (offset + level.stride / 2) / level.stride;
}

// The ones from the level's origin to `position`, and the bit there.
inline BitStream::Prefix RankByScan(BitStream& stream, const CachedLevel& level,
                                    uint64_t position) {
  const uint64_t index = NearestCounter(level, position - level.origin);
  const uint64_t anchor = level.origin + index * level.stride;
  BitStream::Prefix prefix;
  if (anchor <= position) {
    prefix = stream.CountFromBlock(anchor / kAesBlockBits, position);
  } else {
    prefix = stream.CountInBlock(position);
    prefix.ones -= stream.CountFromBlock(position / kAesBlockBits, anchor).ones;
  }
  prefix.ones += level.OnesBeforeCounter(index);
  return prefix;
}

// A *counter reader* does rank and select for every lane at one level:
//
//   Nearest(offset)           The index of the nearest counter.
//   Request(lane, position)   Then Fill(count), once for all lanes, and then
//   Rank(lane, position)      which answers as RankByScan does.
//   Select(flips, searches, count)   Moves each search's anchor, which starts
//                             at a counter, to its match.

// For any stride: each lane scans as far as it needs to.
class ScanningReader {
 public:
  ScanningReader(BitStream& stream, const CachedLevel& level) : stream_(stream), level_(level) {}

  uint64_t Nearest(uint64_t offset) const { return NearestCounter(level_, offset); }
  void Request(size_t /*lane*/, uint64_t position) const {
    __builtin_prefetch(level_.Counter(Nearest(position - level_.origin)));
  }
  void Fill(size_t /*count*/) const {}
  BitStream::Prefix Rank(size_t /*lane*/, uint64_t position) const {
    return RankByScan(stream_, level_, position);
  }
  void Select(const uint64_t* flips, Search* searches, size_t count) const {
    for (size_t i = 0; i < count && !stream_.interrupted(); ++i) {
      searches[i].anchor = stream_.Select(flips[i], searches[i]);
    }
  }

 private:
  BitStream& stream_;
  const CachedLevel& level_;
};

// For a stride of two windows: each lane encrypts the whole half stride that it
// is in. That is twice the blocks, on average, but needs no branch.
template <size_t kPairs>
class WindowReader {
 public:
  static constexpr uint64_t kBits = Window<kPairs>::kBits;
  static constexpr uint64_t kStride = 2 * kBits;

  WindowReader(BitStream& stream, const CachedLevel& level) : stream_(stream), level_(level) {}

  RIFFLE_INLINE uint64_t Nearest(uint64_t offset) const { return (offset + kBits) / kStride; }

  RIFFLE_INLINE void Request(size_t lane, uint64_t position) {
    counters_[lane] = level_.Counter(Nearest(position - level_.origin));
    __builtin_prefetch(counters_[lane]);
    windows_.Place(lane, position / kBits * (kBits / kAesBlockBits));
  }
  RIFFLE_INLINE void Fill(size_t count) { windows_.Fill(stream_, count); }
  RIFFLE_INLINE BitStream::Prefix Rank(size_t lane, uint64_t position) const {
    const Window<kPairs> window(windows_.words(lane));
    const uint64_t anchor = Nearest(position - level_.origin) * kStride;
    const uint64_t ones_at_anchor =
        anchor / 2 + level_.directory[anchor >> CachedLevel::kDirectoryShift] + *counters_[lane];
    const uint64_t is_before_anchor = Spread(position / kBits % 2);
    return {ones_at_anchor + window.Rank(position % kBits) - (window.total() & is_before_anchor),
            window.IsMatch(position % kBits)};
  }

  RIFFLE_INLINE void Select(const uint64_t* flips, Search* searches, size_t count) {
    // The few lanes whose match is beyond their window go round again.
    uint8_t pending[kLanes];
    for (size_t i = 0; i < count; ++i) pending[i] = i;
    while (count > 0) {
      for (size_t i = 0; i < count; ++i) {
        const Search& search = searches[pending[i]];
        windows_.Place(i, (search.anchor - (kBits & IsBackward(search))) / kAesBlockBits);
      }
      Fill(count);
      size_t missed = 0;
      for (size_t i = 0; i < count; ++i) {
        const uint8_t lane = pending[i];
        const Window<kPairs> window(windows_.words(i), flips[lane]);
        pending[missed] = lane;
        missed += Advance(window, searches[lane]) & 1;
      }
      count = missed;
    }
  }

 private:
  RIFFLE_INLINE static uint64_t IsBackward(const Search& search) { return search.rank >> 63; }

  // Moves the anchor to the match, or else past the window and returns all ones.
  RIFFLE_INLINE static uint64_t Advance(const Window<kPairs>& window, Search& search) {
    const uint64_t is_backward = IsBackward(search);
    const uint64_t rank = search.rank + (window.total() & is_backward);
    const uint64_t is_miss = Spread(static_cast<uint64_t>(rank >= window.total()));
    const uint64_t offset = (window.Select(rank) & ~is_miss) | (kBits & ~is_backward & is_miss);
    search.anchor += offset - (kBits & is_backward);
    search.rank = static_cast<int64_t>(rank - (window.total() & ~is_backward));
    return is_miss;
  }

  const BitStream& stream_;
  const CachedLevel& level_;
  const int16_t* counters_[kLanes];
  LaneWindows<kPairs> windows_;
};

// The lanes of a batch. `nodes` number their partitions from the level's left.
struct CachedLanes {
  size_t count;
  uint64_t* positions;
  Partition partitions[kLanes];
  uint32_t nodes[kLanes];
};

// Moves every lane down from the level that starts at stream position `base`.
template <typename Reader>
void PermuteCachedLevel(BitStream& stream, const CachedLevel& shared_level, uint64_t base,
                        CachedLanes& lanes) {
  // The compiler can keep a local copy's fields in registers.
  const CachedLevel level = shared_level;
  const size_t count = lanes.count;
  uint64_t* const positions = lanes.positions;
  Reader reader(stream, level);
  for (size_t i = 0; i < count; ++i) {
    reader.Request(i, base + positions[i]);
    __builtin_prefetch(&level.edges[lanes.nodes[i]]);
  }
  reader.Fill(count);
  for (size_t i = 0; i < count; ++i) {
    Partition partition = lanes.partitions[i];
    const uint64_t start = base + partition.start;
    const uint64_t node = lanes.nodes[i];
    const uint64_t at_start = level.OnesBeforeEdge(node, start);
    const uint64_t at_end = level.OnesBeforeEdge(node + 1, start + partition.length);
    const BitStream::Prefix prefix = reader.Rank(i, base + positions[i]);
    Descend({prefix.next_bit, prefix.ones - at_start, at_end - at_start}, partition, positions[i]);
    lanes.partitions[i] = partition;
    lanes.nodes[i] = 2 * node + prefix.next_bit;
  }
}

// What Unpermute notes of one level on the way down, to climb back through it.
struct Trail {
  uint64_t flips[kLanes];
  // Added to a position in the child, gives the matches that precede the value
  // from the level's origin.
  uint64_t rank_shifts[kLanes];
  // The surplus of matches at the partition's start.
  int64_t surpluses[kLanes];
};

// Moves every lane's partition down towards its final position. Needs no AES.
inline void FollowEdges(const CachedLevel& level, uint64_t base, CachedLanes& lanes, Trail& trail) {
  const size_t count = lanes.count;
  for (size_t i = 0; i < count; ++i) __builtin_prefetch(&level.edges[lanes.nodes[i]]);
  for (size_t i = 0; i < count; ++i) {
    const Partition partition = lanes.partitions[i];
    const uint64_t start = base + partition.start;
    const uint64_t node = lanes.nodes[i];
    const uint64_t at_start = level.OnesBeforeEdge(node, start);
    const uint64_t ones = level.OnesBeforeEdge(node + 1, start + partition.length) - at_start;
    const uint64_t bit = partition.BitLeadingTo(lanes.positions[i], ones);
    const uint64_t matches = Matches(FlipFor(bit), at_start, start - level.origin);
    const Partition child = partition.Child(bit, ones);
    trail.flips[i] = FlipFor(bit);
    trail.rank_shifts[i] = matches - child.start;
    trail.surpluses[i] = static_cast<int64_t>(matches - (start - level.origin) / 2);
    lanes.partitions[i] = child;
    lanes.nodes[i] = 2 * node + bit;
  }
}

// Moves every lane's position up from the level below into this one.
//
// The paper finds the counter by binary search. But the match of rank r is at
// offset 2 (r - surplus there), and a surplus from d bits away is good to about
// the square root of d. So the partition's edge predicts the counter, with help
// from one coarse counter if partitions are long.
template <typename Reader>
void UnpermuteCachedLevel(BitStream& stream, const CachedLevel& shared_level, uint64_t base,
                          uint64_t mean_length, const Trail& trail, CachedLanes& lanes) {
  constexpr uint64_t kCoarse = 16;
  const CachedLevel level = shared_level;
  const size_t count = lanes.count;
  Reader reader(stream, level);
  uint64_t ranks[kLanes];
  uint64_t indexes[kLanes];
  const auto predict = [&](size_t i, int64_t surplus, uint64_t spacing) {
    const int64_t offset = 2 * (static_cast<int64_t>(ranks[i]) - surplus);
    const uint64_t index = reader.Nearest(offset < 0 ? 0 : offset) + spacing / 2;
    indexes[i] = (index < level.last_counter ? index : level.last_counter) & (0 - spacing);
    __builtin_prefetch(level.Counter(indexes[i]));
  };
  const auto surplus_of_matches = [&](size_t i) {
    return static_cast<int64_t>(Matches(trail.flips[i], level.SurplusAtCounter(indexes[i]), 0));
  };

  const bool is_long = mean_length > kCoarse * level.stride;
  for (size_t i = 0; i < count; ++i) {
    ranks[i] = lanes.positions[i] + trail.rank_shifts[i];
    predict(i, trail.surpluses[i], is_long ? kCoarse : 1);
  }
  for (size_t i = 0; is_long && i < count; ++i) predict(i, surplus_of_matches(i), 1);

  Search searches[kLanes];
  for (size_t i = 0; i < count; ++i) {
    const uint64_t offset = indexes[i] * level.stride;
    searches[i] = {level.origin + offset,
                   static_cast<int64_t>(ranks[i] - offset / 2) - surplus_of_matches(i)};
  }
  reader.Select(trail.flips, searches, count);
  for (size_t i = 0; i < count; ++i) lanes.positions[i] = searches[i].anchor - base;
}

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_FASTPRP_CACHED_WALK_H_
