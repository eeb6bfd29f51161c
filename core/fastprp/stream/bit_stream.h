// The AES keystream as a string of bits, with counting and searching.

#ifndef RIFFLE_CORE_FASTPRP_STREAM_BIT_STREAM_H_
#define RIFFLE_CORE_FASTPRP_STREAM_BIT_STREAM_H_

#include <cstddef>
#include <cstdint>

#include "core/aes/vector.h"
#include "core/bits/word.h"
#include "core/fastprp/kernel.h"
#include "core/fastprp/stream/window.h"

namespace riffle::RIFFLE_BACKEND {

// A search for one match, from a known position. If `rank` is not negative, the
// match is at or after `anchor` with `rank` others in between. Otherwise it is
// the -`rank`th match before `anchor`.
struct Search {
  uint64_t anchor;
  int64_t rank;
};

class BitStream {
 public:
  explicit BitStream(const RoundKeys& keys, Interrupt interrupt = {})
      : cipher_(keys), interrupt_(interrupt) {}

  // Once true, counts are meaningless.
  bool interrupted() const { return interrupted_; }

  // Asks the interrupt now. Long counts ask by themselves.
  void Poll() {
    interrupted_ =
        interrupt_.is_requested != nullptr && interrupt_.is_requested(interrupt_.context);
  }

  // Gather writes the pair that starts at block `first_block(i)` to `words`,
  // for each i below `count`.
  template <typename FirstBlock>
  RIFFLE_INLINE void Gather(size_t count, FirstBlock first_block, uint64_t* words) const {
    size_t i = 0;
    for (; i + kPipelinePairs <= count; i += kPipelinePairs) {
      GatherGroup<kPipelinePairs>(i, first_block, words);
    }
    for (; i + 2 <= count; i += 2) GatherGroup<2>(i, first_block, words);
    if (i < count) GatherGroup<1>(i, first_block, words);
  }

  // Read writes `pairs` consecutive pairs to `words`.
  RIFFLE_INLINE void Read(uint64_t first_block, size_t pairs, uint64_t* words) const {
    Gather(pairs, [first_block](size_t i) { return first_block + i * kPairBlocks; }, words);
  }

  // ReadAndCount is Read that also sets totals[i] to the ones in the first i
  // pairs, for i up to `pairs`. It may write up to kPipelinePairs too many of both.
  RIFFLE_INLINE void ReadAndCount(uint64_t first_block, size_t pairs, uint64_t* words,
                                  uint32_t* totals) const {
    totals[0] = 0;
    if (pairs > kPipelinePairs) return ReadAndCountRuns(first_block, pairs, words, totals);
    ReadAndCountGroup<2>(first_block, pairs, 0, words, totals);
  }

  // Encrypt encrypts the `blocks` counters in `words`. It may use up to
  // kPipelineBlocks too many.
  __attribute__((noinline)) void Encrypt(size_t blocks, uint64_t* words) const {
    for (size_t done = 0; done < blocks; done += kPipelineBlocks) {
      EncryptRun(words + 2 * done, NoSideWork());
    }
  }

  // EncryptAndCount also sets totals[i] to the ones in the first i words, for i up to all.
  __attribute__((noinline)) void EncryptAndCount(size_t blocks, uint64_t* words,
                                                 uint32_t* totals) const {
    uint64_t total = 0;
    const auto count_step = [&](size_t step) __attribute__((always_inline)) {
      const size_t end = (step + 1) * kRunWords / kSideSteps;
      RIFFLE_UNROLL
      for (size_t i = step * kRunWords / kSideSteps; i < end; ++i) {
        totals[i + 1] = total += Popcount(words[i]);
      }
      asm volatile("" : "+r"(total), "+r"(words));
    };
    totals[0] = 0;
    EncryptRun(words, NoSideWork());
    for (; blocks > kPipelineBlocks; blocks -= kPipelineBlocks) {
      EncryptRun(words + kRunWords, count_step);
      words += kRunWords;
      totals += kRunWords;
    }
    RIFFLE_UNROLL
    for (size_t step = 0; step < kSideSteps; ++step) count_step(step);
  }

