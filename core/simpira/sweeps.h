// Simpira for b = 5, 7 and from 9 up.
//
// A sweep mixes neighbouring pairs from both ends to the middle, and then back
// out. Each pair shares a block with the one before it at its end, so the two
// shared blocks stay in registers, and a pair costs one load and one store.
//
// The order of pairs reads the same backwards. So the inverse makes the same
// walk, with each pair's two steps exchanged and the counter running down.
//
// Splitting a Vec between two rows takes time from the AES units. So from its
// first store to its last, a Vec of two blocks can stay packed, in the room that
// the rows give it: block 2i of both in the first row, and 2i + 1 in the second,
// each over that row's blocks 2i and 2i + 1. Neighbours are loaded before a
// block is stored, so nothing is overwritten while it is needed.

#ifndef RIFFLE_CORE_SIMPIRA_SWEEPS_H_
#define RIFFLE_CORE_SIMPIRA_SWEEPS_H_

#include <cstddef>
#include <cstdint>

#include "core/base/direction.h"
#include "core/simpira/group.h"

namespace riffle::RIFFLE_BACKEND {

enum class Layout { kPlain, kPacked };

// `kBetween` is how blocks are laid out between their first and last moves.
template <size_t kVecs, Direction kDirection, Layout kBetween>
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
    Load<kPlain, kEven>(low_, at_low_);
    Load<kPlain, kOdd>(high_, at_high_);
    for (size_t sweep = 0; sweep < kSweeps; ++sweep) {
      if (b_ % 2 == 1) MixOddOneOut();
      kBetween == kPlain || sweep == 0 ? GoInwards<kPlain>() : GoInwards<kBetween>();
      low_ % 2 == 0 ? Mix(at_low_, at_high_) : Mix(at_high_, at_low_);
      kBetween == kPlain || sweep == kSweeps - 1 ? GoOutwards<kPlain>() : GoOutwards<kBetween>();
      if (b_ % 2 == 1) MixOddOneOut();
    }
    Store<kPlain, kEven>(at_low_, low_);
    Store<kPlain, kOdd>(at_high_, high_);
  }

 private:
  using enum Layout;
  // The same block of each row.
  using Column = Vec[kVecs];
  using Words = uint32_t __attribute__((vector_size(sizeof(Vec))));

  static constexpr size_t kEven = 0, kOdd = 1;
  static constexpr size_t kSweeps = 3;
  static constexpr bool kIsForward = kDirection == Direction::kForward;

  // The loops take two moves at each end, so that parities are constants.
  template <Layout kFrom>
  RIFFLE_INLINE void GoInwards() {
    do {
      Move<kEven, kFrom, kBetween>(at_low_, low_, low_ + 1);
      Move<kOdd, kFrom, kBetween>(at_high_, high_, high_ - 1);
      if (low_ + 1 == high_) break;
      Move<kOdd, kFrom, kBetween>(at_low_, low_, low_ + 1);
      Move<kEven, kFrom, kBetween>(at_high_, high_, high_ - 1);
    } while (low_ + 1 < high_);
  }

  template <Layout kTo>
  RIFFLE_INLINE void GoOutwards() {
    for (bool is_low_even = low_ % 2 == 0; low_ > 0; is_low_even = true) {
      if (is_low_even) {
        Move<kOdd, kBetween, kTo>(at_high_, high_, high_ + 1);
        Move<kEven, kBetween, kTo>(at_low_, low_, low_ - 1);
      }
      Move<kEven, kBetween, kTo>(at_high_, high_, high_ + 1);
      Move<kOdd, kBetween, kTo>(at_low_, low_, low_ - 1);
    }
  }

  // Mixes the held block with its neighbour, and holds that one instead.
  template <size_t kParity, Layout kFrom, Layout kTo>
  RIFFLE_INLINE void Move(Column& held, size_t& block, size_t neighbour) {
    Column next;
    Load<kFrom, 1 - kParity>(neighbour, next);
    kParity == kEven ? Mix(held, next) : Mix(next, held);
    Store<kTo, kParity>(held, block);
    RIFFLE_UNROLL
    for (size_t v = 0; v < kVecs; ++v) held[v] = next[v];
    block = neighbour;
  }

  RIFFLE_INLINE void MixOddOneOut() {
    Column last;
    Load<kPlain, kEven>(b_ - 1, last);
    Mix(last, at_high_);
    Store<kPlain, kEven>(last, b_ - 1);
  }

  RIFFLE_INLINE void Mix(Column& even, Column& odd) {
    if (kIsForward) Step(even, odd);
    Step(odd, even);
    if (!kIsForward) Step(even, odd);
  }

  RIFFLE_INLINE void Step(const Column& source, Column& target) {
    const auto constant = reinterpret_cast<Vec>(counter_ ^ mask_);
    // If the compiler could follow it, it would keep a register for each offset.
    const Words next = kIsForward ? counter_ + 1 : counter_ - 1;
    counter_ = reinterpret_cast<Words>(Opaque(reinterpret_cast<Vec>(next)));
    FeistelSteps<kVecs>([&](size_t v) RIFFLE_INLINE_LAMBDA {
      return FeistelStep{source[v], constant, &target[v]};
    });
  }

  template <Layout kLayout, size_t kParity>
  RIFFLE_INLINE void Load(size_t block, Column& column) const {
    RIFFLE_UNROLL
    for (size_t v = 0; v < kVecs; ++v) {
      uint8_t* const* rows = rows_ + v * kBlocksPerVec;
      if constexpr (kLayout == kPacked) {
        column[v] = LoadVec(rows[kParity] + (block - kParity) * kAesBlockBytes);
      } else {
        column[v] = LoadLanes(rows, block * kAesBlockBytes);
      }
    }
  }

  template <Layout kLayout, size_t kParity>
  RIFFLE_INLINE void Store(const Column& column, size_t block) const {
    RIFFLE_UNROLL
    for (size_t v = 0; v < kVecs; ++v) {
      uint8_t* const* rows = rows_ + v * kBlocksPerVec;
      if constexpr (kLayout == kPacked) {
        StoreVec(column[v], rows[kParity] + (block - kParity) * kAesBlockBytes);
      } else {
        StoreLanes(column[v], rows, block * kAesBlockBytes);
      }
    }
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

template <size_t kVecs, Direction kDirection, Layout kBetween>
void SweepGroups(size_t b, uint8_t* const* rows, size_t count) {
  ForEachGroup<kVecs>(rows, count, [b](uint8_t* const* group) RIFFLE_INLINE_LAMBDA {
    Sweeps<kVecs, kDirection, kBetween>(b, group).Run();
  });
}

template <Direction kDirection>
void RunSweeps(size_t b, uint8_t* const* rows, size_t count) {
  // Three columns are live at once, and the counter needs room beside them.
  constexpr size_t kVecs = kRegisterVecs / 4;
  if constexpr (kBlocksPerVec == 2) {
    // Packing needs the room of two rows, so an odd one goes alone.
    SweepGroups<kVecs, kDirection, Layout::kPacked>(b, rows, count - count % 2);
    SweepGroups<1, kDirection, Layout::kPlain>(b, rows + (count - count % 2), count % 2);
  } else {
    SweepGroups<kVecs, kDirection, Layout::kPlain>(b, rows, count);
  }
}

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_SIMPIRA_SWEEPS_H_
