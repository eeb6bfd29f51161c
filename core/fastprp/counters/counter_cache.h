#ifndef RIFFLE_CORE_FASTPRP_COUNTERS_COUNTER_CACHE_H_
#define RIFFLE_CORE_FASTPRP_COUNTERS_COUNTER_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/fastprp/counters/cached_level.h"
#include "core/keys/secret.h"

namespace riffle {

// The memory of one permutation's counters, in increments (the paper's section
// 5.3). Increment 0 is a whole cache. Each later one halves the stride, and so
// adds the counters midway between the old ones and one more level.
//
// Copies share their increments, so a resize copies no counter and holds no
// more than the larger of the two sizes. This class only lays memory out: see
// cache_builder.h for what fills it.
class CounterCache {
 public:
  // LevelsFor returns how many levels a cache with `stride` covers: those whose
  // partitions are longer than a stride, on average.
  static size_t LevelsFor(uint64_t n, uint64_t stride);

  // IncrementBytes returns the size of increment `index`.
  static size_t IncrementBytes(uint64_t n, uint64_t first_stride, size_t index);

  // A cache with no increments. `first_stride` is a whole number of AES blocks.
  CounterCache(uint64_t n, uint64_t first_stride) : n_(n), first_stride_(first_stride) {}

  // Grow adds a zeroed increment. Its stride must be a whole number of AES
  // blocks, and it may be at most the CachedLevel::kMaxHalvings-th after the first.
  absl::Status Grow();

  // Shrink keeps the first `count` increments.
  void Shrink(size_t count);

  uint64_t n() const { return n_; }
  uint64_t first_stride() const { return first_stride_; }
  size_t increments() const { return increments_.size(); }
  size_t bytes() const;
  std::span<const CachedLevel> levels() const { return levels_; }

 private:
  void AddLevels(size_t index);

  uint64_t n_;
  uint64_t first_stride_;
  std::vector<std::shared_ptr<SecretBuffer>> increments_;
  std::vector<CachedLevel> levels_;
};

}  // namespace riffle

#endif  // RIFFLE_CORE_FASTPRP_COUNTERS_COUNTER_CACHE_H_
