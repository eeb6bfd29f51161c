// Permute for a batch, through the cached levels.

#ifndef RIFFLE_CORE_FASTPRP_BATCH_CACHED_PERMUTE_H_
#define RIFFLE_CORE_FASTPRP_BATCH_CACHED_PERMUTE_H_

#include <cstddef>
#include <cstdint>

#include "core/fastprp/batch/lanes.h"
#include "core/fastprp/batch/tape.h"

namespace riffle::RIFFLE_BACKEND {

// The view's cache has at least one level, and a stride of kStride.
template <uint64_t kStride>
class CachedPermute {
 public:
  CachedPermute(const BitStream& stream, const PermutationView& view, Lanes& lanes)
      : stream_(stream), view_(view), lanes_(lanes) {}

  // Moves every lane down to the first level that is not cached.
  __attribute__((noinline)) void Run() {
    Request(0, {0, lanes_.count});
    for (size_t depth = 0; depth < view_.cached_levels; ++depth) {
      Scan(depth);
      // A vector load of what was just stored in words would stall, so Read keeps a burst ahead.
      Read(depth, Burst::From(0, lanes_.count));
      ForEachBurst(lanes_.count, [&](Burst burst) {
        Read(depth, Burst::From(burst.end, lanes_.count));
        Step(depth, burst);
        if (depth + 1 < view_.cached_levels) Request(depth + 1, burst);
      });
    }
  }

 private:
  static constexpr uint64_t kStrideBlocks = kStride / kAesBlockBits;
  using ScanTape = Tape<kStrideBlocks / 2>;

  template <typename Word>
  RIFFLE_INLINE static Word NearestCounter(Word offset) {
    return (offset + kStride / 2) / kStride;
  }

  // Prefetches what Read will need from the cache.
  RIFFLE_INLINE void Request(size_t depth, Burst burst) {
    const CachedLevel& level = view_.levels[depth];
    const uint64_t lead = depth * view_.n - level.origin;
    for (size_t i = burst.first; i < burst.end; ++i) {
      counters_[i] = level.Counter(NearestCounter(lead + lanes_.positions[i]));
    }
    for (size_t i = burst.first; i < burst.end; ++i) {
      __builtin_prefetch(counters_[i]);
      __builtin_prefetch(&level.edges[lanes_.nodes[i]]);
    }
  }

  // Puts the blocks between each lane and its nearest counter on the tape.
  RIFFLE_INLINE void Scan(size_t depth) {
    const uint64_t origin = view_.levels[depth].origin;
    const uint64_t base = depth * view_.n;
    const size_t count = lanes_.count;
    LaneWords first_blocks;
    LaneWords block_counts;
    for (size_t i = 0; i < count; i += kLanesPerVec) {
      const WordVec here = base + lanes_.positions.Load(i);
      const WordVec anchor = NearestCounter(here) * kStride;
      const WordVec ahead = here / kAesBlockBits - anchor / kAesBlockBits;
      const WordVec is_backward = IfNegative(ahead);
      const WordVec first_block = anchor / kAesBlockBits + (ahead & is_backward);
      first_blocks.Store(i, first_block);
      block_counts.Store(i, (ahead ^ is_backward) + 1);
      places_.Store(i, here - first_block * kAesBlockBits);
      anchors_.Store(i, anchor - first_block * kAesBlockBits);
      entries_.Store(i, (anchor - origin) >> CachedLevel::kDirectoryShift);
    }
    typename ScanTape::Writer writer(tape_);
    for (size_t i = 0; i < count; ++i) pieces_[i] = writer.Append(first_blocks[i], block_counts[i]);
    tape_.Fill(stream_, writer);
  }

  // Looks up what each lane needs from the tape and the cache.
  RIFFLE_INLINE void Read(size_t depth, Burst burst) {
    const int32_t* const edges = view_.levels[depth].edges;
    const int32_t* const directory = view_.levels[depth].directory;
    for (size_t i = burst.first; i < burst.end; ++i) {
      const uint64_t place = pieces_[i] + places_[i];
      const int64_t surplus = int64_t{directory[entries_[i]]} + *counters_[i];
      ones_[i] = surplus + tape_.Rank(place) - tape_.RankAtWord(pieces_[i] + anchors_[i]);
      bits_[i] = tape_.Bit(place);
      both_edges_[i] = BothEdges(edges, lanes_.nodes[i]);
    }
  }

  // Descend, a vector of lanes at a time.
  RIFFLE_INLINE void Step(size_t depth, Burst burst) {
    const uint64_t lead = depth * view_.n - view_.levels[depth].origin;
    Lanes& lanes = lanes_;
    for (size_t i = burst.first; i < burst.end; i += kLanesPerVec) {
      const WordVec position = lanes.positions.Load(i);
      const WordVec start = lanes.starts.Load(i);
      const auto [at_start, ones] =
          CountsFrom(both_edges_.Load(i), lead + start, lanes.lengths.Load(i));
      const WordVec at_position = NearestCounter(lead + position) * (kStride / 2) + ones_.Load(i);
      const WordVec flip = bits_.Load(i) - 1;
      const WordVec rank = Matches(flip, at_position - at_start, position - start);
      lanes.positions.Store(i, lanes.Descend(i, flip, ones) + rank);
    }
  }

  const BitStream& stream_;
  const PermutationView& view_;
  Lanes& lanes_;
  const int16_t* counters_[kLanes];
  // The directory entry of each lane's counter.
  LaneWords entries_;
  // Where its piece of the tape starts, and from there, where it and its counter are.
  LaneWords pieces_;
  LaneWords places_;
  LaneWords anchors_;
  // The ones before it, less half the offset of its counter.
  LaneWords ones_;
  LaneWords bits_;
  LaneWords both_edges_;
  ScanTape tape_;
};

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_FASTPRP_BATCH_CACHED_PERMUTE_H_
