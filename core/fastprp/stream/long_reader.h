#ifndef RIFFLE_CORE_FASTPRP_STREAM_LONG_READER_H_
#define RIFFLE_CORE_FASTPRP_STREAM_LONG_READER_H_

#include <cstddef>
#include <cstdint>

#include "core/fastprp/stream/bit_stream.h"
#include "core/fastprp/stream/partition.h"

namespace riffle::RIFFLE_BACKEND {

struct LiveLane;

// For long partitions.
class LongReader {
 public:
  LongReader(BitStream& stream, uint64_t base, const LiveLane* /*lanes*/ = nullptr,
             size_t /*count*/ = 0)
      : stream_(stream), base_(base) {}

  uint64_t Ones(size_t /*lane*/, Partition partition) const {
    return stream_.CountOnes(base_ + partition.start, base_ + partition.end());
  }
  Split SplitAt(size_t /*lane*/, Partition partition, uint64_t x) const {
    const uint64_t start = base_ + partition.start;
    const uint64_t before_start = stream_.CountInBlock(start).ones;
    const uint64_t before_x = stream_.CountInBlock(start + x).ones;
    const BitStream::Prefix left = stream_.CountFromBlock(start / kAesBlockBits, start + x);
    const BitStream::Prefix right =
        stream_.CountFromBlock((start + x) / kAesBlockBits, start + partition.length);
    const uint64_t ones_before = left.ones - before_start;
    return {left.next_bit, ones_before, ones_before + right.ones - before_x};
  }
  __attribute__((noinline)) uint64_t Select(size_t /*lane*/, Partition partition, uint64_t flip,
                                            uint64_t rank, uint64_t matches) const {
    if (stream_.interrupted()) return 0;
    const uint64_t start = base_ + partition.start;
    const Search search =
        rank < matches / 2 ? Search{start, static_cast<int64_t>(rank)}
                           : Search{start + partition.length, static_cast<int64_t>(rank - matches)};
    return stream_.Select(flip, search) - start;
  }

 private:
  BitStream& stream_;
  uint64_t base_;
};

}  // namespace riffle::RIFFLE_BACKEND

#endif  // RIFFLE_CORE_FASTPRP_STREAM_LONG_READER_H_
