#include "core/bitperm/kernel.h"

#include <cstring>

#include "core/bits/rearrange.h"
#include "core/bits/word.h"
#include "core/bits/word_vector.h"

namespace riffle::RIFFLE_BACKEND {
namespace {

using bitperm::Lane;
using bitperm::Plan;
using bitperm::Step;

// Entry m has the lower bit of each pair that is 2^m apart.
constexpr uint64_t kLowerOfPair[] = {0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f,
                                     0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff};

uint64_t Grp(uint64_t source, uint64_t control) {
  // The zeros above a narrow register join the left group, and so stay where they are.
  return Group(source, ~control, control);
}

uint64_t ButterflyStage(int m, uint64_t word, uint64_t switches) {
  return DeltaSwap(word, DepositBits(switches, kLowerOfPair[m]), uint64_t{1} << m);
}

uint64_t Cross(int width, int m1, int m2, uint64_t source, uint64_t control) {
  const int half = width / 2;
  return ButterflyStage(m2, ButterflyStage(m1, source, control >> half), LowBits(control, half));
}

uint64_t OmegaOrFlipStage(int half, bool is_flip, uint64_t word, uint64_t switches) {
  constexpr uint64_t kEven = kLowerOfPair[0];
  if (is_flip) {
    return DeltaSwap(ExtractBits(word, ~kEven) << half | ExtractBits(word, kEven), switches, half);
  }
  word = DeltaSwap(word, switches, half);
  return DepositBits(word >> half, ~kEven) | DepositBits(LowBits(word, half), kEven);
}

uint64_t Omflip(int width, int c, uint64_t source, uint64_t control) {
  const int half = width / 2;
  const uint64_t between = OmegaOrFlipStage(half, (c & 2) != 0, source, control >> half);
  return OmegaOrFlipStage(half, (c & 1) != 0, between, LowBits(control, half));
}

// Each strategy has OnWord, and most have OnVecs. They branch only on the plan.

struct DeltaSwaps {
  static uint64_t OnWord(const Plan& plan, uint64_t word) {
    for (size_t i = 0; i < plan.step_count; ++i) {
      word = DeltaSwap(word, plan.steps[i].mask.low, plan.steps[i].distance);
    }
    return word;
  }

  template <size_t N>
  RIFFLE_INLINE static void OnVecs(const Plan& plan, WordVec (&vecs)[N]) {
    for (size_t i = 0; i < plan.step_count; ++i) {
      const Step& step = plan.steps[i];
      const WordVec mask = LoadEveryLane(&step.mask);
      if (step.crosses_words) {
        RIFFLE_UNROLL
        for (WordVec& vec : vecs) vec ^= (vec ^ ExchangeWords(vec)) & mask;
      } else {
        RIFFLE_UNROLL
        for (WordVec& vec : vecs) vec = DeltaSwap(vec, mask, step.distance);
      }
    }
  }
};

struct Rotations {
  static uint64_t OnWord(const Plan& plan, uint64_t word) {
    uint64_t result = 0;
    for (size_t i = 0; i < plan.step_count; ++i) {
      result |= RotateLeft(word, plan.steps[i].distance) & plan.steps[i].mask.low;
    }
    return result;
  }

  template <size_t N>
  RIFFLE_INLINE static void OnVecs(const Plan& plan, WordVec (&vecs)[N]) {
    WordVec results[N] = {};
    for (size_t i = 0; i < plan.step_count; ++i) {
      const Step& step = plan.steps[i];
      const WordVec mask = LoadEveryLane(&step.mask);
      RIFFLE_UNROLL
      for (size_t j = 0; j < N; ++j) {
        const WordVec source = step.crosses_words ? ExchangeWords(vecs[j]) : vecs[j];
        results[j] |= RotateLeft(source, step.distance) & mask;
      }
    }
    RIFFLE_UNROLL
    for (size_t j = 0; j < N; ++j) vecs[j] = results[j];
  }
};

#ifdef __BMI2__

struct Groups {
  static uint64_t OnWord(const Plan& plan, uint64_t word) {
    for (size_t i = 0; i < plan.step_count; ++i) {
      word = Group(word, plan.steps[i].mask.high, plan.steps[i].mask.low);
    }
    return word;
  }
};

struct Ungroups {
  static uint64_t OnWord(const Plan& plan, uint64_t word) {
    for (size_t i = 0; i < plan.step_count; ++i) {
      word = Ungroup(word, plan.steps[i].mask.high, plan.steps[i].mask.low);
    }
    return word;
  }
};

#endif

#ifdef RIFFLE_HAS_BYTE_SHUFFLE

struct ByteShuffle {
  static uint64_t OnWord(const Plan& plan, uint64_t word) {
    return ShuffleBytes(WordVec{word}, LoadEveryLane(plan.plane_byte[0]))[0];
  }

