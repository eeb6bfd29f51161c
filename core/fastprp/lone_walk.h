// The walk of one value through the cached levels.
//
// With no other lane to work on, a read from main memory costs more than a scan
// of a hundred blocks. So this walk skips the finest counters. The coarse ones
// are more often in the CPU's caches, and it can guess a level ahead which it needs.

#ifndef RIFFLE_CORE_FASTPRP_LONE_WALK_H_
#define RIFFLE_CORE_FASTPRP_LONE_WALK_H_

#include <cstddef>
#include <cstdint>

#include "core/fastprp/cached_level.h"
#include "core/fastprp/lone_uncached_walk.h"
#include "core/fastprp/stretch.h"

namespace riffle::RIFFLE_BACKEND {

class LoneWalk {
 public:
  static constexpr uint64_t kMaxStride = 1 << 17;

  // The stride of the view's cache, if it has one, is at most kMaxStride.
  LoneWalk(BitStream& stream, const PermutationView& view)
      : stream_(stream), n_(view.n), levels_(view.levels) {
    if (view.cached_levels == 0) return;
    coarse_stride_ = levels_[0].stride;
    for (; coarse_stride_ < kCoarseStride; coarse_stride_ *= 2) spacing_ *= 2;
    while (depth_ < view.cached_levels && coarse_stride_ << depth_ < n_) ++depth_;
  }

  uint64_t Permute(uint64_t position) {
    Partition partition = {0, n_};
    uint64_t node = 0;
    for (size_t depth = 0; depth < depth_; ++depth) {
      if (depth + kLookahead < depth_) {
        const int32_t* const descendants = levels_[depth + kLookahead].edges + (node << kLookahead);
        __builtin_prefetch(descendants);
        __builtin_prefetch(descendants + (1 << kLookahead));
      }
      const CachedLevel& level = levels_[depth];
      const uint64_t here = depth * n_ + position;
      const Ends ends = EndsOf(depth, node, partition);
      if (depth + 1 < depth_) PrefetchNextCounter(depth, ends, here);
      const BitStream::Prefix prefix = Rank(level, here);
      Descend({prefix.next_bit, prefix.ones - ends.start.ones, ends.ones()}, partition, position);
      node = 2 * node + prefix.next_bit;
    }
    return PermuteAloneUncached(stream_, n_, depth_ * n_, partition, position, room());
  }

  uint64_t Unpermute(uint64_t position) {
    Step steps[kMaxDepth];
    Partition partition = {0, n_};
    uint64_t node = 0;
    for (size_t depth = 0; depth < depth_; ++depth) {
      if (depth == depth_ / 2) PrefetchEdges(depth, node, partition, position);
      const Ends ends = EndsOf(depth, node, partition);
      const uint64_t bit = partition.BitLeadingTo(position, ends.ones());
      partition = partition.Child(bit, ends.ones());
      steps[depth] = {ends, FlipFor(bit), partition.start};
      node = 2 * node + bit;
    }
    position = UnpermuteAloneUncached(stream_, n_, depth_ * n_, partition, position, room());
    for (size_t depth = depth_; depth-- > 0 && !stream_.interrupted();) {
      position = Climb(depth, steps, position) - depth * n_;
    }
    return position;
  }

 private:
  static constexpr uint64_t kCoarseStride = 4096;
  // How many levels ahead edges are fetched. A node's descendants there fill a cache line.
  static constexpr size_t kLookahead = 4;
  static constexpr size_t kMaxDepth = 36;
  // Enough for all the uncached levels at once, from a partition of kMaxStride bits.
  static constexpr size_t kRoomPairs = 2 * kMaxStride / kPairBits + 64;

  // A position, and the ones from the level's origin to it.
  struct Anchor {
    uint64_t position;
    uint64_t ones;

    RIFFLE_INLINE uint64_t Rank(const CachedLevel& level, uint64_t flip) const {
      return Matches(flip, ones, position - level.origin);
    }
  };

  struct Ends {
    Anchor start;
    Anchor end;

    RIFFLE_INLINE uint64_t ones() const { return end.ones - start.ones; }
  };

  // What Unpermute notes of one level on the way down.
  struct Step {
    Ends ends;
    uint64_t flip;
    uint64_t child_start;
  };

  RIFFLE_INLINE Room room() { return {words_, totals_, kRoomPairs}; }

  RIFFLE_INLINE Ends EndsOf(size_t depth, uint64_t node, const Partition& partition) const {
    const uint64_t start = depth * n_ + partition.start;
    const uint64_t end = start + partition.length;
    return {{start, levels_[depth].OnesBeforeEdge(node, start)},
            {end, levels_[depth].OnesBeforeEdge(node + 1, end)}};
  }

  // The index of the nearest coarse counter, or else of the level's last counter.
  RIFFLE_INLINE uint64_t CoarseIndex(const CachedLevel& level, uint64_t offset) const {
    offset += coarse_stride_ / 2;
    // Dividing by the constant is only a shift.
    const uint64_t index = spacing_ * (coarse_stride_ == kCoarseStride ? offset / kCoarseStride
                                                                       : offset / coarse_stride_);
    return index < level.last_counter ? index : level.last_counter;
  }
  RIFFLE_INLINE Anchor CoarseCounter(const CachedLevel& level, uint64_t offset) const {
    const uint64_t index = CoarseIndex(level, offset);
    return {level.origin + index * level.stride, level.OnesBeforeCounter(index)};
  }