  // CountRuns returns the number of ones in `runs` * kPipelineBlocks blocks, for
  // at least one run. After each block it calls `on_block(total so far)`.
  template <typename OnBlock>
  RIFFLE_INLINE uint64_t CountRuns(uint64_t first_block, uint64_t runs, OnBlock on_block) const {
    // Each run is counted while the next is being encrypted.
    alignas(64) uint64_t words[kRunWords];
    uint64_t total = 0;
    const auto count_step = [&](size_t step) __attribute__((always_inline)) {
      const size_t end = (step + 1) * kPipelineBlocks / kSideSteps;
      RIFFLE_UNROLL
      for (size_t i = step * kPipelineBlocks / kSideSteps; i < end; ++i) {
        on_block(total += PopcountBlocks<1>(words + 2 * i));
      }
      // Keeps the step in its place, and reading from memory, not from vectors.
      asm volatile("" : "+r"(total), "+m"(words));
    };
    Vec counter = CounterVec(first_block);
    Vec vecs[kPipelineVecs];
    TakeCounters(counter, vecs);
    cipher_.Encrypt(vecs);
    StoreWords(vecs, words);
    while (--runs > 0) {
      TakeCounters(counter, vecs);
      cipher_.Encrypt(vecs, count_step);
      StoreWords(vecs, words);
    }
    RIFFLE_UNROLL
    for (size_t step = 0; step < kSideSteps; ++step) count_step(step);
    return total;
  }

  // The ones from the start of `block` to a position, and the bit there.
  struct Prefix {
    uint64_t ones;
    uint64_t next_bit;
  };
  Prefix CountFromBlock(uint64_t block, uint64_t position) {
    const uint64_t runs = (position / kAesBlockBits - block) / kPipelineBlocks;
    uint64_t ones = runs == 0 ? 0 : CountManyRuns(block, runs);
    block += runs * kPipelineBlocks;
    const uint64_t rest = position - block * kAesBlockBits;
    alignas(64) uint64_t words[kRunWords];
    Read(block, rest / kPairBits + 1, words);
    for (size_t i = 0; i < rest / 64; ++i) ones += Popcount(words[i]);
    const uint64_t last = words[rest / 64];
    return {ones + Popcount(LowBits(last, rest % 64)), last >> rest % 64 & 1};
  }

  // The same from the start of the position's own block.
  RIFFLE_INLINE Prefix CountInBlock(uint64_t position) const {
    alignas(32) uint64_t words[kPairWords];
    Read(position / kAesBlockBits, 1, words);
    const uint64_t is_high = position / 64 % 2;
    const uint64_t word = words[is_high];
    return {Popcount(words[0] & Spread(is_high)) + Popcount(LowBits(word, position % 64)),
            word >> position % 64 & 1};
  }

  uint64_t CountOnes(uint64_t begin, uint64_t end) {
    const uint64_t before = CountInBlock(begin).ones;
    return CountFromBlock(begin / kAesBlockBits, end).ones - before;
  }

  // Select returns the position of the match that `search` describes.
  uint64_t Select(uint64_t flip, Search search) {
    // Half of all bits match, so jump to where the match should be and count
    // what was passed. Each jump leaves about the square root of the distance.
    while (search.rank > kNearRank || search.rank < -kNearRank) {
      if (search.rank > 0) {
        const uint64_t bits = 2 * search.rank - 1;
        search.rank -= CountMatches(flip, search.anchor, bits);
        search.anchor += bits;
      } else {
        uint64_t bits = -2 * search.rank - 1;
        if (bits > search.anchor) bits = search.anchor;
        search.anchor -= bits;
        search.rank += CountMatches(flip, search.anchor, bits);
      }
      if (interrupted_) return 0;
    }
    using Near = Window<2>;
    for (;;) {
      const uint64_t is_backward = search.rank < 0 ? 1 : 0;
      const uint64_t start = (search.anchor - is_backward) / Near::kBits * Near::kBits;
      alignas(64) uint64_t words[Near::kWords];
      Read(start / kAesBlockBits, 2, words);
      const Near window(words, flip);
      const uint64_t offset = search.anchor - start;
      const uint64_t rank =
          search.rank + (offset == Near::kBits ? window.total() : window.Rank(offset));
      if (rank < window.total()) return start + window.Select(rank);
      search = is_backward != 0
                   ? Search{start, static_cast<int64_t>(rank)}
                   : Search{start + Near::kBits, static_cast<int64_t>(rank - window.total())};
    }
  }

 private:
  static constexpr size_t kRunWords = 2 * kPipelineBlocks;
  static constexpr int64_t kNearRank = 384;
  static constexpr uint64_t kRunsPerPoll = 4096;

  template <size_t N>
  RIFFLE_INLINE static void StoreWords(const Vec (&vecs)[N], uint64_t* words) {
    StoreVecs(vecs, words);
    // Scalar loads are cheaper than the lane extractions that GCC would prefer.
    asm volatile("" : : "r"(words) : "memory");
  }

