// The step through a cached level. Counters and edges are read by masked passes
// over all of them, and each scan covers the greatest distance from a counter.

#ifndef RIFFLE_CORE_FASTPRP_CONSTANT_TIME_CACHED_STEP_H_
#define RIFFLE_CORE_FASTPRP_CONSTANT_TIME_CACHED_STEP_H_

#include <cstddef>
#include <cstdint>

#include "core/base/constant_time.h"
#include "core/fastprp/constant_time/masked_read.h"
#include "core/fastprp/constant_time/padded_lane.h"
#include "core/fastprp/constant_time/padded_scanner.h"
#include "core/fastprp/constant_time/padding.h"
#include "core/fastprp/counters/cached_level.h"

namespace riffle::RIFFLE_BACKEND {

// Offsets and counts of ones are from the level's origin, as in CachedLevel.
class CachedStep {
 public:
  CachedStep(PaddedScanner& scanner, const PermutationView& view, const Padding& padding,
             size_t depth)
      : scanner_(scanner),
        level_(view.levels[depth]),
        padding_(padding.levels[depth]),
        stride_reciprocal_(padding.stride_reciprocal),
        edge_count_((size_t{1} << depth) + 1),
        base_(depth * view.n - level_.origin) {}

  void Permute(PaddedLanes& lanes) {
    const size_t count = lanes.count;
    Edges edges[kMaxCount];
    ReadEdges(lanes, edges);
    uint64_t offsets[kMaxCount];
    for (size_t i = 0; i < count; ++i) offsets[i] = base_ + lanes[i].position;
    Counter counters[kMaxCount];
    ReadCounters(offsets, count, counters);
    for (size_t i = 0; i < count; ++i) {
      PaddedLane& lane = lanes[i];
      const BitStream::Prefix prefix = Rank(counters[i], offsets[i]);
      Descend({prefix.next_bit, prefix.ones - edges[i].ones_before, edges[i].ones_between},
              lane.partition, lane.position);
      lane.node = 2 * lane.node + prefix.next_bit;
    }
  }

  // Unpermute's way down, which needs no AES.
  void FollowTokens(PaddedLanes& lanes) {
    Edges edges[kMaxCount];
    ReadEdges(lanes, edges);
    for (size_t i = 0; i < lanes.count; ++i) {
      PaddedLane& lane = lanes[i];
      const uint64_t start = base_ + lane.partition.start;
      const uint64_t bit = DescendTowards(lane.position, edges[i].ones_between, lane.partition);
      lane.node = 2 * lane.node + bit;
      trails_[i] = {FlipFor(bit), start, Matches(FlipFor(bit), edges[i].ones_before, start)};
    }
  }

  // Unpermute's way back. A binary search would need a pass over the counters for
  // each probe. But half of all bits match, so a count predicts the place well.
  void Climb(PaddedLanes& lanes) {
    const size_t count = lanes.count;
    Search searches[kMaxCount];
    for (size_t i = 0; i < count; ++i) {
      searches[i] = {trails_[i].start, static_cast<int64_t>(lanes[i].position)};
    }
    for (size_t read = 0; read < padding_.counter_reads; ++read) {
      uint64_t guesses[kMaxCount];
      for (size_t i = 0; i < count; ++i) {
        const uint64_t guess = searches[i].anchor + 2 * static_cast<uint64_t>(searches[i].rank);
        guesses[i] = guess & ~ct::FromBit(guess >> 63);  // At least 0.
      }
      Counter counters[kMaxCount];
      ReadCounters(guesses, count, counters);
      for (size_t i = 0; i < count; ++i) {
        const Counter& counter = counters[i];
        const uint64_t rank = trails_[i].matches_before + lanes[i].position -
                              Matches(trails_[i].flip, counter.ones_before, counter.offset);
        searches[i] = {counter.offset, static_cast<int64_t>(rank)};
      }
    }
    for (size_t i = 0; i < count; ++i) {
      searches[i].anchor += level_.origin;
      const auto match = scanner_.Find(trails_[i].flip, searches[i], padding_.search_blocks);
      lanes[i].position = match.position - level_.origin - trails_[i].start;
      lanes[i].overflowed |= ~match.is_found;
    }
  }

 private:
  static constexpr size_t kMaxCount = PaddedLanes::kMaxCount;
  static constexpr uint64_t kCountersPerBlockOfWork = 64;

