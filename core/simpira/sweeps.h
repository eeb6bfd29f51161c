// Simpira for b = 5, 7 and from 9 up.
//
// A sweep mixes neighbouring pairs from both ends to the middle, and then back
// out. Each pair shares a block with the one before it at its end, so the two
// shared blocks stay in registers, and a pair costs one load and one store.
//
// The order of pairs reads the same backwards. So the inverse makes the same
// walk, with each pair's two steps exchanged and the counter running down.

#ifndef RIFFLE_CORE_SIMPIRA_SWEEPS_H_
#define RIFFLE_CORE_SIMPIRA_SWEEPS_H_

#include <cstddef>
#include <cstdint>

#include "core/base/direction.h"
#include "core/simpira/group.h"

namespace riffle::RIFFLE_BACKEND {

template <size_t kVecs, Direction kDirection>
class Sweeps {
 public:
  RIFFLE_INLINE Sweeps(size_t b, uint8_t* const* group) : b_(b), high_(b / 2 * 2 - 1) {
    RIFFLE_UNROLL
    for (size_t i = 0; i < kVecs * kBlocksPerVec; ++i) rows_[i] = group[i];
    constexpr uint32_t kWordNumbers[] = {0x00, 0x10, 0x20, 0x30};
    mask_ = reinterpret_cast<Words>(LoadBlock(kWordNumbers)) ^ static_cast<uint32_t>(b);
    const uint32_t steps = kSweeps * 2 * (2 * b - 3);
    counter_ = Words{} + (kIsForward ? 1 : steps);
  }

  RIFFLE_INLINE void Run() {
    LoadColumn(rows_, low_, at_low_);
    LoadColumn(rows_, high_, at_high_);
    for (size_t sweep = 0; sweep < kSweeps; ++sweep) {
      if (b_ % 2 == 1) MixOddOneOut();
      Sweep();
      if (b_ % 2 == 1) MixOddOneOut();
    }
    StoreColumn(at_low_, rows_, low_);
    StoreColumn(at_high_, rows_, high_);
  }

 private:
  using Column = Vec[kVecs];
  using Words = uint32_t __attribute__((vector_size(sizeof(Vec))));
  enum Parity { kEven, kOdd };

  static constexpr size_t kSweeps = 3;
  static constexpr bool kIsForward = kDirection == Direction::kForward;

  // The loops take two moves at a time, so that parities are constants.
  RIFFLE_INLINE void Sweep() {
    const size_t middle = b_ / 2 - 1;
    while (low_ + 2 <= middle) {
      MoveInwards<kEven, kOdd>();
      MoveInwards<kOdd, kEven>();
    }
    if (low_ == middle) {
      Mix(at_low_, at_high_);
    } else {
      MoveInwards<kEven, kOdd>();
      Mix(at_high_, at_low_);
      MoveOutwards<kOdd, kEven>();
    }
    while (low_ > 0) {
      MoveOutwards<kEven, kOdd>();
      MoveOutwards<kOdd, kEven>();
    }
  }

  template <Parity kLow, Parity kHigh>
  RIFFLE_INLINE void MoveInwards() {
    Move<kLow>(at_low_, low_, low_ + 1);
    Move<kHigh>(at_high_, high_, high_ - 1);
  }

  template <Parity kLow, Parity kHigh>
  RIFFLE_INLINE void MoveOutwards() {
    Move<kHigh>(at_high_, high_, high_ + 1);
    Move<kLow>(at_low_, low_, low_ - 1);
  }

  // Mixes the held block with its neighbour, and holds that one instead.
  template <Parity kHeld>
  RIFFLE_INLINE void Move(Column& held, size_t& block, size_t neighbour) {
    Column next;
    LoadColumn(rows_, neighbour, next);
    kHeld == kEven ? Mix(held, next) : Mix(next, held);
    StoreColumn(held, rows_, block);
    RIFFLE_UNROLL
    for (size_t v = 0; v < kVecs; ++v) held[v] = next[v];
    block = neighbour;
  }

  RIFFLE_INLINE void MixOddOneOut() {
    Column last;
    LoadColumn(rows_, b_ - 1, last);
    Mix(last, at_high_);
    StoreColumn(last, rows_, b_ - 1);
  }

  RIFFLE_INLINE void Mix(Column& even, Column& odd) {
    if (kIsForward) Step(even, odd);
    Step(odd, even);
    if (!kIsForward) Step(even, odd);
  }

  RIFFLE_INLINE void Step(const Column& source, Column& target) {
    const Vec constant = reinterpret_cast<Vec>(counter_ ^ mask_);
    counter_ = kIsForward ? counter_ + 1 : counter_ - 1;
    FeistelSteps<kVecs>([&](size_t v) RIFFLE_INLINE_LAMBDA {
      return FeistelStep{source[v], constant, &target[v]};
    });
  }

  uint8_t* rows_[kVecs * kBlocksPerVec];
  size_t b_;
  size_t low_ = 0;
  size_t high_;
  Column at_low_;
  Column at_high_;
  Words counter_;
  Words mask_;  // The constant C(0, b).
};

template <size_t kVecs, Direction kDirection>
void RunSweeps(size_t b, uint8_t* const* rows, size_t count) {
  ForEachGroup<kVecs>(rows, count, [b](uint8_t* const* group) RIFFLE_INLINE_LAMBDA {
    Sweeps<kVecs, kDirection>(b, group).Run();
  });
}

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_SIMPIRA_SWEEPS_H_