  template <size_t N>
  RIFFLE_INLINE static void OnVecs(const Plan& plan, WordVec (&vecs)[N]) {
    const WordVec index = LoadEveryLane(plan.plane_byte[0]);
    RIFFLE_UNROLL
    for (WordVec& vec : vecs) vec = ShuffleBytes(vec, index);
  }
};

struct ByteGather {
  // Fills each byte with copies of one bit of its lane.
  RIFFLE_INLINE static WordVec PickBits(WordVec vec, WordVec index, WordVec mask) {
    return EqualBytes(ShuffleBytes(vec, index) & mask, mask);
  }

  // One word gets a whole byte of a vector for each of its bits.
  static uint64_t OnWord(const Plan& plan, uint64_t word) {
    const WordVec vec = EveryLane(word, word);
    uint64_t result = 0;
    RIFFLE_UNROLL
    for (size_t bit = 0; bit < 64; bit += sizeof(WordVec)) {
      const WordVec index = LoadWords(&plan.source_byte[bit]);
      result |= uint64_t{TopBits(PickBits(vec, index, LoadWords(&plan.source_mask[bit])))} << bit;
    }
    return result;
  }

  // Each pass finds one bit of every result byte. Averaging with 0 or 0xff shifts
  // that bit in from the top, so a pass takes four instructions.
  template <size_t N>
  RIFFLE_INLINE static void OnVecs(const Plan& plan, WordVec (&vecs)[N]) {
    WordVec results[N] = {};
    RIFFLE_UNROLL
    for (size_t bit = 0; bit < 8; ++bit) {
      const WordVec index = LoadEveryLane(plan.plane_byte[bit]);
      const WordVec mask = LoadEveryLane(plan.plane_mask[bit]);
      RIFFLE_UNROLL
      for (size_t j = 0; j < N; ++j) {
        results[j] = Opaque(AverageBytes(results[j], PickBits(vecs[j], index, mask)));
      }
    }
    RIFFLE_UNROLL
    for (size_t j = 0; j < N; ++j) vecs[j] = results[j];
  }
};

#endif

template <typename Strategy>
Lane OnLane(const Plan& plan, Lane lane) {
  WordVec vecs[] = {EveryLane(lane.low, lane.high)};
  Strategy::OnVecs(plan, vecs);
  return {vecs[0][0], vecs[0][1]};
}

template <typename Strategy, size_t N>
RIFFLE_INLINE void OnMemory(const Plan& plan, const char* in, char* out) {
  WordVec vecs[N];
  RIFFLE_UNROLL
  for (size_t i = 0; i < N; ++i) vecs[i] = LoadWords(in + i * sizeof(WordVec));
  Strategy::OnVecs(plan, vecs);
  RIFFLE_UNROLL
  for (size_t i = 0; i < N; ++i) StoreWords(vecs[i], out + i * sizeof(WordVec));
}

template <typename Strategy>
void OnArray(const Plan& plan, const void* in, void* out, size_t bytes) {
  // Inputs and results for this many fit in 16 registers beside a step's constants.
  constexpr size_t kVecs = 4;
  const auto* from = static_cast<const char*>(in);
  auto* to = static_cast<char*>(out);
  size_t done = 0;
  for (; bytes - done >= kVecs * sizeof(WordVec); done += kVecs * sizeof(WordVec)) {
    OnMemory<Strategy, kVecs>(plan, from + done, to + done);
  }
  for (; bytes - done >= sizeof(WordVec); done += sizeof(WordVec)) {
    OnMemory<Strategy, 1>(plan, from + done, to + done);
  }
  if (done == bytes) return;
  char last[sizeof(WordVec)] = {};
  std::memcpy(last, from + done, bytes - done);
  OnMemory<Strategy, 1>(plan, last, last);
  std::memcpy(to + done, last, bytes - done);
}

template <typename Strategy>
constexpr BitpermKernel::Runners kEveryRunner = {Strategy::OnWord, OnLane<Strategy>,
                                                 OnArray<Strategy>};

}  // namespace

const BitpermKernel kBitpermKernel = {
    Grp,
    Cross,
    Omflip,
    {
        kEveryRunner<DeltaSwaps>,
        kEveryRunner<Rotations>,
#ifdef __BMI2__
        {Groups::OnWord},
        {Ungroups::OnWord},
#else
        {},
        {},
#endif
#ifdef RIFFLE_HAS_BYTE_SHUFFLE
        kEveryRunner<ByteShuffle>,
        kEveryRunner<ByteGather>,
#endif
    },
};

}  // namespace riffle::RIFFLE_BACKEND
