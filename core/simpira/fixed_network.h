// Simpira for b = 2, 3, 4, 6 and 8, which each have a Feistel network of their
// own. It is unrolled, so that a group's blocks can stay in registers.

#ifndef RIFFLE_CORE_SIMPIRA_FIXED_NETWORK_H_
#define RIFFLE_CORE_SIMPIRA_FIXED_NETWORK_H_

#include <cstddef>
#include <cstdint>

#include "core/base/direction.h"
#include "core/simpira/group.h"

namespace riffle::RIFFLE_BACKEND {

template <size_t kB>
struct FixedNetwork {
  static constexpr size_t kRounds = kB == 3 ? 21 : kB == 8 ? 18 : 15;
  static constexpr size_t kStepsPerRound = kB / 2;

  struct Step {
    size_t source;
    size_t target;
    uint32_t constant[4];
  };

  constexpr FixedNetwork() {
    // The orders in which b = 6 and b = 8 visit their blocks.
    constexpr size_t kOrder[] = {0, 1, kB == 6 ? 2 : 6, 5, 4, 3};
    uint32_t c = 0;
    for (size_t r = 0; r < kRounds; ++r) {
      const auto s = [&](size_t i) { return kB <= 4 ? (r + i) % kB : kOrder[(r + i) % 6]; };
      const auto t = [&](size_t i) -> size_t { return (r + i) % 2 == 0 ? 2 : 7; };
      const auto add = [&](size_t source, size_t target) {
        const uint32_t word = (c + 1) ^ kB;
        steps[r][c++ % kStepsPerRound] = {
            source, target, {word, word ^ 0x10, word ^ 0x20, word ^ 0x30}};
      };
      add(s(0), s(1));
      if (kB == 4) add(s(2), s(3));
      if (kB >= 6) {
        add(kB == 6 ? s(2) : t(0), s(5));
        add(s(4), s(3));
      }
      if (kB == 8) add(s(2), t(1));
    }
  }

  Step steps[kRounds][kStepsPerRound] = {};
};

template <size_t kB, Direction kDirection>
void RunFixedNetwork(uint8_t* const* rows, size_t count) {
  using Network = FixedNetwork<kB>;
  static constexpr Network kNetwork;
  constexpr size_t kVecs = kFeistelChains / Network::kStepsPerRound;

  ForEachGroup<kVecs>(rows, count, [](uint8_t* const* group) RIFFLE_INLINE_LAMBDA {
    Vec x[kB][kVecs];
    RIFFLE_UNROLL
    for (size_t block = 0; block < kB; ++block) LoadColumn(group, block, x[block]);
    RIFFLE_UNROLL
    for (size_t i = 0; i < Network::kRounds; ++i) {
      // A round's steps touch distinct blocks, so their order does not matter.
      const size_t round = kDirection == Direction::kForward ? i : Network::kRounds - 1 - i;
      FeistelSteps<Network::kStepsPerRound * kVecs>([&](size_t chain) RIFFLE_INLINE_LAMBDA {
        const auto& step = kNetwork.steps[round][chain / kVecs];
        const size_t v = chain % kVecs;
        return FeistelStep{x[step.source][v], LoadBlock(step.constant), &x[step.target][v]};
      });
    }
    RIFFLE_UNROLL
    for (size_t block = 0; block < kB; ++block) StoreColumn(x[block], group, block);
  });
}

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_SIMPIRA_FIXED_NETWORK_H_
