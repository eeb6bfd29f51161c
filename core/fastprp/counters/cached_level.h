// One level of a counter cache, as plain data that kernels can read.

#ifndef RIFFLE_CORE_FASTPRP_COUNTERS_CACHED_LEVEL_H_
#define RIFFLE_CORE_FASTPRP_COUNTERS_CACHED_LEVEL_H_

#include <cstddef>
#include <cstdint>

namespace riffle {

// An *offset* is a bit's distance from `origin`. The *surplus* at an offset is
// the number of ones before it, less half the offset rounded down. Surpluses
// are stored in place of counts because they stay small: their standard
// deviation is half the square root of the distance.
//
// The methods are always inlined, so no backend exports a copy of them.
struct CachedLevel {
  static constexpr size_t kMaxHalvings = 15;
  // Across 2^22 bits, a surplus outgrows 16 bits only at 32 standard deviations.
  static constexpr int kDirectoryShift = 22;

  // The stream position of counter 0, at or before the level's first bit.
  uint64_t origin;
  // Counter i is at offset i * stride, a whole number of AES blocks. The last
  // is at or after the level's end.
  uint64_t stride;
  uint64_t last_counter;
  // How many increments have added to this level since the one that made it.
  uint64_t halvings;

  // The surplus at every 2^kDirectoryShift bits.
  int32_t* directory;
  // The surplus at the start of each of the 2^depth partitions, then at the end
  // of the last. This is the paper's counter alignment (section 4.2).
  int32_t* edges;
  // Each counter's surplus, less its directory entry. For t < halvings,
  // arrays[t] holds the counters whose index has t trailing zeros, and so
  // belongs to one increment. arrays[halvings] holds the rest.
  int16_t* arrays[kMaxHalvings + 1];

  [[gnu::always_inline]] uint64_t ArrayOf(uint64_t index) const {
    return __builtin_ctzll(index | uint64_t{1} << halvings);
  }
  // An index, shifted right by this, is a place in its array.
  [[gnu::always_inline]] uint64_t ShiftOf(uint64_t array) const {
    return array + static_cast<uint64_t>(array < halvings);
  }
  [[gnu::always_inline]] int16_t* Counter(uint64_t index) const {
    const uint64_t array = ArrayOf(index);
    return arrays[array] + (index >> ShiftOf(array));
  }
  [[gnu::always_inline]] int32_t& DirectoryEntry(uint64_t index) const {
    return directory[index * stride >> kDirectoryShift];
  }
  [[gnu::always_inline]] int64_t SurplusAtCounter(uint64_t index) const {
    return int64_t{DirectoryEntry(index)} + *Counter(index);
  }
  [[gnu::always_inline]] uint64_t OnesBeforeCounter(uint64_t index) const {
    return index * stride / 2 + SurplusAtCounter(index);
  }
  // `position` is the edge's place in the stream.
  [[gnu::always_inline]] uint64_t OnesBeforeEdge(uint64_t edge, uint64_t position) const {
    return (position - origin) / 2 + edges[edge];
  }
};

}  // namespace riffle

#endif  // RIFFLE_CORE_FASTPRP_COUNTERS_CACHED_LEVEL_H_
