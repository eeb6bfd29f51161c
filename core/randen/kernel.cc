#include "core/randen/kernel.h"

#include "core/aes/rounds.h"

namespace riffle::RIFFLE_BACKEND {
namespace {

using Branches = Vec[kRandenBlocks];

// After each round, branch i takes the value of branch kShuffle[i].
constexpr size_t kShuffle[] = {7, 2, 13, 4, 11, 8, 3, 6, 15, 0, 9, 10, 1, 14, 5, 12};

constexpr size_t kSteps = kRandenBlocks / 2;

// Sixteen branches are too many for the registers, so half of the steps park
// their source until the next round, when it is a target.
constexpr bool Parks(size_t step) { return step % 2 == 0; }

// With a state in each lane. Unrolled, the shuffle only renames registers.
RIFFLE_INLINE void Permute(const RandenKeys& keys, Branches& x) {
  Vec parked[2][kSteps];
  RIFFLE_UNROLL
  for (size_t round = 0; round < kRandenRounds; ++round) {
    const uint8_t* round_keys = &keys.bytes[round * kSteps * kAesBlockBytes];
    FeistelSteps<kSteps>([&](size_t j) RIFFLE_INLINE_LAMBDA {
      const size_t earlier_step = kShuffle[2 * j + 1] / 2;
      if (round + 1 < kRandenRounds && Parks(j)) Park(x[2 * j], parked[round % 2][j]);
      if (round > 0 && Parks(earlier_step)) x[2 * j + 1] = parked[1 - round % 2][earlier_step];
      return FeistelStep{x[2 * j], LoadBlock(round_keys + j * kAesBlockBytes), &x[2 * j + 1]};
    });
    Branches before;
    RIFFLE_UNROLL
    for (size_t i = 0; i < kRandenBlocks; ++i) before[i] = x[i];
    RIFFLE_UNROLL
    for (size_t i = 0; i < kRandenBlocks; ++i) x[i] = before[kShuffle[i]];
  }
}

// Generates from as many of `states` as a Vec holds, starting `offset` bytes
// into each row of blocks.
template <size_t kStates>
RIFFLE_INLINE void GenerateLanes(const RandenKeys& keys, RandenStates<kStates>& states,
                                 size_t offset, size_t count, uint8_t* out) {
  constexpr size_t kRowBytes = kStates * kAesBlockBytes;
  uint8_t* state = states.bytes + offset;
  Branches x;
  RIFFLE_UNROLL
  for (size_t i = 0; i < kRandenBlocks; ++i) x[i] = LoadVec(state + i * kRowBytes);
  for (; count > 0; --count) {
    const Vec hidden = x[0];
    Permute(keys, x);
    // The feed-forward: without the old hidden block, there is no way back.
    x[0] ^= hidden;
    if (out == nullptr) continue;
    RIFFLE_UNROLL
    for (size_t i = 1; i < kRandenBlocks; ++i) StoreVec(x[i], out + (i - 1) * kRowBytes + offset);
    out += RandenStates<kStates>::kOutputBytes;
  }
  RIFFLE_UNROLL
  for (size_t i = 0; i < kRandenBlocks; ++i) StoreVec(x[i], state + i * kRowBytes);
}

// One state, with two blocks in each Vec. Step j of a round works on branches 2j and 2j + 1, and
// the shuffle keeps these pairs of steps together. So one state fits in eight
// Vecs, and a round's only extra work is to reverse two of them.
constexpr size_t kStepPairs[4][2] = {{0, 2}, {3, 5}, {1, 4}, {6, 7}};

// Of blocks that come `stride` to a step, those of the two steps of pair `v`.
template <typename Byte>
struct PairedBlocks {
  RIFFLE_INLINE PairedBlocks(Byte* blocks, size_t stride, size_t v)
      : lanes{blocks + kStepPairs[v][0] * stride * kAesBlockBytes,
              blocks + kStepPairs[v][1] * stride * kAesBlockBytes} {}
  Byte* lanes[2];
};

// The same rounds as Permute, with kShuffle rewritten for the pairs.
RIFFLE_INLINE void PermutePacked(const RandenKeys& keys, Vec (&even)[4], Vec (&odd)[4]) {
  RIFFLE_UNROLL
  for (size_t round = 0; round < kRandenRounds; ++round) {
    FeistelSteps<4>([&](size_t v) RIFFLE_INLINE_LAMBDA {
      const Vec key =
          LoadLanes(PairedBlocks(keys.bytes, 1, v).lanes, round * kSteps * kAesBlockBytes);
      return FeistelStep{even[v], key, &odd[v]};
    });
    const Vec next_odd[] = {even[2], even[1], ReverseLanes(even[0]), ReverseLanes(even[3])};
    RIFFLE_UNROLL
    for (size_t v = 0; v < 4; ++v) even[v] = odd[(v + 1) % 4];
    RIFFLE_UNROLL
    for (size_t v = 0; v < 4; ++v) odd[v] = next_odd[v];
  }
}

[[maybe_unused]] RIFFLE_INLINE void GeneratePacked(const RandenKeys& keys, RandenState& state,
                                                   size_t count, uint8_t* out) {
  constexpr uint64_t kFirstLane[] = {~uint64_t{0}, ~uint64_t{0}, 0, 0};
  Vec even[4], odd[4];
  RIFFLE_UNROLL
  for (size_t v = 0; v < 4; ++v) {
    even[v] = LoadLanes(PairedBlocks(state.bytes, 2, v).lanes, 0);
    odd[v] = LoadLanes(PairedBlocks(state.bytes, 2, v).lanes, kAesBlockBytes);
  }
  for (; count > 0; --count) {
    // Block 0 shares its Vec with block 4.
    const Vec hidden = even[0] & LoadVec(kFirstLane);
    PermutePacked(keys, even, odd);
    even[0] ^= hidden;
    RIFFLE_UNROLL
    for (size_t v = 0; v < 4; ++v) {
      StoreLanes(even[v], PairedBlocks(state.bytes, 2, v).lanes, 0);
      StoreLanes(odd[v], PairedBlocks(state.bytes, 2, v).lanes, kAesBlockBytes);
    }
    if (out == nullptr) continue;
    RIFFLE_UNROLL
    for (size_t i = 1; i < kRandenBlocks; ++i, out += kAesBlockBytes) {
      StoreBlock(LoadBlock(state.bytes + i * kAesBlockBytes), out);
    }
  }
}

void Generate(const RandenKeys& keys, RandenState& state, size_t count, uint8_t* out) {
  if constexpr (kBlocksPerVec == 2) {
    GeneratePacked(keys, state, count, out);
  } else {
    GenerateLanes(keys, state, 0, count, out);
  }
}

// Unseeded streams use this one, so it leaves no old block in a register.
__attribute__((zero_call_used_regs("used"))) void GeneratePair(const RandenKeys& keys,
                                                               RandenPair& pair, size_t count,
                                                               uint8_t* out) {
  _Pragma("GCC unroll 1") for (size_t offset = 0; offset < RandenPair::kHiddenBytes;
                               offset += sizeof(Vec)) {
    GenerateLanes(keys, pair, offset, count, out);
  }
}

}  // namespace

const RandenKernel kRandenKernel = {Generate, GeneratePair};

}  // namespace riffle::RIFFLE_BACKEND
