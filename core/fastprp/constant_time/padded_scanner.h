// Counting and searching in the stream, at secret positions.
//
// AES in counter mode reaches any block at the same cost and with no address, so
// a scan may start anywhere. Only its length must be hidden. Each scan covers a
// public number of blocks and notes a running total after each. A masked read
// picks the wanted total, and the one block that matters bit by bit is
// encrypted again.

#ifndef RIFFLE_CORE_FASTPRP_CONSTANT_TIME_PADDED_SCANNER_H_
#define RIFFLE_CORE_FASTPRP_CONSTANT_TIME_PADDED_SCANNER_H_

#include <cstddef>
#include <cstdint>

#include "core/base/constant_time.h"
#include "core/bits/word.h"
#include "core/fastprp/constant_time/masked_read.h"
#include "core/fastprp/constant_time/padding.h"
#include "core/fastprp/stream/bit_stream.h"
#include "core/fastprp/stream/window.h"

namespace riffle::RIFFLE_BACKEND {

// Scans cover whole runs of kPipelineBlocks.
RIFFLE_INLINE uint64_t RoundUpToRuns(uint64_t blocks) {
  return (blocks + kPipelineBlocks - 1) / kPipelineBlocks * kPipelineBlocks;
}

// The counts at a few evenly spaced blocks of a scan, so that a later search
// need cover only one space.
struct Checkpoints {
  static constexpr size_t kMaxCount = Padding::kCheckpoints;

  // The space between checkpoints, in blocks, for a scan of up to `limit`.
  RIFFLE_INLINE static uint64_t Spacing(uint64_t limit) {
    return RoundUpToRuns(limit / kMaxCount + 1);
  }

  // The ones before block i * Spacing(limit), for each such block up to `limit`.
  uint64_t ones[kMaxCount];
};

// In every method, `limit` is public and at least 1. All other arguments are secret.
class PaddedScanner {
 public:
  PaddedScanner(const RoundKeys& keys, Interrupt interrupt)
      : stream_(keys), interrupt_(interrupt) {}

  const BitStream& stream() const { return stream_; }

  // Once true, results are meaningless.
  bool interrupted() const { return interrupted_; }

  // Charge notes work that is worth about `blocks`, and polls the interrupt if due.
  RIFFLE_INLINE void Charge(uint64_t blocks) {
    blocks_since_poll_ += blocks;
    if (blocks_since_poll_ < kBlocksPerPoll || interrupted_) return;
    blocks_since_poll_ = 0;
    interrupted_ = interrupt_.IsRequested();
  }

  // CountInBlocks gives, for each position, the ones from the start of its own
  // block and the bit there.
  template <size_t N>
  RIFFLE_INLINE void CountInBlocks(const uint64_t (&positions)[N],
                                   BitStream::Prefix (&prefixes)[N]) const {
    alignas(32) uint64_t words[N * kPairWords];
    stream_.Gather(N, [&](size_t i) { return positions[i] / kAesBlockBits; }, words);
    RIFFLE_UNROLL
    for (size_t i = 0; i < N; ++i) {
      const uint64_t* const block = words + i * kPairWords;
      const ct::Mask is_high = ct::FromBit(positions[i] / 64 % 2);
      const uint64_t word = ct::Select(is_high, block[1], block[0]);
      prefixes[i] = {Popcount(block[0] & is_high) + Popcount(LowBits(word, positions[i] % 64)),
                     ct::BitAt(word, positions[i] % 64)};
    }
  }

  // CountBlocks sets ones[i] to the number of ones in lengths[i] blocks from
  // `first_block`, for lengths up to `limit`.
  template <size_t N>
  RIFFLE_INLINE void CountBlocks(uint64_t first_block, const uint64_t (&lengths)[N], uint64_t limit,
                                 uint64_t (&ones)[N], Checkpoints* checkpoints = nullptr) {
    const uint64_t spacing = Checkpoints::Spacing(limit);
    size_t checkpoint = 0;
    uint64_t before = 0;
    for (uint64_t& count : ones) count = 0;
    for (uint64_t done = 0; done < limit && !interrupted_; done += kPieceBlocks) {
      const size_t size = PieceSize(limit - done);
      Tally(first_block + done, size);
      RIFFLE_UNROLL
      for (size_t i = 0; i < N; ++i) {
        // Of the pieces that start within the length, the last has the answer.
        const uint64_t count = before + OnesBefore(lengths[i] - done, size);
        ones[i] = ct::Select(ct::Less(lengths[i], done), ones[i], count);
      }
      for (; checkpoints != nullptr && checkpoint < Checkpoints::kMaxCount &&
             checkpoint * spacing <= done + size;
           ++checkpoint) {
        checkpoints->ones[checkpoint] = before + totals_[checkpoint * spacing - done];
      }
      before += totals_[size];
    }
  }

