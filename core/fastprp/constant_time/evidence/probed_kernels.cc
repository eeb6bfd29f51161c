#include "core/fastprp/constant_time/evidence/probed_kernels.h"

#include <immintrin.h>

// Every block of the stream goes through the last round once.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
#define _mm256_aesenclast_epi128(state, key) (OnAesBlocks(2), _mm256_aesenclast_epi128(state, key))

#include "core/fastprp/cached_walk.h"
#include "core/fastprp/constant_time/kernel.cc"  // NOLINT(bugprone-suspicious-include)
#include "core/fastprp/uncached_walk.h"

namespace riffle::probed {

// What core/fastprp/kernel.cc does for one value.
uint64_t PermuteInFastMode(const PermutationView& view, uint64_t value) {
  BitStream stream(*view.keys);
  CachedLanes lanes = {.count = 1, .positions = &value, .partitions = {{0, view.n}}};
  for (size_t depth = 0; depth < view.cached_levels; ++depth) {
    PermuteCachedLevel<ScanningReader>(stream, view.levels[depth], depth * view.n, lanes);
  }
  LiveLane live = {lanes.partitions[0], &value};
  PermuteUncached(stream, view.n, view.cached_levels * view.n, &live,
                  lanes.partitions[0].length > 1 ? 1 : 0);
  return value;
}

}  // namespace riffle::probed
