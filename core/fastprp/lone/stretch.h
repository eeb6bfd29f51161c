// A stretch of the stream that is encrypted and counted in one pass, and then
// answers any number of ranks and selects.

#ifndef RIFFLE_CORE_FASTPRP_LONE_STRETCH_H_
#define RIFFLE_CORE_FASTPRP_LONE_STRETCH_H_

#include <cstddef>
#include <cstdint>

#include "core/fastprp/stream/bit_stream.h"
#include "core/fastprp/stream/window.h"

namespace riffle::RIFFLE_BACKEND {

// The free part of the memory that stretches are kept in.
struct Room {
  uint64_t* words;
  uint32_t* totals;
  size_t pairs;

  // Whether a Stretch from `begin` to `end` fits. A scan may overrun by a group.
  RIFFLE_INLINE bool Holds(uint64_t begin, uint64_t end) const {
    return (end - begin) / kPairBits + 2 + kPipelinePairs < pairs;
  }
};

class Stretch {
 public:
  // Covers the positions from `begin` to `end` inclusive, which `room` must hold.
  RIFFLE_INLINE Stretch(const BitStream& stream, uint64_t begin, uint64_t end, const Room& room)
      : origin_(begin / kAesBlockBits * kAesBlockBits),
        pairs_((end - origin_) / kPairBits + 1),
        words_(room.words),
        totals_(room.totals) {
    room.totals[0] = 0;
    if (pairs_ > kPipelinePairs) {
      ReadRuns(stream, begin / kAesBlockBits, pairs_, room.words, room.totals);
    } else {
      ReadGroup(stream, begin / kAesBlockBits, pairs_, 0, room.words, room.totals);
    }
  }

  // What is left of the room that this stretch was made in.
  RIFFLE_INLINE Room Rest(const Room& room) const {
    const size_t used = pairs_ + 1;
    return {room.words + used * kPairWords, room.totals + used, room.pairs - used};
  }

  RIFFLE_INLINE uint64_t Bit(uint64_t position) const {
    return words_[(position - origin_) / 64] >> position % 64 & 1;
  }

  // Ranks count from a point at or before `begin`, so only their differences mean anything.
  RIFFLE_INLINE uint64_t Rank(uint64_t position) const {
    const uint64_t word = (position - origin_) / 64;
    const uint64_t* const pair = words_ + word / kPairWords * kPairWords;
    uint64_t ones = Popcount(LowBits(words_[word], position % 64));
    RIFFLE_UNROLL
    for (uint64_t i = 0; i + 1 < kPairWords; ++i) {
      ones += Popcount(pair[i] & Spread(static_cast<uint64_t>(i < word % kPairWords)));
    }
    return totals_[word / kPairWords] + ones;
  }
  RIFFLE_INLINE uint64_t RankOfMatches(uint64_t flip, uint64_t position) const {
    return Matches(flip, Rank(position), position - origin_);
  }
  RIFFLE_INLINE uint64_t AllMatches(uint64_t flip) const { return MatchesBefore(flip, pairs_); }

  // The position of the match with a `rank` below AllMatches.
  RIFFLE_INLINE uint64_t Select(uint64_t flip, uint64_t rank) const {
    // Half of all bits match. After one correction, the guess is seldom wrong.
    constexpr int64_t kPairMatches = kPairBits / 2;
    uint64_t pair = Clamp(static_cast<int64_t>(rank / kPairMatches));
    pair = Clamp(static_cast<int64_t>(pair * kPairMatches + rank - MatchesBefore(flip, pair)) /
                 kPairMatches);
    while (MatchesBefore(flip, pair) > rank) --pair;
    while (MatchesBefore(flip, pair + 1) <= rank) ++pair;
    const Window<1> window(words_ + pair * kPairWords, flip);
    return origin_ + pair * kPairBits + window.Select(rank - MatchesBefore(flip, pair));
  }

 private:
  // These two write `pairs` pairs to `words`, and the ones so far after each to
  // totals[1] and on. They may write up to kPipelinePairs too many of both.
  __attribute__((noinline)) static void ReadRuns(const BitStream& stream, uint64_t first_block,
                                                 size_t pairs, uint64_t* words, uint32_t* totals) {
    const size_t runs = pairs / kPipelinePairs;
    const uint64_t total = stream.EncryptAndCount<kPairWords, kRunWords>(
        runs, words, BitStream::Consecutive{CounterVec(first_block)},
        [&totals](uint64_t ones) { *++totals = ones; });
    if (pairs % kPipelinePairs == 0) return;
    ReadGroup(stream, first_block + runs * kPipelineBlocks, pairs % kPipelinePairs, total,
              words + runs * kRunWords, totals);
  }

  // One straight run of code, for the first of a few sizes that is enough.
  template <size_t kPairs = 2>
  RIFFLE_INLINE static void ReadGroup(const BitStream& stream, uint64_t first_block, size_t pairs,
                                      uint64_t total, uint64_t* words, uint32_t* totals) {
    if constexpr (kPairs < kPipelinePairs) {
      constexpr size_t kNext = 2 * kPairs < kPipelinePairs ? 2 * kPairs : kPipelinePairs;
      if (pairs > kPairs) return ReadGroup<kNext>(stream, first_block, pairs, total, words, totals);
    }
    Vec counter = CounterVec(first_block);
    Vec vecs[kPairs * kPairBlocks / kBlocksPerVec];
    TakeCounters(counter, vecs);
    stream.EncryptRun(vecs, words);
    RIFFLE_UNROLL
    for (size_t i = 0; i < kPairs; ++i) {
      totals[i + 1] = total += PopcountBlocks<kPairBlocks>(words + i * kPairWords);
    }
  }

  RIFFLE_INLINE uint64_t MatchesBefore(uint64_t flip, uint64_t pair) const {
    return Matches(flip, totals_[pair], pair * kPairBits);
  }
  RIFFLE_INLINE uint64_t Clamp(int64_t pair) const {
    const uint64_t at_least_0 = pair < 0 ? 0 : pair;
    return at_least_0 < pairs_ ? at_least_0 : pairs_ - 1;
  }

  uint64_t origin_;
  uint64_t pairs_;
  const uint64_t* words_;
  const uint32_t* totals_;
};

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_FASTPRP_LONE_STRETCH_H_
