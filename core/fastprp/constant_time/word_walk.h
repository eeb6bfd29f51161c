// The walk through the last levels, about 68 of them, where a partition fits in a word.
//
// A child lies within its parent, so at all of these levels a value stays in the
// same 64 positions. Their bits can therefore be encrypted for every level at
// once, which fills the AES pipeline even for a single value.

#ifndef RIFFLE_CORE_FASTPRP_CONSTANT_TIME_WORD_WALK_H_
#define RIFFLE_CORE_FASTPRP_CONSTANT_TIME_WORD_WALK_H_

#include <cstddef>
#include <cstdint>

#include "core/base/constant_time.h"
#include "core/bits/word.h"
#include "core/fastprp/constant_time/padded_lane.h"
#include "core/fastprp/constant_time/padding.h"
#include "core/fastprp/stream/bit_stream.h"

namespace riffle::RIFFLE_BACKEND {

// One lane's walk. Positions here are from the start of its first partition.
class WordWalk {
 public:
  __attribute__((noinline)) WordWalk(const BitStream& stream, uint64_t n, const Padding& padding,
                                     PaddedLane& lane)
      : lane_(lane), levels_(padding.word_levels) {
    lane.overflowed |= ct::Less(padding.max_word_length, lane.partition.length);
    // After an overflow, stand-ins keep every shift below 64.
    length_ = ct::Select(lane.overflowed, 1, lane.partition.length);
    position_ = (lane.position - lane.partition.start) & ~lane.overflowed;

    const uint64_t first = padding.long_levels * n + lane.partition.start;
    alignas(64) uint64_t pairs[Padding::kMaxWordLevels * kPairWords];
    stream.Gather(levels_, [=](size_t i) { return (first + i * n) / kAesBlockBits; }, pairs);
    for (size_t i = 0; i < levels_; ++i) words_[i] = WordAt(pairs + i * kPairWords, first + i * n);
  }

  void Permute() {
    Partition partition = {0, length_};
    uint64_t position = position_;
    for (size_t i = 0; i < levels_; ++i) {
      const uint64_t bits = words_[i] >> partition.start;
      const uint64_t offset = position - partition.start;
      Descend({ct::BitAt(bits, offset), Popcount(LowBits(bits, offset)),
               Popcount(LowBits(bits, partition.length))},
              partition, position);
    }
    lane_.overflowed |= ~ct::Equal(partition.length, 1);
    lane_.position = lane_.partition.start + position;
  }

  void Unpermute() {
    Partition partition = {0, length_};
    uint64_t matches[Padding::kMaxWordLevels];
    for (size_t i = 0; i < levels_; ++i) {
      const uint64_t bits = words_[i] >> partition.start;
      const uint64_t ones = Popcount(LowBits(bits, partition.length));
      matches[i] = bits ^ FlipFor(DescendTowards(position_, ones, partition));
    }
    lane_.overflowed |= ~ct::Equal(partition.length, 1);
    uint64_t offset = 0;
    for (size_t i = levels_; i-- > 0;) offset = SelectInWord(matches[i], offset);
    lane_.position = offset;
  }

 private:
  // The 64 bits from stream `position`, which is in the first block of `pair`.
  RIFFLE_INLINE static uint64_t WordAt(const uint64_t* pair, uint64_t position) {
    const ct::Mask is_high = ct::FromBit(position / 64 % 2);
    const uint64_t low = ct::Select(is_high, pair[1], pair[0]);
    const uint64_t high = ct::Select(is_high, pair[2], pair[1]);
    return low >> position % 64 | high << 1 << (63 - position % 64);
  }

  PaddedLane& lane_;
  size_t levels_;
  uint64_t length_;
  uint64_t position_;
  uint64_t words_[Padding::kMaxWordLevels];
};

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_FASTPRP_CONSTANT_TIME_WORD_WALK_H_
