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

inline constexpr size_t kRunWords = 2 * kPipelineBlocks;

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
  void Poll() { interrupted_ = interrupt_.IsRequested(); }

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

  // EncryptRun encrypts `vecs` into `words`, with side work as in Cipher::Encrypt.
  template <size_t N, typename SideWork = NoSideWork>
  RIFFLE_INLINE void EncryptRun(Vec (&vecs)[N], uint64_t* words, SideWork side_work = {}) const {
    cipher_.Encrypt(vecs, side_work);
    StoreVecs(vecs, words);
    // Scalar loads are cheaper than the lane extractions that GCC would prefer.
    asm volatile("" : : "r"(words) : "memory");
  }

  // EncryptAndCount encrypts at least one run of kPipelineBlocks, and counts each
  // run while the next is in the AES units. The runs go to `words`, kPitch words
  // apart, and `fetch(vecs, destination)` gives the counters of each. After every
  // kUnitWords it calls `on_unit(ones so far)`. It returns the ones in all.
  template <size_t kUnitWords, size_t kPitch, typename Fetch, typename OnUnit>
  RIFFLE_INLINE uint64_t EncryptAndCount(uint64_t runs, uint64_t* words, Fetch fetch,
                                         OnUnit on_unit) const {
    constexpr size_t kUnits = kRunWords / kUnitWords;
    uint64_t total = 0;
    const auto count_step = [&](size_t step) __attribute__((always_inline)) {
      const size_t end = (step + 1) * kUnits / kSideSteps;
      RIFFLE_UNROLL
      for (size_t i = step * kUnits / kSideSteps; i < end; ++i) {
        if constexpr (kUnitWords == 1) {
          on_unit(total += Popcount(words[i]));
        } else {
          on_unit(total += PopcountBlocks<kUnitWords / 2>(words + i * kUnitWords));
        }
      }
      // Keeps the step in its place.
      asm volatile("" : "+r"(total), "+r"(words));
    };
    Vec vecs[kPipelineVecs];
    fetch(vecs, words);
    EncryptRun(vecs, words);
    for (; --runs > 0; words += kPitch) {
      fetch(vecs, words + kPitch);
      EncryptRun(vecs, words + kPitch, count_step);
    }
    RIFFLE_UNROLL
    for (size_t step = 0; step < kSideSteps; ++step) count_step(step);
    return total;
  }

  // A `fetch` of consecutive blocks.
  struct Consecutive {
    Vec counter;
    RIFFLE_INLINE void operator()(Vec (&vecs)[kPipelineVecs], const uint64_t* /*destination*/) {
      TakeCounters(counter, vecs);
    }
  };

  // CountRuns returns the number of ones in at least one run, and keeps no bits.
  // After each block it calls `on_block(ones so far)`.
  template <typename OnBlock>
  RIFFLE_INLINE uint64_t CountRuns(uint64_t first_block, uint64_t runs, OnBlock on_block) const {
    alignas(64) uint64_t words[kRunWords];
    return EncryptAndCount<2, 0>(runs, words, Consecutive{CounterVec(first_block)}, on_block);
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
  static constexpr int64_t kNearRank = 384;
  static constexpr uint64_t kRunsPerPoll = 4096;

  template <size_t kPairs, typename FirstBlock>
  RIFFLE_INLINE void GatherGroup(size_t first, FirstBlock first_block, uint64_t* words) const {
    constexpr size_t kPairVecs = kPairBlocks / kBlocksPerVec;
    Vec vecs[kPairs * kPairVecs];
    RIFFLE_UNROLL
    for (size_t i = 0; i < kPairs * kPairVecs; ++i) {
      vecs[i] = i % kPairVecs == 0 ? CounterVec(first_block(first + i / kPairVecs))
                                   : NextCounterVec(vecs[i - 1]);
    }
    EncryptRun(vecs, words + first * kPairWords);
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
