#include "core/randen/kernel.h"

#include "core/aes/rounds.h"

namespace riffle::RIFFLE_BACKEND {
namespace {

using Branches = Vec[kRandenBlocks];

// After each round, branch i takes the value of branch kShuffle[i].
constexpr size_t kShuffle[] = {7, 2, 13, 4, 11, 8, 3, 6, 15, 0, 9, 10, 1, 14, 5, 12};

// Unrolled, the shuffle only renames registers.
RIFFLE_INLINE void Permute(const RandenKeys& keys, Branches& x) {
  constexpr size_t kSteps = kRandenBlocks / 2;
  RIFFLE_UNROLL
  for (size_t round = 0; round < kRandenRounds; ++round) {
    const uint8_t* round_keys = &keys.bytes[round * kSteps * kAesBlockBytes];
    FeistelSteps<kSteps>([&](size_t j) RIFFLE_INLINE_LAMBDA {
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
  constexpr bool kFillsVec = kStates >= kBlocksPerVec;
  const auto store = [offset](Vec vec, uint8_t* rows, size_t row) RIFFLE_INLINE_LAMBDA {
    uint8_t* place = rows + row * kRowBytes + offset;
    kFillsVec ? StoreVec(vec, place) : StoreBlock(vec, place);
  };

  Branches x;
  RIFFLE_UNROLL
  for (size_t i = 0; i < kRandenBlocks; ++i) {
    const uint8_t* place = states.bytes + i * kRowBytes + offset;
    x[i] = kFillsVec ? LoadVec(place) : LoadBlock(place);
  }
  for (; count > 0; --count) {
    const Vec hidden = x[0];
    Permute(keys, x);
    // The feed-forward: without the old hidden block, there is no way back.
    x[0] ^= hidden;
    if (out == nullptr) continue;
    RIFFLE_UNROLL
    for (size_t i = 1; i < kRandenBlocks; ++i) store(x[i], out, i - 1);
    out += RandenStates<kStates>::kOutputBytes;
  }
  RIFFLE_UNROLL
  for (size_t i = 0; i < kRandenBlocks; ++i) store(x[i], states.bytes, i);
}

void Generate(const RandenKeys& keys, RandenState& state, size_t count, uint8_t* out) {
  GenerateLanes(keys, state, 0, count, out);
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