  // The ones from the level's origin to `here`, and the bit there.
  RIFFLE_INLINE BitStream::Prefix Rank(const CachedLevel& level, uint64_t here) {
    constexpr uint64_t kHalf = kCoarseStride / 2;
    const uint64_t offset = here - level.origin;
    if (coarse_stride_ == kCoarseStride && offset + kHalf <= level.last_counter * level.stride) {
      // The whole half stride costs less than a mispredicted branch.
      const uint64_t begin =
          (level.origin + offset / kHalf * kHalf) / kAesBlockBits * kAesBlockBits;
      const Stretch half(stream_, begin, begin + kHalf - 1, room());
      const uint64_t at_counter =
          level.OnesBeforeCounter((offset + kHalf) / kCoarseStride * spacing_);
      return {at_counter + half.Rank(here) - (half.AllMatches(0) & Spread(offset / kHalf % 2)),
              half.Bit(here)};
    }
    const Anchor anchor = CoarseCounter(level, offset);
    const Stretch stretch(stream_, here < anchor.position ? here : anchor.position,
                          here < anchor.position ? anchor.position : here, room());
    return {anchor.ones + stretch.Rank(here) - stretch.Rank(anchor.position), stretch.Bit(here)};
  }

  // The ones in the partition before `here`, to within a thousand or so.
  RIFFLE_INLINE static uint64_t EstimateOnesBefore(const CachedLevel& level, const Ends& ends,
                                                   uint64_t here) {
    constexpr int kShift = CachedLevel::kDirectoryShift;
    if ((ends.end.position - ends.start.position) >> (kShift - 1) == 0) {
      return (here - ends.start.position) / 2;
    }
    const uint64_t offset = here - level.origin;
    const uint64_t nearest = (offset + (1 << (kShift - 1))) >> kShift;
    const uint64_t last = (ends.end.position - level.origin) >> kShift;
    return offset / 2 + level.directory[nearest < last ? nearest : last] - ends.start.ones;
  }

  // Below `here` there are two likely counters, one for each value of its bit.
  RIFFLE_INLINE void PrefetchNextCounter(size_t depth, const Ends& ends, uint64_t here) const {
    const CachedLevel& next = levels_[depth + 1];
    const uint64_t ones_before = EstimateOnesBefore(levels_[depth], ends, here);
    const uint64_t if_zero = here - ones_before;
    const uint64_t if_one = ends.end.position - ends.ones() + ones_before;
    __builtin_prefetch(next.Counter(CoarseIndex(next, if_zero + n_ - next.origin)));
    __builtin_prefetch(next.Counter(CoarseIndex(next, if_one + n_ - next.origin)));
  }

  // A partition's descendants divide it almost evenly, which predicts the path.
  void PrefetchEdges(size_t depth, uint64_t node, const Partition& partition,
                     uint64_t final_position) const {
    const size_t below = depth_ - depth;
    const uint64_t leaf =
        (node << below) + ((final_position - partition.start) << below) / partition.length;
    for (size_t i = 1; i < below; ++i) {
      __builtin_prefetch(levels_[depth + i].edges + (leaf >> (below - i)));
    }
  }

  // Returns the place in the stream of the value that is at `position` one level down.
  RIFFLE_INLINE uint64_t Climb(size_t depth, const Step* steps, uint64_t position) {
    const CachedLevel& level = levels_[depth];
    const Step& step = steps[depth];
    const uint64_t flip = step.flip;
    const uint64_t rank = step.ends.start.Rank(level, flip) + position - step.child_start;
    const uint64_t guess = Guess(level, step, position);
    if (depth > 0) {
      const CachedLevel& above = levels_[depth - 1];
      const uint64_t next_guess = Guess(above, steps[depth - 1], level.origin + guess - depth * n_);
      __builtin_prefetch(above.Counter(CoarseIndex(above, next_guess)));
    }
    const Anchor anchor = CoarseCounter(level, guess);
    const auto distance = static_cast<int64_t>(rank - anchor.Rank(level, flip));
    const uint64_t is_backward = distance >> 63;
    const uint64_t matches = (distance ^ is_backward) - is_backward;
    // The margin is at least three standard deviations.
    const uint64_t reach = 2 * matches + matches / 32 + 160;
    const uint64_t begin = anchor.position - (reach & is_backward);
    if (begin <= anchor.position && room().Holds(begin, begin + reach)) {
      const Stretch stretch(stream_, begin, begin + reach, room());
      const uint64_t in_stretch = stretch.RankOfMatches(flip, anchor.position) + distance;
      if (in_stretch < stretch.AllMatches(flip)) return stretch.Select(flip, in_stretch);
    }
    return stream_.Select(flip, {anchor.position, distance});
  }

  // Estimates the offset of Climb's result, as half of all bits match. Any `position` is safe.
  RIFFLE_INLINE static uint64_t Guess(const CachedLevel& level, const Step& step,
                                      uint64_t position) {
    const uint64_t start = step.ends.start.position - level.origin;
    const uint64_t end = step.ends.end.position - level.origin;
    const auto inside = [=](uint64_t offset) { return offset < end ? offset : end; };
    const uint64_t guess = inside(start + 2 * (position - step.child_start));
    if ((end - start) >> CachedLevel::kDirectoryShift == 0) return guess;
    // The directory tells how far the surplus has drifted since the start.
    const uint64_t drift =
        level.directory[guess >> CachedLevel::kDirectoryShift] - (step.ends.start.ones - start / 2);
    const auto better = static_cast<int64_t>(guess - 2 * Matches(step.flip, drift, 0));
    return better < 0 ? 0 : better;
  }

  BitStream& stream_;
  uint64_t n_;
  const CachedLevel* levels_;
  // The cached levels whose partitions are longer than the coarse stride.
  size_t depth_ = 0;
  // Every `spacing_`th counter is coarse.
  uint64_t spacing_ = 1;
  uint64_t coarse_stride_ = 0;
  alignas(64) uint64_t words_[kRoomPairs * kPairWords];
  uint32_t totals_[kRoomPairs];
};

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_FASTPRP_LONE_WALK_H_
