#ifndef RIFFLE_CORE_FASTPRP_CONSTANT_TIME_PADDED_LANE_H_
#define RIFFLE_CORE_FASTPRP_CONSTANT_TIME_PADDED_LANE_H_

#include <cstddef>
#include <cstdint>

#include "core/base/constant_time.h"
#include "core/fastprp/constant_time/kernel.h"
#include "core/fastprp/stream/partition.h"

namespace riffle::RIFFLE_BACKEND {

// One value on its way through the levels. Every field is secret.
struct PaddedLane {
  Partition partition;
  // In Permute, the value's place in the level. Unpermute descends with the
  // token here, and climbs back with the value's offset in each partition.
  uint64_t position;
  // At a cached level, the partition's number from the left.
  uint64_t node;
  // Once set, the other fields are meaningless. No address depends on them, so
  // the walk can safely carry on.
  ct::Mask overflowed;
};

// A batch takes each level together, while its counters are in the data cache.
struct PaddedLanes {
  static constexpr size_t kMaxCount = ConstantTimeKernel::kLanes;

  size_t count;
  PaddedLane lanes[kMaxCount];

  RIFFLE_INLINE PaddedLane& operator[](size_t i) { return lanes[i]; }
};

// Moves `partition`, which holds `ones` ones, to its child that holds `token`.
// Returns the bit of the values in that child.
RIFFLE_INLINE uint64_t DescendTowards(uint64_t token, uint64_t ones, Partition& partition) {
  const uint64_t bit = ct::Barrier(1 + ct::Less(token, partition.start + partition.length - ones));
  partition = partition.Child(bit, ones);
  return bit;
}

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_FASTPRP_CONSTANT_TIME_PADDED_LANE_H_
