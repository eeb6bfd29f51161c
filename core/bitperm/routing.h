// The searches behind the compilers and the planner. Each takes a permutation of
// a whole word, as Permutation::word_sources() gives it.

#ifndef RIFFLE_CORE_BITPERM_ROUTING_H_
#define RIFFLE_CORE_BITPERM_ROUTING_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/numeric/int128.h"

namespace riffle::bitperm {

// Exchanges each bit under `mask` with the bit `distance` places to its left.
struct Swap {
  int distance;
  absl::uint128 mask;
};

// RouteBenes returns the 2 lg n stages of a Beneš network for n bits. Distances
// fall from n / 2 to 1, then rise again. The first stage of distance 1 is idle (its
// mask is zero), and so is every stage that would split a subword that moves whole.
std::vector<Swap> RouteBenes(std::span<const int> sources);

// RouteIndexBits returns at most lg n swaps if the permutation only reorders and
// complements the bits of the index, as transposes and DES's IP do.
std::optional<std::vector<Swap>> RouteIndexBits(std::span<const int> sources);

// RouteGroups returns the controls of ceil(lg r) GRP instructions, where the list
// has r increasing runs and at most 64 entries.
std::vector<uint64_t> RouteGroups(std::span<const int> sources);

// FromTheRight renumbers a list so that bit 0 is the least significant. It keeps
// Permutation::kZero as it is.
std::vector<int> FromTheRight(std::span<const int> sources);

}  // namespace riffle::bitperm

#endif  // RIFFLE_CORE_BITPERM_ROUTING_H_