  struct Edges {
    uint64_t ones_before;
    uint64_t ones_between;
  };
  struct Counter {
    uint64_t offset;
    uint64_t ones_before;
  };
  // What Climb needs to know of the partition that FollowTokens left.
  struct Trail {
    uint64_t flip;
    uint64_t start;
    uint64_t matches_before;
  };

  void ReadEdges(PaddedLanes& lanes, Edges* edges) const {
    uint64_t indexes[2 * kMaxCount];
    for (size_t i = 0; i < 2 * lanes.count; ++i) indexes[i] = lanes[i / 2].node + i % 2;
    int32_t surpluses[2 * kMaxCount];
    MaskedReadMany(level_.edges, edge_count_, indexes, 2 * lanes.count, surpluses);
    for (size_t i = 0; i < lanes.count; ++i) {
      const Partition& partition = lanes[i].partition;
      const uint64_t at_start = (base_ + partition.start) / 2 + surpluses[2 * i];
      const uint64_t at_end =
          (base_ + partition.start + partition.length) / 2 + surpluses[2 * i + 1];
      edges[i] = {at_start, at_end - at_start};
    }
  }

  uint64_t NearestCounter(uint64_t offset) const {
    // The quotient is exact, as the dividend is below 2^31 and the divisor below 2^30.
    using Wide = unsigned __int128;
    const uint64_t block = offset / kAesBlockBits + level_.stride / kAesBlockBits / 2;
    return ct::Min(Wide{block} * stride_reciprocal_ >> 63, level_.last_counter);
  }

  // Reads the counter nearest to each offset.
  void ReadCounters(const uint64_t* offsets, size_t count, Counter* counters) {
    constexpr int kShift = CachedLevel::kDirectoryShift;
    const uint64_t last = level_.last_counter;
    uint64_t indexes[kMaxCount];
    uint64_t slots[kMaxCount];
    for (size_t i = 0; i < count; ++i) {
      indexes[i] = NearestCounter(offsets[i]);
      counters[i].offset = indexes[i] * level_.stride;
      slots[i] = counters[i].offset >> kShift;
    }
    int32_t entries[kMaxCount];
    MaskedReadMany(level_.directory, (last * level_.stride >> kShift) + 1, slots, count, entries);
    for (size_t i = 0; i < count; ++i) {
      counters[i].ones_before = counters[i].offset / 2 + entries[i];
    }

    // Each increment has an array, and any of them might hold the counter.
    for (uint64_t array = 0; array <= level_.halvings; ++array) {
      const uint64_t is_halving = array < level_.halvings ? 1 : 0;
      const uint64_t shift = array + is_halving;
      for (size_t i = 0; i < count; ++i) {
        const ct::Mask is_here = ct::Equal(LowBits(indexes[i], shift), is_halving << array);
        slots[i] = indexes[i] >> shift | ~is_here;
      }
      int16_t surpluses[kMaxCount];
      MaskedReadMany(level_.arrays[array], (last >> shift) + 1 - is_halving, slots, count,
                     surpluses);
      for (size_t i = 0; i < count; ++i) counters[i].ones_before += surpluses[i];
    }
    scanner_.Charge(count * last / kCountersPerBlockOfWork);
  }

  // The ones before `offset`, and the bit there, from the nearest counter.
  BitStream::Prefix Rank(const Counter& counter, uint64_t offset) {
    BitStream::Prefix in_block[1];
    scanner_.CountInBlocks({level_.origin + offset}, in_block);
    const uint64_t block = offset / kAesBlockBits;
    const uint64_t anchor = counter.offset / kAesBlockBits;
    const ct::Mask is_backward = ct::Less(block, anchor);
    uint64_t between[1];
    scanner_.CountBlocks(level_.origin / kAesBlockBits + ct::Select(is_backward, block, anchor),
                         {ct::Select(is_backward, anchor - block, block - anchor)},
                         (level_.stride / kAesBlockBits + 1) / 2, between);
    return {counter.ones_before + ct::Select(is_backward, 0 - between[0], between[0]) +
                in_block[0].ones,
            in_block[0].next_bit};
  }

  PaddedScanner& scanner_;
  const CachedLevel& level_;
  const Padding::LongLevel& padding_;
  uint64_t stride_reciprocal_;
  size_t edge_count_;
  uint64_t base_;  // The offset of the level's first bit.
  Trail trails_[kMaxCount];
};

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_FASTPRP_CONSTANT_TIME_CACHED_STEP_H_
