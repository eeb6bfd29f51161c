// The walk through cached levels (the paper's section 4). Edges give each
// partition's counts, so a level costs one scan, from the nearer counter.

#ifndef RIFFLE_CORE_FASTPRP_CACHED_WALK_H_
#define RIFFLE_CORE_FASTPRP_CACHED_WALK_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/fastprp/bit_stream.h"
#include "core/fastprp/cached_level.h"
#include "core/fastprp/lanes.h"

namespace riffle::RIFFLE_BACKEND {

// Lanes prefetch a few at a time, between spells of other work. A prefetch that
// misses the TLB holds up all that follows it, so lone ones hardly overlap; but
// after a much longer burst, the reads still miss.
inline constexpr size_t kBurst = 12;

// The lanes from `first` that prefetch together. There are none if it is past `count`.
struct Burst {
  RIFFLE_INLINE Burst(size_t first, size_t count)
      : first(first), end(first + kBurst < count ? first + kBurst : count) {}

  size_t first;
  size_t end;
};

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
//   Request(lane, position)   Then Fill(count), once for a burst, and then
//   Rank(lane, position)      which answers as RankByScan does.
//   Select(flips, searches, burst)   Then FinishSelects(flips, searches), once for
//                             all bursts. They move each search's anchor, which
//                             starts at a counter, to its match.

// For any stride: each lane scans as far as it needs to.
class ScanningReader {
 public:
  ScanningReader(BitStream& stream, const CachedLevel& level) : stream_(stream), level_(level) {}

  uint64_t Nearest(uint64_t offset) const { return NearestCounter(level_, offset); }
  void Request(size_t /*lane*/, uint64_t /*position*/) const {}
  void Fill(size_t /*count*/) const {}
  BitStream::Prefix Rank(size_t /*lane*/, uint64_t position) const {
    return RankByScan(stream_, level_, position);
  }
  void Select(const uint64_t* flips, Search* searches, Burst burst) const {
    for (size_t i = burst.first; i < burst.end && !stream_.interrupted(); ++i) {
      searches[i].anchor = stream_.Select(flips[i], searches[i]);
    }
  }
  void FinishSelects(const uint64_t* /*flips*/, Search* /*searches*/) const {}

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
    counters_[lane] = *level_.Counter(Nearest(position - level_.origin));
    windows_.Place(lane, position / kBits * (kBits / kAesBlockBits));
  }
  RIFFLE_INLINE void Fill(size_t count) { windows_.Fill(stream_, count); }
  RIFFLE_INLINE BitStream::Prefix Rank(size_t lane, uint64_t position) const {
    const Window<kPairs> window(windows_.words(lane));
    const uint64_t anchor = Nearest(position - level_.origin) * kStride;
    const uint64_t ones_at_anchor =
        anchor / 2 + level_.directory[anchor >> CachedLevel::kDirectoryShift] + counters_[lane];
    const uint64_t is_before_anchor = Spread(position / kBits % 2);
    return {ones_at_anchor + window.Rank(position % kBits) - (window.total() & is_before_anchor),
            window.IsMatch(position % kBits)};
  }

  RIFFLE_INLINE void Select(const uint64_t* flips, Search* searches, Burst burst) {
    TryWindows(flips, searches, burst.end - burst.first, [=](size_t i) { return burst.first + i; });
  }

  // The few lanes whose match was beyond their window go round again.
  RIFFLE_INLINE void FinishSelects(const uint64_t* flips, Search* searches) {
    while (misses_ > 0) {
      const size_t count = misses_;
      misses_ = 0;
      TryWindows(flips, searches, count, [this](size_t i) { return missed_[i]; });
    }
  }

 private:
  template <typename LaneAt>
  RIFFLE_INLINE void TryWindows(const uint64_t* flips, Search* searches, size_t count,
                                LaneAt lane_at) {
    for (size_t i = 0; i < count; ++i) {
      const Search& search = searches[lane_at(i)];
      windows_.Place(i, (search.anchor - (kBits & IsBackward(search))) / kAesBlockBits);
    }
    Fill(count);
    size_t misses = misses_;
    for (size_t i = 0; i < count; ++i) {
      const size_t lane = lane_at(i);
      const Window<kPairs> window(windows_.words(i), flips[lane]);
      missed_[misses] = lane;
      misses += Advance(window, searches[lane]) & 1;
    }
    misses_ = misses;
  }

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
  int16_t counters_[kLanes];
  LaneWindows<kPairs> windows_;
  uint32_t missed_[kLanes];
  size_t misses_ = 0;
};

// The lanes of a batch. `nodes` number their partitions from the level's left.
struct CachedLanes {
  size_t count;
  uint64_t* positions;
  Partition partitions[kLanes];
  uint32_t nodes[kLanes];
};

