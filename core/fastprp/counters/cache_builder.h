#ifndef RIFFLE_CORE_FASTPRP_COUNTERS_CACHE_BUILDER_H_
#define RIFFLE_CORE_FASTPRP_COUNTERS_CACHE_BUILDER_H_

#include <cstddef>

#include "absl/status/status.h"
#include "core/aes/aes.h"
#include "core/base/cancellation.h"
#include "core/fastprp/counters/counter_cache.h"

namespace riffle {

// Both functions fill the last `added` increments of `cache` and write to no
// other, so copies of the smaller cache can be read meanwhile.

// FillCounters fills counters and directories, in one scan of each level.
absl::Status FillCounters(const Aes& aes, CounterCache& cache, size_t added, CancelCheck cancel);

// FillEdges then fills edges, with a short scan from a counter for each.
absl::Status FillEdges(const Aes& aes, CounterCache& cache, size_t added, CancelCheck cancel);

}  // namespace riffle

#endif  // RIFFLE_CORE_FASTPRP_COUNTERS_CACHE_BUILDER_H_