  struct Match {
    uint64_t position;
    ct::Mask is_found;
  };

  // Find looks for the match that `search` describes, within `limit` blocks of
  // its anchor, which is the start of a block.
  __attribute__((noinline)) Match Find(uint64_t flip, Search search, uint64_t limit) {
    const uint64_t anchor = search.anchor / kAesBlockBits;
    uint64_t rank = search.rank;
    const ct::Mask is_backward = ct::FromBit(rank >> 63);
    ct::Mask is_found = 0;
    uint64_t block = 0;
    uint64_t rank_in_block = 0;
    for (uint64_t done = 0; done < limit && !interrupted_; done += kPieceBlocks) {
      const size_t size = PieceSize(limit - done);
      // This may wrap to before block 0, where the match never is.
      const uint64_t first = anchor + ct::Select(is_backward, 0 - done - size, done);
      Tally(first, size);
      const uint64_t matches = Matches(flip, totals_[size], size * kAesBlockBits);
      rank += matches & is_backward;
      const ct::Mask is_here = ct::Less(rank, matches) & ~is_found;
      const uint64_t index = BlockOfMatch(flip, rank, size);
      const uint64_t skipped = Matches(flip, OnesBefore(index, size), index * kAesBlockBits);
      block |= (first + index) & is_here;
      rank_in_block |= (rank - skipped) & is_here;
      is_found |= is_here;
      rank -= matches & ~is_backward;
    }
    return {block * kAesBlockBits + SelectInBlock(flip, block, rank_in_block), is_found};
  }

 private:
  // A piece's totals take 4 KiB.
  static constexpr size_t kPieceBlocks = 1056;
  static constexpr uint64_t kBlocksPerPoll = 100'000;
  static_assert(kPieceBlocks % kPipelineBlocks == 0);
  static_assert(kPipelineBlocks % Packed<int32_t>::kSize == 0);

  RIFFLE_INLINE static size_t PieceSize(uint64_t blocks_left) {
    return blocks_left < kPieceBlocks ? RoundUpToRuns(blocks_left) : kPieceBlocks;
  }

  // Fills totals_[0] to totals_[size] with the ones before each block.
  __attribute__((noinline)) void Tally(uint64_t first_block, size_t size) {
    int32_t* next = totals_;
    *next = 0;
    stream_.CountRuns(first_block, size / kPipelineBlocks,
                      [&next](uint64_t total) { *++next = static_cast<int32_t>(total); });
    Charge(size);
  }

  RIFFLE_INLINE uint64_t OnesBefore(uint64_t index, size_t size) const {
    return MaskedRead(totals_, size + 1, index);
  }

  // The last block of the tally with at most `rank` matches before it.
  RIFFLE_INLINE uint64_t BlockOfMatch(uint64_t flip, uint64_t rank, size_t size) const {
    using Ints = Packed<int32_t>;
    // Matches(), for a Vec of blocks at a time.
    const auto flips = Ints::Repeat(flip);
    const auto step = Ints::Repeat(Ints::kSize * kAesBlockBits) & flips;
    auto offsets = ((Ints::Indexes() * Ints::Repeat(kAesBlockBits)) & flips) - flips;
    const auto ranks = Ints::Repeat(rank);
    Ints::Type later_blocks = {};
    for (size_t i = 0; i < size; i += Ints::kSize, offsets += step) {
      later_blocks -= (Ints::Load(totals_ + i) ^ flips) + offsets > ranks;
    }
    return size - 1 - Ints::Fold(later_blocks, [](uint64_t a, uint64_t b) { return a + b; });
  }

  RIFFLE_INLINE uint64_t SelectInBlock(uint64_t flip, uint64_t block, uint64_t rank) const {
    alignas(32) uint64_t words[kPairWords];
    stream_.Read(block, 1, words);
    const uint64_t in_low = Popcount(words[0] ^ flip);
    const ct::Mask is_high = ~ct::Less(rank, in_low);
    return (64 & is_high) +
           SelectInWord(ct::Select(is_high, words[1], words[0]) ^ flip, rank - (in_low & is_high));
  }

  BitStream stream_;
  Interrupt interrupt_;
  uint64_t blocks_since_poll_ = 0;
  bool interrupted_ = false;
  alignas(64) int32_t totals_[kPieceBlocks + 1];
};

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_FASTPRP_CONSTANT_TIME_PADDED_SCANNER_H_
