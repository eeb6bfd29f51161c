// The step through a level with no counters. Each scan starts at the partition,
// and covers the longest one that the padding allows for.

#ifndef RIFFLE_CORE_FASTPRP_CONSTANT_TIME_SCANNED_STEP_H_
#define RIFFLE_CORE_FASTPRP_CONSTANT_TIME_SCANNED_STEP_H_

#include <cstddef>
#include <cstdint>

#include "core/base/constant_time.h"
#include "core/fastprp/constant_time/padded_lane.h"
#include "core/fastprp/constant_time/padded_scanner.h"
#include "core/fastprp/constant_time/padding.h"

namespace riffle::RIFFLE_BACKEND {

// Counts are from the start of the block in which the partition starts.
class ScannedStep {
 public:
  ScannedStep(PaddedScanner& scanner, const PermutationView& view, const Padding& padding,
              size_t depth)
      : scanner_(scanner),
        base_(depth * view.n),
        max_length_(padding.levels[depth].max_length),
        limit_((max_length_ + kAesBlockBits - 1) / kAesBlockBits) {}

  void Permute(PaddedLanes& lanes) {
    for (size_t i = 0; i < lanes.count; ++i) {
      PaddedLane& lane = lanes[i];
      lane.overflowed |= ct::Less(max_length_, lane.partition.length);
      const uint64_t start = base_ + lane.partition.start;
      const uint64_t here = base_ + lane.position;
      const uint64_t end = start + lane.partition.length;
      BitStream::Prefix in_block[3];
      scanner_.CountInBlocks({here, end, start}, in_block);
      const uint64_t first = start / kAesBlockBits;
      uint64_t ones[2];
      scanner_.CountBlocks(first, {here / kAesBlockBits - first, end / kAesBlockBits - first},
                           limit_, ones);
      Descend({in_block[0].next_bit, ones[0] + in_block[0].ones - in_block[2].ones,
               ones[1] + in_block[1].ones - in_block[2].ones},
              lane.partition, lane.position);
    }
  }

  // Unpermute's way down.
  void FollowTokens(PaddedLanes& lanes) {
    for (size_t i = 0; i < lanes.count; ++i) {
      PaddedLane& lane = lanes[i];
      Trail& trail = trails_[i];
      lane.overflowed |= ct::Less(max_length_, lane.partition.length);
      const uint64_t start = base_ + lane.partition.start;
      const uint64_t end = start + lane.partition.length;
      BitStream::Prefix in_block[2];
      scanner_.CountInBlocks({end, start}, in_block);
      const uint64_t first = start / kAesBlockBits;
      uint64_t ones[1];
      scanner_.CountBlocks(first, {end / kAesBlockBits - first}, limit_, ones, &trail.checkpoints);
      trail.flip = FlipFor(DescendTowards(
          lane.position, ones[0] + in_block[0].ones - in_block[1].ones, lane.partition));
      trail.start = start;
      trail.matches_before = Matches(trail.flip, in_block[1].ones, start % kAesBlockBits);
    }
  }

  // Unpermute's way back, which searches from the last checkpoint before the match.
  void Climb(PaddedLanes& lanes) {
    const uint64_t spacing = Checkpoints::Spacing(limit_);
    for (size_t i = 0; i < lanes.count; ++i) {
      const Trail& trail = trails_[i];
      const uint64_t rank = trail.matches_before + lanes[i].position;
      uint64_t skipped_bits = 0;
      uint64_t skipped_matches = 0;
      for (size_t k = 1; k * spacing <= limit_; ++k) {
        const uint64_t bits = k * spacing * kAesBlockBits;
        const uint64_t matches = Matches(trail.flip, trail.checkpoints.ones[k], bits);
        const ct::Mask is_past = ct::Less(rank, matches);
        skipped_bits = ct::Select(is_past, skipped_bits, bits);
        skipped_matches = ct::Select(is_past, skipped_matches, matches);
      }
      const Search search = {trail.start / kAesBlockBits * kAesBlockBits + skipped_bits,
                             static_cast<int64_t>(rank - skipped_matches)};
      // A partition that was not too long on the way down holds its match.
      lanes[i].position = scanner_.Find(trail.flip, search, spacing).position - trail.start;
    }
  }

 private:
  // What Climb needs to know of the partition that FollowTokens left.
  struct Trail {
    uint64_t flip;
    uint64_t start;
    uint64_t matches_before;
    Checkpoints checkpoints;
  };

  PaddedScanner& scanner_;
  uint64_t base_;  // The stream position of the level's first bit.
  uint64_t max_length_;
  // The most blocks from a partition's first block to the one that holds its end.
  uint64_t limit_;
  Trail trails_[PaddedLanes::kMaxCount];
};

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_FASTPRP_CONSTANT_TIME_SCANNED_STEP_H_
