#ifndef RIFFLE_CORE_CACHE_LADDER_H_
#define RIFFLE_CORE_CACHE_LADDER_H_

#include <cstddef>
#include <cstdint>
#include <vector>

namespace riffle {

// One step in the growth of a cache. Times are estimates, for one core.
struct Rung {
  // Beyond the rungs below.
  size_t bytes;
  // From the rung below. Climbing several rungs at once costs as much as the last.
  double build_ns;
  // What a value costs once this rung is reached.
  double value_ns;
  double constant_time_value_ns;
};

// The sizes that the cache of a FastPRP domain can have, smallest first: one rung
// for each increment, then the whole table if the domain is tiny. It ends where
// memory latency outweighs scanning, so that more memory would not help.
struct Ladder {
  static Ladder For(uint64_t n);

  uint64_t first_stride = 0;
  size_t increments = 0;
  // How many of them constant-time mode uses: its pass over all counters grows
  // with the cache.
  size_t constant_time_increments = 0;
  std::vector<Rung> rungs;
};

// ValueCostNs estimates a value's time in a batch. A `stride` of 0 means no cache.
double ValueCostNs(uint64_t n, uint64_t stride, bool constant_time);

// FirstBuildNs returns the build_ns of the first rung, without making the ladder.
double FirstBuildNs(uint64_t n);

inline constexpr double kTableValueNs = 5;

}  // namespace riffle

#endif  // RIFFLE_CORE_CACHE_LADDER_H_
