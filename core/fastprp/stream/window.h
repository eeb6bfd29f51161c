// Rank and select, without branches, in a few blocks of the stream.

#ifndef RIFFLE_CORE_FASTPRP_STREAM_WINDOW_H_
#define RIFFLE_CORE_FASTPRP_STREAM_WINDOW_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/bits/word.h"

namespace riffle::RIFFLE_BACKEND {

// Short scans are made in pairs of consecutive blocks: one VAES register.
inline constexpr uint64_t kPairBlocks = 2;
inline constexpr uint64_t kPairWords = 4;
inline constexpr uint64_t kPairBits = 256;
inline constexpr size_t kPipelinePairs = kPipelineBlocks / kPairBlocks;

// Code that serves both bit values takes a `flip`, which is XORed into the
// stream so that the wanted bits, the *matches*, become ones.
RIFFLE_INLINE uint64_t FlipFor(uint64_t wanted_bit) { return wanted_bit - 1; }

// How many of `bits` bits, `ones` of them ones, are matches. `Word` is uint64_t or a
// vector of them.
template <typename Word>
RIFFLE_INLINE Word Matches(Word flip, std::type_identity_t<Word> ones,
                           std::type_identity_t<Word> bits) {
  return ((ones ^ flip) - flip) + (bits & flip);
}

// The kLoadBits or more bits that one load holds, from `offset` on.
inline constexpr uint64_t kLoadBits = 57;
RIFFLE_INLINE uint64_t BitsFrom(const uint64_t* words, uint64_t offset) {
  uint64_t bits;
  std::memcpy(&bits, reinterpret_cast<const char*>(words) + offset / 8, sizeof(bits));
  return bits >> offset % 8;
}

template <size_t kPairs>
class Window {
 public:
  static constexpr uint64_t kWords = kPairs * kPairWords;
  static constexpr uint64_t kBits = kPairs * kPairBits;

  RIFFLE_INLINE explicit Window(const uint64_t* words, uint64_t flip = 0)
      : words_(words), flip_(flip) {
    RIFFLE_UNROLL
    for (size_t i = 0; i < kWords; ++i) {
      before_[i] = total_;
      total_ += Popcount(words[i] ^ flip);
    }
  }

  RIFFLE_INLINE uint64_t total() const { return total_; }

  // For offsets below kBits.
  RIFFLE_INLINE uint64_t IsMatch(uint64_t offset) const {
    return Word(offset / 64) >> offset % 64 & 1;
  }
  RIFFLE_INLINE uint64_t Rank(uint64_t offset) const {
    return before_[offset / 64] + Popcount(LowBits(Word(offset / 64), offset % 64));
  }

  // The offset of the match with `rank` matches before it; meaningless, but
  // safe, if there is none.
  RIFFLE_INLINE uint64_t Select(uint64_t rank) const {
    uint64_t word = 0;
    RIFFLE_UNROLL
    for (size_t i = 1; i < kWords; ++i) word += static_cast<uint64_t>(before_[i] <= rank);
    return 64 * word + SelectInWord(Word(word), rank - before_[word]);
  }

 private:
  RIFFLE_INLINE uint64_t Word(uint64_t index) const { return words_[index] ^ flip_; }

  const uint64_t* words_;
  uint64_t flip_;
  uint64_t total_ = 0;
  uint64_t before_[kWords];
};

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_FASTPRP_STREAM_WINDOW_H_