// Moves every lane down from the level that starts at stream position `base`,
// and prefetches from the `next` level, if any, which starts `n` bits later.
template <typename Reader>
void PermuteCachedLevel(BitStream& stream, const CachedLevel& shared_level, uint64_t base,
                        CachedLanes& lanes, const CachedLevel* next = nullptr, uint64_t n = 0) {
  // The compiler can keep a local copy's fields in registers.
  const CachedLevel level = shared_level;
  const size_t count = lanes.count;
  uint64_t* const positions = lanes.positions;
  Reader reader(stream, level);
  for (size_t first = 0; first < count; first += kBurst) {
    const Burst burst(first, count);
    for (size_t i = first; i < burst.end; ++i) reader.Request(i - first, base + positions[i]);
    reader.Fill(burst.end - first);
    for (size_t i = first; i < burst.end; ++i) {
      Partition partition = lanes.partitions[i];
      const uint64_t start = base + partition.start;
      const uint64_t node = lanes.nodes[i];
      const uint64_t at_start = level.OnesBeforeEdge(node, start);
      const uint64_t at_end = level.OnesBeforeEdge(node + 1, start + partition.length);
      const BitStream::Prefix prefix = reader.Rank(i - first, base + positions[i]);
      Descend({prefix.next_bit, prefix.ones - at_start, at_end - at_start}, partition,
              positions[i]);
      lanes.partitions[i] = partition;
      lanes.nodes[i] = 2 * node + prefix.next_bit;
    }
    for (size_t i = first; next != nullptr && i < burst.end; ++i) {
      __builtin_prefetch(next->Counter(reader.Nearest(base + n + positions[i] - next->origin)));
      __builtin_prefetch(&next->edges[lanes.nodes[i]]);
    }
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
  const uint64_t first = base - level.origin;
  // In a loop of their own, many of these reads overlap.
  int32_t edges[kLanes][2];
  for (size_t i = 0; i < count; ++i) {
    std::memcpy(edges[i], &level.edges[lanes.nodes[i]], sizeof(edges[i]));
  }
  for (size_t i = 0; i < count; ++i) {
    const Partition partition = lanes.partitions[i];
    const uint64_t offset = first + partition.start;
    const uint64_t at_start = offset / 2 + edges[i][0];
    const uint64_t ones = (offset + partition.length) / 2 + edges[i][1] - at_start;
    const uint64_t bit = partition.BitLeadingTo(lanes.positions[i], ones);
    const uint64_t matches = Matches(FlipFor(bit), at_start, offset);
    const Partition child = partition.Child(bit, ones);
    trail.flips[i] = FlipFor(bit);
    trail.rank_shifts[i] = matches - child.start;
    trail.surpluses[i] = static_cast<int64_t>(matches - offset / 2);
    lanes.partitions[i] = child;
    lanes.nodes[i] = 2 * lanes.nodes[i] + bit;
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
  constexpr uint64_t kCoarse = 64;
  const CachedLevel level = shared_level;
  const size_t count = lanes.count;
  Reader reader(stream, level);
  uint64_t indexes[kLanes];
  const int16_t* counters[kLanes];
  Search searches[kLanes];
  const auto rank = [&](size_t i) {
    return static_cast<int64_t>(lanes.positions[i] + trail.rank_shifts[i]);
  };
  const auto predict = [&](size_t i, int64_t surplus, uint64_t spacing) {
    const int64_t offset = 2 * (rank(i) - surplus);
    const uint64_t index = reader.Nearest(offset < 0 ? 0 : offset) + spacing / 2;
    indexes[i] = (index < level.last_counter ? index : level.last_counter) & (0 - spacing);
    counters[i] = level.Counter(indexes[i]);
    __builtin_prefetch(counters[i]);
  };
  const auto surplus_at_counter = [&](size_t i) {
    const int64_t surplus = int64_t{level.DirectoryEntry(indexes[i])} + *counters[i];
    return static_cast<int64_t>(Matches(trail.flips[i], surplus, 0));
  };
  const bool is_long = mean_length > kCoarse * level.stride;
  const auto fetch_coarse = [&](Burst burst) {
    for (size_t i = burst.first; is_long && i < burst.end; ++i) {
      predict(i, trail.surpluses[i], kCoarse);
    }
  };
  const auto fetch_fine = [&](Burst burst) {
    for (size_t i = burst.first; i < burst.end; ++i) {
      predict(i, is_long ? surplus_at_counter(i) : trail.surpluses[i], 1);
    }
  };

  // While one burst scans, the next two wait for their counters.
  fetch_coarse({0, count});
  fetch_coarse({kBurst, count});
  fetch_fine({0, count});
  for (size_t first = 0; first < count; first += kBurst) {
    const Burst burst(first, count);
    fetch_fine({first + kBurst, count});
    for (size_t i = first; i < burst.end; ++i) {
      const uint64_t offset = indexes[i] * level.stride;
      searches[i] = {level.origin + offset,
                     rank(i) - static_cast<int64_t>(offset / 2) - surplus_at_counter(i)};
    }
    fetch_coarse({first + 2 * kBurst, count});
    reader.Select(trail.flips, searches, burst);
  }
  reader.FinishSelects(trail.flips, searches);
  for (size_t i = 0; i < count; ++i) lanes.positions[i] = searches[i].anchor - base;
}

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_FASTPRP_CACHED_WALK_H_