  template <typename SideWork>
  RIFFLE_INLINE void EncryptRun(uint64_t* words, SideWork side_work) const {
    Vec vecs[kPipelineVecs];
    RIFFLE_UNROLL
    for (size_t i = 0; i < kPipelineVecs; ++i) vecs[i] = LoadVec(words + 2 * kBlocksPerVec * i);
    cipher_.Encrypt(vecs, side_work);
    StoreWords(vecs, words);
  }

  template <size_t kPairs, typename FirstBlock>
  RIFFLE_INLINE void GatherGroup(size_t first, FirstBlock first_block, uint64_t* words) const {
    constexpr size_t kPairVecs = kPairBlocks / kBlocksPerVec;
    Vec vecs[kPairs * kPairVecs];
    RIFFLE_UNROLL
    for (size_t i = 0; i < kPairs * kPairVecs; ++i) {
      vecs[i] = i % kPairVecs == 0 ? CounterVec(first_block(first + i / kPairVecs))
                                   : NextCounterVec(vecs[i - 1]);
    }
    cipher_.Encrypt(vecs);
    StoreWords(vecs, words + first * kPairWords);
  }

  RIFFLE_INLINE static uint64_t CountPair(const uint64_t* words) {
    return PopcountBlocks<kPairBlocks>(words);
  }

  // One straight run of code, for the first of a few sizes that is enough.
  template <size_t kPairs>
  RIFFLE_INLINE void ReadAndCountGroup(uint64_t first_block, size_t pairs, uint64_t total,
                                       uint64_t* words, uint32_t* totals) const {
    if constexpr (kPairs < kPipelinePairs) {
      constexpr size_t kNext = 2 * kPairs < kPipelinePairs ? 2 * kPairs : kPipelinePairs;
      if (pairs > kPairs) return ReadAndCountGroup<kNext>(first_block, pairs, total, words, totals);
    }
    Vec counter = CounterVec(first_block);
    Vec vecs[kPairs * kPairBlocks / kBlocksPerVec];
    TakeCounters(counter, vecs);
    cipher_.Encrypt(vecs);
    StoreWords(vecs, words);
    RIFFLE_UNROLL
    for (size_t i = 0; i < kPairs; ++i) totals[i + 1] = total += CountPair(words + i * kPairWords);
  }

  // As in CountRuns, each run is counted while the next is being encrypted.
  __attribute__((noinline)) void ReadAndCountRuns(uint64_t first_block, size_t pairs,
                                                  uint64_t* words, uint32_t* totals) const {
    uint64_t total = 0;
    const auto count_step = [&](size_t step) __attribute__((always_inline)) {
      const size_t end = (step + 1) * kPipelinePairs / kSideSteps;
      RIFFLE_UNROLL
      for (size_t i = step * kPipelinePairs / kSideSteps; i < end; ++i) {
        totals[i + 1] = total += CountPair(words + i * kPairWords);
      }
      asm volatile("" : "+r"(total), "+r"(words));
    };
    const auto next_run = [&]() __attribute__((always_inline)) {
      words += kRunWords;
      totals += kPipelinePairs;
      first_block += kPipelineBlocks;
      pairs -= kPipelinePairs;
    };
    Vec counter = CounterVec(first_block);
    Vec vecs[kPipelineVecs];
    TakeCounters(counter, vecs);
    cipher_.Encrypt(vecs);
    StoreWords(vecs, words);
    for (; pairs >= 2 * kPipelinePairs; next_run()) {
      TakeCounters(counter, vecs);
      cipher_.Encrypt(vecs, count_step);
      StoreWords(vecs, words + kRunWords);
    }
    RIFFLE_UNROLL
    for (size_t step = 0; step < kSideSteps; ++step) count_step(step);
    next_run();
    if (pairs > 0) ReadAndCountGroup<2>(first_block, pairs, total, words, totals);
  }

  __attribute__((noinline)) uint64_t CountManyRuns(uint64_t block, uint64_t runs) {
    uint64_t ones = 0;
    while (runs > 0 && !interrupted_) {
      const uint64_t now = runs < runs_until_poll_ ? runs : runs_until_poll_;
      ones += CountRuns(block, now, [](uint64_t /*total*/) {});
      block += now * kPipelineBlocks;
      runs -= now;
      runs_until_poll_ -= now;
      if (runs_until_poll_ == 0) {
        runs_until_poll_ = kRunsPerPoll;
        Poll();
      }
    }
    return ones;
  }

  int64_t CountMatches(uint64_t flip, uint64_t begin, uint64_t bits) {
    return static_cast<int64_t>(Matches(flip, CountOnes(begin, begin + bits), bits));
  }

  Cipher cipher_;
  Interrupt interrupt_;
  uint64_t runs_until_poll_ = kRunsPerPoll;
  bool interrupted_ = false;
};

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_FASTPRP_STREAM_BIT_STREAM_H_
