#include "core/bitperm/routing.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <iterator>
#include <utility>

#include "core/bitperm/permutation.h"

namespace riffle::bitperm {
namespace {

// Sends each source bit through one of two inner networks: side 0 or side `distance`.
// Two bits that share a switch, on the way in or out, must take different sides.
// These constraints form loops of even length, so alternating along each meets them.
std::vector<int> ChooseSides(const std::vector<int>& from, int distance) {
  constexpr int kUnchosen = -1;
  const int n = static_cast<int>(from.size());
  std::vector<int> to(n);
  for (int bit = 0; bit < n; ++bit) to[from[bit]] = bit;
  std::vector<int> side(n, kUnchosen);
  for (int start = 0; start < n; ++start) {
    for (int bit = start; side[bit] == kUnchosen; bit = from[to[bit ^ distance] ^ distance]) {
      side[bit] = 0;
      side[bit ^ distance] = distance;
    }
  }
  return side;
}

std::vector<std::span<const int>> IncreasingRuns(std::span<const int> list) {
  std::vector<std::span<const int>> runs;
  for (auto start = list.begin(); start != list.end();) {
    const auto end = std::is_sorted_until(start, list.end());
    runs.emplace_back(start, end);
    start = end;
  }
  return runs;
}

}  // namespace

std::vector<Swap> RouteBenes(std::span<const int> sources) {
  std::vector<int> from = FromTheRight(sources);
  const int n = static_cast<int>(from.size());
  const int levels = std::countr_zero(from.size());
  std::vector<Swap> stages(2 * levels);
  std::vector<int> inner(n);
  for (int level = 0; level < levels; ++level) {
    const int distance = n >> (level + 1);
    const std::vector<int> side = ChooseSides(from, distance);
    Swap& in = stages[level] = {distance, 0};
    Swap& out = stages[2 * levels - 1 - level] = {distance, 0};
    for (int bit = 0; bit < n; ++bit) {
      const int source = from[bit];
      inner[(bit & ~distance) | side[source]] = (source & ~distance) | side[source];
      if ((bit & distance) != 0) continue;
      if (side[bit] != 0) in.mask |= absl::uint128{1} << bit;
      if (side[source] != 0) out.mask |= absl::uint128{1} << bit;
    }
    from.swap(inner);
  }
  return stages;
}

// Sorts the list one index bit at a time. The swaps, in reverse, then produce it.
std::optional<std::vector<Swap>> RouteIndexBits(std::span<const int> sources) {
  std::vector<int> from = FromTheRight(sources);
  const int n = static_cast<int>(from.size());
  std::vector<Swap> swaps;
  for (int wanted = 1; wanted < n; wanted *= 2) {
    // Find the bit of the result's index that decides this bit of the source's.
    int found = wanted;
    while (found < n && (from[found] ^ from[0]) != wanted) found *= 2;
    if (found == n) return std::nullopt;
    const bool is_complemented = (from[0] & wanted) != 0;
    if (found == wanted && !is_complemented) continue;

    // Exchange the two index bits' values 00 and 11, or else 01 and 10.
    const int both = found | wanted;
    const int lower = is_complemented ? 0 : wanted;
    Swap swap = {(both ^ lower) - lower, 0};
    for (int bit = 0; bit < n; ++bit) {
      if ((bit & both) != lower) continue;
      swap.mask |= absl::uint128{1} << bit;
      std::swap(from[bit], from[bit + swap.distance]);
    }
    swaps.push_back(swap);
  }
  if (!std::ranges::is_sorted(from)) return std::nullopt;
  std::ranges::reverse(swaps);
  return swaps;
}

// The paper's section 3.2: a merge sort, of which each GRP undoes one round.
std::vector<uint64_t> RouteGroups(std::span<const int> sources) {
  std::vector<int> list(sources.begin(), sources.end());
  std::vector<uint64_t> controls;
  for (auto runs = IncreasingRuns(list); runs.size() > 1; runs = IncreasingRuns(list)) {
    const size_t half = (runs.size() + 1) / 2;
    runs.resize(2 * half);
    std::vector<int> merged;
    merged.reserve(list.size());
    uint64_t is_from_right_half = 0;
    for (size_t i = 0; i < half; ++i) {
      std::ranges::merge(runs[i], runs[half + i], std::back_inserter(merged));
      for (const int index : runs[half + i]) is_from_right_half |= uint64_t{1} << index;
    }
    uint64_t control = 0;
    for (const int index : merged) control = control << 1 | (is_from_right_half >> index & 1);
    controls.push_back(control);
    list = std::move(merged);
  }
  std::ranges::reverse(controls);
  return controls;
}

std::vector<int> FromTheRight(std::span<const int> sources) {
  std::vector<int> from(sources.rbegin(), sources.rend());
  for (int& source : from) {
    if (source != Permutation::kZero) source = static_cast<int>(from.size()) - 1 - source;
  }
  return from;
}

}  // namespace riffle::bitperm
