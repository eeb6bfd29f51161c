// Simpira for b = 2, 3, 4, 6 and 8, which each have a Feistel network of their
// own. It is unrolled in full, so every index and condition below is a constant.

#ifndef RIFFLE_CORE_SIMPIRA_FIXED_NETWORK_H_
#define RIFFLE_CORE_SIMPIRA_FIXED_NETWORK_H_

#include <cstddef>
#include <cstdint>

#include "core/base/direction.h"
#include "core/simpira/group.h"

namespace riffle::RIFFLE_BACKEND {

// A network's steps, in the order that they run.
template <size_t kB, Direction kDirection>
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
      // A round's steps touch distinct blocks, so only the rounds are reversed.
      Step* next = steps[kDirection == Direction::kForward ? r : kRounds - 1 - r];
      const auto add = [&](size_t source, size_t target) {
        const uint32_t word = ++c ^ kB;
        *next++ = {source, target, {word, word ^ 0x10, word ^ 0x20, word ^ 0x30}};
      };
      add(s(0), s(1));
      if (kB == 4) add(s(2), s(3));
      if (kB >= 6) {
        add(kB == 6 ? s(2) : t(0), s(5));
        add(s(4), s(3));
      }
      if (kB == 8) add(s(2), t(1));
    }
    for (size_t i = 0; i < kRounds; ++i) {
      const size_t back = kRounds - 1 - i;
      for (const Step& step : steps[i]) last_use[step.source] = last_use[step.target] = i;
      for (const Step& step : steps[back]) first_use[step.source] = first_use[step.target] = back;
    }
  }

  Step steps[kRounds][kStepsPerRound] = {};
  // The rounds in which each block is loaded and stored.
  size_t first_use[kB] = {};
  size_t last_use[kB] = {};
};

// Runs a network on one group. A chain is one step of a round, on one Vec. Each
// block is loaded for its first step and stored after its last, between rounds,
// so that the AES units do not drain from one group to the next.
template <size_t kB, Direction kDirection>
struct FixedGroup {
  using Network = FixedNetwork<kB, kDirection>;
  static constexpr Network kNetwork{};
  static constexpr size_t kSteps = Network::kStepsPerRound;
  static constexpr size_t kVecs = kFeistelChains / kSteps;
  // Every source is in a register. This many Vecs keep their other blocks there
  // too, and the rest park them.
  static constexpr size_t kResident = (kRegisterVecs - kSteps * kVecs) / (kB - kSteps);

  using Blocks = Vec[kB][kVecs];

  static RIFFLE_INLINE void Run(uint8_t* const* group) {
    const Network* constants = Unhoisted(&kNetwork);
    Blocks x, parked;
    RIFFLE_UNROLL
    for (size_t round = 0; round < Network::kRounds; ++round) {
      Vec key;
      FeistelSteps<kSteps * kVecs>(
          [&](size_t chain) RIFFLE_INLINE_LAMBDA {
            const size_t s = chain / kVecs, v = chain % kVecs;
            const auto& step = kNetwork.steps[round][s];
            if (v == 0) key = LoadBlock(constants->steps[round][s].constant);
            Prepare(group, round, step.source, step.target, v, x, parked);
            return FeistelStep{x[step.source][v], key, &x[step.target][v]};
          },
          [&](size_t chain) RIFFLE_INLINE_LAMBDA {
            const auto& step = kNetwork.steps[round][chain / kVecs];
            Finish(group, round, step.source, step.target, chain % kVecs, x);
          });
    }
  }

  static RIFFLE_INLINE void Prepare(uint8_t* const* group, size_t round, size_t source,
                                    size_t target, size_t v, Blocks& x, Blocks& parked) {
    uint8_t* const* rows = group + v * kBlocksPerVec;
    // Spreading out the Vecs that park spreads out their stores.
    const bool parks = v * kResident % kVecs >= kResident;
    if (round == kNetwork.first_use[source]) {
      x[source][v] = LoadLanes(rows, source * kAesBlockBytes);
    }
    if (parks && round != kNetwork.last_use[source]) Park(x[source][v], parked[source][v]);
    if (round == kNetwork.first_use[target]) {
      x[target][v] = LoadLanes(rows, target * kAesBlockBytes);
    } else if (parks) {
      x[target][v] = parked[target][v];
    }
  }

  static RIFFLE_INLINE void Finish(uint8_t* const* group, size_t round, size_t source,
                                   size_t target, size_t v, const Blocks& x) {
    uint8_t* const* rows = group + v * kBlocksPerVec;
    const bool is_source_done = round == kNetwork.last_use[source];
    const bool is_target_done = round == kNetwork.last_use[target];
    if (is_source_done && is_target_done && (source + 1 == target || target + 1 == source)) {
      const size_t first = source < target ? source : target;
      return StoreLanes(x[first][v], x[first + 1][v], rows, first * kAesBlockBytes);
    }
    if (is_source_done) StoreLanes(x[source][v], rows, source * kAesBlockBytes);
    if (is_target_done) StoreLanes(x[target][v], rows, target * kAesBlockBytes);
  }
};

template <size_t kB, Direction kDirection>
void RunFixedNetwork(uint8_t* const* rows, size_t count) {
  using Group = FixedGroup<kB, kDirection>;
  ForEachGroup<Group::kVecs>(rows, count,
                             [](uint8_t* const* group) RIFFLE_INLINE_LAMBDA { Group::Run(group); });
}

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_SIMPIRA_FIXED_NETWORK_H_
