// The step through a cached level. Counters and edges are read by masked passes
// over all of them, and each scan covers the greatest distance from a counter.

#ifndef RIFFLE_CORE_FASTPRP_CONSTANT_TIME_CACHED_STEP_H_
#define RIFFLE_CORE_FASTPRP_CONSTANT_TIME_CACHED_STEP_H_

#include <cstddef>
#include <cstdint>

#include "core/base/constant_time.h"
#include "core/fastprp/cached_level.h"
#include "core/fastprp/constant_time/masked_read.h"
#include "core/fastprp/constant_time/padded_lane.h"
#include "core/fastprp/constant_time/padded_scanner.h"
#include "core/fastprp/constant_time/padding.h"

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
    Counter counters[kMaxCount];
    for (size_t i = 0; i < count; ++i) counters[i] = ReadNearestCounter(base_ + lanes[i].position);
    for (size_t i = 0; i < count; ++i) {
      PaddedLane& lane = lanes[i];
      const BitStream::Prefix prefix = Rank(counters[i], base_ + lane.position);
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
      for (size_t i = 0; i < count; ++i) {
        const uint64_t guess = searches[i].anchor + 2 * static_cast<uint64_t>(searches[i].rank);
        const Counter counter = ReadNearestCounter(guess & ~ct::FromBit(guess >> 63));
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
    for (size_t i = 0; i < lanes.count; ++i) {
      const PaddedLane& lane = lanes[i];
      const uint64_t start = base_ + lane.partition.start;
      const uint64_t end = start + lane.partition.length;
      const uint64_t at_start = start / 2 + MaskedRead(level_.edges, edge_count_, lane.node);
      const uint64_t at_end = end / 2 + MaskedRead(level_.edges, edge_count_, lane.node + 1);
      edges[i] = {at_start, at_end - at_start};
    }
  }

  Counter ReadNearestCounter(uint64_t offset) {
    // The quotient is exact, as the dividend is below 2^31 and the divisor 2^30.
    using Wide = unsigned __int128;
    const uint64_t block = offset / kAesBlockBits + level_.stride / kAesBlockBits / 2;
    const uint64_t last = level_.last_counter;
    const uint64_t index = ct::Min(Wide{block} * stride_reciprocal_ >> 63, last);

    constexpr int kShift = CachedLevel::kDirectoryShift;
    const uint64_t anchor = index * level_.stride;
    uint64_t ones = anchor / 2 + MaskedRead(level_.directory, (last * level_.stride >> kShift) + 1,
                                            anchor >> kShift);
    // Each increment has an array, and any of them might hold the counter.
    const uint64_t halvings = level_.halvings;
    for (uint64_t t = 0; t < halvings; ++t) {
      ones += MaskedRead(level_.arrays[t], last >> (t + 1), index >> (t + 1)) &
              ct::Equal(LowBits(index, t + 1), uint64_t{1} << t);
    }
    ones += MaskedRead(level_.arrays[halvings], (last >> halvings) + 1, index >> halvings) &
            ct::IsZero(LowBits(index, halvings));
    scanner_.Charge(last / kCountersPerBlockOfWork);
    return {anchor, ones};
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

  static constexpr uint64_t kCountersPerBlockOfWork = 64;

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
