#include "core/testing/constant_time/probed_kernels.h"

#include <immintrin.h>

// Every block of the stream goes through the last round once.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
#define _mm256_aesenclast_epi128(state, key) (OnAesBlocks(2), _mm256_aesenclast_epi128(state, key))

#include "core/fastprp/constant_time/kernel.cc"  // NOLINT(bugprone-suspicious-include)
#include "core/fastprp/lone/lone_walk.h"

namespace riffle::probed {

// What core/fastprp/kernel.cc does for one value.
uint64_t PermuteInFastMode(const PermutationView& view, uint64_t value) {
  BitStream stream(*view.keys);
  return LoneWalk(stream, view).Permute(value);
}

}  // namespace riffle::probed
